// The workloads without strata: hand-tuned for the scoreboard, and as one would first write them for the rest.
// There is one version in OpenMP and one in CUDA. All pointers are to device memory, aligned to 256 bytes.
#pragma once

#include <cstdint>

namespace bench::twin {

using Index = std::int64_t;

/// Returns when the twins' work has finished.
void wait();

// Hand-tuned. Lengths are multiples of `grain`, and sides of `side_grain`.

inline constexpr Index grain = 4096;
inline constexpr Index side_grain = 64;

void triad(double* a, const double* b, const double* c, Index size);
/// These two take any multiple of 16.
double dot(const double* a, const double* b, Index size);
float dot(const float* a, const float* b, Index size);
void scale_bytes(std::uint8_t* y, const std::uint8_t* x, Index size);
void scan(int* out, const int* in, Index size);
void histogram(unsigned* bins, const std::uint8_t* values, Index size);
/// It also writes the ends of the inner rows.
void stencil(float* out, const float* in, Index side);
void black_scholes(float* price, const float* spot, const float* strike, const float* years, Index size);
void nbody(float* out, const float* bodies, Index count);
void transpose(float* out, const float* in, Index side);
void launch();
/// Twenty steps of `x = 0.99 x + 0.02`, and a wait.
void chain(float* x, Index size);
/// Allocates, fills with ones and frees. With `read_back`, it returns the last element.
float allocate_and_fill(Index size, bool read_back);
/// Copies `given` to `keys` first. Returns where the sorted keys are: `keys` or `spare`.
unsigned* sort(const unsigned* given, unsigned* keys, unsigned* spare, Index size);
/// The vendor's BLAS, without tensor cores.
void gemm(float* c, const float* a, const float* b, Index side);

// Straightforward, for any size.

/// Of 512 complex numbers each. `roots[k]` is exp(-2 pi i k / 512).
void fft(float* out, const float* in, const float* roots, Index transforms);
void lennard_jones(float* forces, const float* positions, const int* neighbours, Index atoms, Index each);
/// `levels` is -1 but for the source, which has 0.
void breadth_first(int* levels, const int* offsets, const int* targets, Index vertices);
void spmv(float* y, const int* offsets, const int* columns, const float* values, const float* x, Index rows);
/// Both arrays have a border of one around `side` by `side`, and rows of `pitch`.
void nine_point(float* out, const float* in, Index side, Index pitch);
Index find_md5(Index first_key, Index count, const std::uint32_t* digest);
void reaction_rates(double* rates, const double* state, Index cells);

} // namespace bench::twin
