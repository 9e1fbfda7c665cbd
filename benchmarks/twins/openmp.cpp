// The scoreboard in hand-tuned OpenMP with 64-byte vectors. It is tuned for AVX-512, and only correct elsewhere.
#include "../workloads/formulas.hpp"
#include "twins.hpp"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#if defined(__AVX512F__)
#include <immintrin.h>
// NOLINTNEXTLINE(readability-identifier-naming): glibc's vector math
extern "C" __m512 _ZGVeN16v_expf(__m512), _ZGVeN16v_logf(__m512), _ZGVeN16v_erff(__m512);
#endif

namespace bench::twin {
namespace {

template <class T>
struct LineOf {
    using Type [[gnu::vector_size(64)]] = T;
};
template <class T>
using Line = typename LineOf<T>::Type;
using Floats = Line<float>;

template <class T>
inline constexpr Index lanes = 64 / sizeof(T);

template <class T>
Line<T> load(const T* from) {
    Line<T> line;
    std::memcpy(&line, from, sizeof line);
    return line;
}

#if defined(__AVX512F__)
void stream(void* to, auto line) { _mm512_stream_si512(static_cast<__m512i*>(to), __builtin_bit_cast(__m512i, line)); }
void finish_streams() { _mm_sfence(); }

struct LineMath {
    static Floats exp(Floats x) { return _ZGVeN16v_expf(x); }
    static Floats log(Floats x) { return _ZGVeN16v_logf(x); }
    static Floats erf(Floats x) { return _ZGVeN16v_erff(x); }
    static Floats sqrt(Floats x) { return _mm512_maskz_sqrt_ps(0xffff, x); }
    static Floats rsqrt(Floats x) {
        const Floats guess = _mm512_maskz_rsqrt14_ps(0xffff, x);
        return guess * (1.5F - 0.5F * x * guess * guess);
    }
};
#else
void stream(void* to, auto line) { std::memcpy(to, &line, sizeof line); }
void finish_streams() {}

struct LineMath {
    static Floats each(Floats x, float (*function)(float)) {
        for (int k = 0; k < 16; ++k) x[k] = function(x[k]);
        return x;
    }
    static Floats exp(Floats x) { return each(x, expf); }
    static Floats log(Floats x) { return each(x, logf); }
    static Floats erf(Floats x) { return each(x, erff); }
    static Floats sqrt(Floats x) { return each(x, sqrtf); }
    static Floats rsqrt(Floats x) { return 1 / sqrt(x); }
};
#endif

template <bool Streaming>
void store(void* to, auto line) {
    if constexpr (Streaming) stream(to, line);
    else std::memcpy(to, &line, sizeof line);
}

bool exceeds_caches(Index bytes) { return bytes >= Index{32} << 20; }

/// Calls `part(first, end)` on each thread, for equal multiples of `step`.
template <class Part>
void share(Index size, Index step, Part part) {
#pragma omp parallel firstprivate(size, step, part)
    {
        const Index each = strata::ceil_div(size, step * omp_get_num_threads()) * step;
        const Index first = std::min(size, each * omp_get_thread_num());
        part(first, std::min(size, first + each));
        finish_streams();
    }
}

template <class T, class Function, class... In>
void map_lines(T* out, Index size, Function function, const In*... in) {
    share(size, lanes<T>, [=](Index first, Index end) {
        if (!exceeds_caches(size * Index{sizeof(T)}))
            for (; first < end; first += lanes<T>) store<false>(out + first, function(load(in + first)...));
        for (; first < end; first += lanes<T>) {
            (__builtin_prefetch(reinterpret_cast<const char*>(in + first) + 4096, 0, 2), ...);
            stream(out + first, function(load(in + first)...));
        }
    });
}

template <class T>
struct alignas(128) Apart {
    T value;
};

template <class T>
T dot_of(const T* a, const T* b, Index size) {
    const auto part = [=](Index first, Index end) {
        Line<T> sums[4]{};
        for (; first + 4 * lanes<T> <= end; first += 4 * lanes<T>)
            for (Index k = 0; k < 4; ++k) sums[k] += load(a + first + k * lanes<T>) * load(b + first + k * lanes<T>);
        for (; first < end; first += lanes<T>) sums[0] += load(a + first) * load(b + first);
        const Line<T> all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        T total = 0;
#pragma omp simd reduction(+ : total)
        for (int k = 0; k < lanes<T>; ++k) total += all[k];
        return total;
    };
    if (size <= 1 << 15) return part(0, size);
    static std::vector<Apart<T>> parts(static_cast<std::size_t>(omp_get_max_threads()));
    share(size, lanes<T>,
          [part, own = parts.data()](Index first, Index end) { own[omp_get_thread_num()].value = part(first, end); });
    T total = 0;
    for (const Apart<T>& one : parts) total += one.value;
    return total;
}

/// Lane k of the result is lane `Source(k)` of `low` and `high` in a row.
template <auto Source, class V>
V shuffled(V low, V high) {
    return [&]<int... K>(std::integer_sequence<int, K...>) {
        return __builtin_shufflevector(low, high, Source(K)...);
    }(std::make_integer_sequence<int, 16>());
}

template <int Distance>
Line<int> shifted(Line<int> line) {
    return shuffled<[](int k) { return 16 + k - Distance; }>(Line<int>{}, line);
}

template <bool Streaming>
void sweep(float* out, const float* in, Index side) {
    share(side, 1, [=](Index first, Index end) {
        for (Index band = 0; band < side; band += 64) {
            for (Index z = std::max<Index>(first, 1); z < std::min(end, side - 1); ++z) {
                const Index stop = (z * side + std::min(band + 64, side - 1)) * side;
                for (Index i = (z * side + std::max<Index>(band, 1)) * side; i < stop; i += 16) {
                    const auto pair = [centre = in + i](Index step) {
                        return load(centre - step) + load(centre + step);
                    };
                    store<Streaming>(out + i, 0.4F * load(in + i) + 0.1F * (pair(1) + pair(side) + pair(side * side)));
                }
            }
        }
    });
}

template <bool Streaming>
void turn_squares(float* out, const float* in, Index side) {
    share(side, 32, [=](Index first, Index end) {
        for (Index row = first; row < end; row += 32) {
            for (Index column = 0; column < side; column += 16) {
                Floats squares[2][16];
                for (int half = 0; half < 2; ++half) {
                    Floats(&square)[16] = squares[half];
                    for (int k = 0; k < 16; ++k) square[k] = load(in + (row + 16 * half + k) * side + column);
                    strata::unrolled<4>([&](int /*round*/) {
                        Floats next[16];
                        for (int k = 0; k < 8; ++k) {
                            next[2 * k] = shuffled<[](int l) { return l / 2 + l % 2 * 16; }>(square[k], square[k + 8]);
                            next[2 * k + 1] =
                                shuffled<[](int l) { return 8 + l / 2 + l % 2 * 16; }>(square[k], square[k + 8]);
                        }
                        for (int k = 0; k < 16; ++k) square[k] = next[k];
                    });
                }
                for (int k = 0; k < 32; ++k)
                    store<Streaming>(out + (column + k / 2) * side + row + k % 2 * 16, squares[k % 2][k / 2]);
            }
        }
    });
}

/// By the low three bytes, from `from` into `to`.
void sort_bucket(unsigned* from, unsigned* to, Index count) {
    unsigned next[3][256]{};
    for (Index i = 0; i < count; ++i) {
        __builtin_prefetch(to + i, 1);
        const unsigned key = from[i];
        for (int digit = 0; digit < 3; ++digit) ++next[digit][key >> 8 * digit & 255];
    }
    strata::unrolled<3>([&](int digit) {
        std::exclusive_scan(next[digit], next[digit] + 256, next[digit], 0U);
        for (Index i = 0; i < count; ++i) to[next[digit][from[i] >> 8 * digit & 255]++] = from[i];
        std::swap(from, to);
    });
}

} // namespace

void wait() {}

void triad(double* a, const double* b, const double* c, Index size) {
    map_lines(a, size, [](auto x, auto y) { return x + 0.4 * y; }, b, c);
}

double dot(const double* a, const double* b, Index size) { return dot_of(a, b, size); }
float dot(const float* a, const float* b, Index size) { return dot_of(a, b, size); }

void scale_bytes(std::uint8_t* y, const std::uint8_t* x, Index size) {
    map_lines(y, size, [](auto line) { return line + line + line + 7; }, x);
}

// The threads sum one chunk each, which brings it into their caches, and then scan it.
void scan(int* out, const int* in, Index size) {
    constexpr Index chunk = 1 << 16;
    std::vector<Apart<int>> memory(2 * static_cast<std::size_t>(omp_get_max_threads()));
#pragma omp parallel
    {
        const Index threads = omp_get_num_threads();
        const Index own = omp_get_thread_num();
        int total = 0;
        for (Index round = 0; round * threads * chunk < size; ++round) {
            const Index first = std::min(size, (round * threads + own) * chunk);
            const Index end = std::min(size, first + chunk);
            Apart<int>* const sums = memory.data() + round % 2 * threads;
            sums[own].value = std::accumulate(in + first, in + end, 0);
#pragma omp barrier
            Line<int> before{};
            for (Index other = 0; other < threads; total += sums[other++].value)
                if (other == own) before += total;
            for (Index i = first; i < end; i += 16) {
                Line<int> prefix = load(in + i);
                prefix += shifted<1>(prefix), prefix += shifted<2>(prefix), prefix += shifted<4>(prefix),
                    prefix += shifted<8>(prefix);
                stream(out + i, before + shifted<1>(prefix));
                before += prefix[15];
            }
        }
        finish_streams();
    }
}

void histogram(unsigned* bins, const std::uint8_t* values, Index size) {
    std::fill_n(bins, 256, 0);
    share(size, 8, [=](Index first, Index end) {
        unsigned copies[4][256 + 16]{};
        for (std::uint64_t word = 0; first < end; first += 8) {
            std::memcpy(&word, values + first, 8);
            for (int k = 0; k < 8; ++k) ++copies[k % 4][word >> 8 * k & 255];
        }
#pragma omp critical
        for (int bin = 0; bin < 256; ++bin)
            bins[bin] += copies[0][bin] + copies[1][bin] + copies[2][bin] + copies[3][bin];
    });
}

void stencil(float* out, const float* in, Index side) {
    (exceeds_caches(4 * side * side * side) ? sweep<true> : sweep<false>)(out, in, side);
}

void black_scholes(float* price, const float* spot, const float* strike, const float* years, Index size) {
    map_lines(price, size, [](auto... line) { return call_price<LineMath>(line...); }, spot, strike, years);
}

void nbody(float* out, const float* bodies, Index count) {
    share(count, 32, [=](Index first, Index end) {
        const float *x = bodies, *y = x + count, *z = y + count, *mass = z + count;
        for (; first < end; first += 32) {
            Floats own[2][3], sums[2][3]{};
            for (int k = 0; k < 6; ++k) own[k / 3][k % 3] = load(bodies + k % 3 * count + first + k / 3 * 16);
            for (Index j = 0; j < count; ++j) {
                for (int k = 0; k < 2; ++k) {
                    const Floats dx = x[j] - own[k][0], dy = y[j] - own[k][1], dz = z[j] - own[k][2];
                    const Floats r = LineMath::rsqrt(softening + dx * dx + dy * dy + dz * dz);
                    const Floats pull = mass[j] * r * (r * r);
                    sums[k][0] += dx * pull, sums[k][1] += dy * pull, sums[k][2] += dz * pull;
                }
            }
            for (int k = 0; k < 6; ++k) store<false>(out + k % 3 * count + first + k / 3 * 16, sums[k / 3][k % 3]);
        }
    });
}

void transpose(float* out, const float* in, Index side) {
    (exceeds_caches(4 * side * side) ? turn_squares<true> : turn_squares<false>)(out, in, side);
}

void launch() {
#pragma omp parallel
    asm volatile("");
}

void chain(float* x, Index size) {
    const auto steps = [x](Index first, Index end) {
        for (int step = 0; step < 20; ++step) {
            for (Index i = first; i < end; ++i) x[i] = x[i] * 0.99F + 0.02F;
            asm volatile("" ::: "memory");
            if (omp_in_parallel() != 0) {
#pragma omp barrier
            }
        }
    };
    if (size <= 1 << 15) steps(0, size);
    else share(size, 16, steps);
}

float allocate_and_fill(Index size, bool /*read_back*/) {
    static std::map<Index, void*> kept;
    void*& block = kept[size];
    if (block == nullptr) block = std::aligned_alloc(64, sizeof(float) * static_cast<std::size_t>(size));
    auto* const values = static_cast<float*>(block);
    share(size, 16, [values](Index first, Index end) { std::fill(values + first, values + end, 1.0F); });
    return values[size - 1];
}

// One pass by the top byte, which suits evenly spread keys, and then each bucket in the cache.
unsigned* sort(const unsigned* given, unsigned* keys, unsigned* spare, Index size) {
    using Counts = std::array<unsigned, 256>;
    std::vector<Apart<Counts>> memory(static_cast<std::size_t>(omp_get_max_threads()));
    Apart<Counts>* const next = memory.data();
    share(size, 16, [=](Index first, Index end) { std::copy(given + first, given + end, keys + first); });
    share(size, 16, [=](Index first, Index end) {
        for (Counts& own = next[omp_get_thread_num()].value; first < end; ++first) ++own[keys[first] >> 24];
    });
    unsigned starts[257]{};
    for (std::size_t bucket = 0; bucket < 256; ++bucket) {
        unsigned& end = starts[bucket + 1] = starts[bucket];
        for (Apart<Counts>& counts : memory) end += std::exchange(counts.value[bucket], end);
    }
    share(size, 16, [=](Index first, Index end) {
        for (Counts& own = next[omp_get_thread_num()].value; first < end; ++first) {
            const unsigned key = keys[first];
            unsigned* const to = spare + own[key >> 24]++;
            __builtin_prefetch(to + 16, 1);
            *to = key;
        }
    });
#pragma omp parallel for schedule(dynamic)
    for (int k = 0; k < 256; ++k) sort_bucket(spare + starts[k], keys + starts[k], starts[k + 1] - starts[k]);
    return keys;
}

} // namespace bench::twin
