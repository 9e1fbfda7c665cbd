// The straightforward twins in OpenMP, and the vendor's matrix product.
#include "twins.hpp"

#include <cblas.h>

#include <algorithm>
#include <complex>

namespace bench::twin {
namespace {

template <class Body>
void for_each(Index count, Body body) {
#pragma omp parallel for firstprivate(body)
    for (Index i = 0; i < count; ++i) body(i);
}

template <class Body>
void for_each(Index rows, Index columns, Body body) {
    for_each(rows, [=](Index row) {
#pragma omp simd
        for (Index column = 0; column < columns; ++column) body(row, column);
    });
}

class Flag {
public:
    Index* reset() { return &(value_ = -1); }
    Index read() const { return value_; }

private:
    Index value_ = -1;
};

} // namespace

void fft(float* out, const float* in, const float* roots, Index transforms) {
    using Complex = std::complex<float>;
    for_each(transforms, [=](Index which) {
        Complex* const x = reinterpret_cast<Complex*>(out) + 512 * which;
        for (int i = 0, reversed = 0; i < 512; ++i) {
            x[reversed] = reinterpret_cast<const Complex*>(in)[512 * which + i];
            for (int bit = 256; bit > 0 && ((reversed ^= bit) & bit) == 0;) bit /= 2;
        }
        for (int half = 1; half < 512; half *= 2) {
            for (int first = 0; first < 512; first += 2 * half) {
                for (int k = first; k < first + half; ++k) {
                    const float* const root = roots + 512 / half * (k - first);
                    const Complex odd = x[k + half];
                    const Complex turned{odd.real() * root[0] - odd.imag() * root[1],
                                         odd.real() * root[1] + odd.imag() * root[0]};
                    x[k + half] = x[k] - turned;
                    x[k] += turned;
                }
            }
        }
    });
}

// OpenBLAS's own threads would inherit the main thread's binding, so OpenMP hands out the tiles.
void gemm(float* c, const float* a, const float* b, Index side) {
    openblas_set_num_threads(1);
    const auto n = static_cast<int>(side);
    for_each(16, [=](Index tile) {
        const Index row = tile / 4 * (n / 4);
        const Index column = tile % 4 * (n / 4);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n / 4, n / 4, n, 1, a + row * n, n, b + column, n, 0,
                    c + row * n + column, n);
    });
}

} // namespace bench::twin

#include "plain.hpp"
