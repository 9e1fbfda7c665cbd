// Many Fourier transforms of 512 points, in three steps of radix 8.
#pragma once

#include "harness.hpp"

#include <complex>
#include <numbers>

namespace bench {

using Complex = strata::Complex<float>;

/// A point's index is 64 a + 8 b + c, and each step turns one of these digits into a digit of the frequency.
struct Fft512 {
    static constexpr Index threads = 64;

    /// Rows of 8 are padded to 9, and rows of 64 to 72, which keeps a GPU's threads in different banks.
    struct Shared {
        float real[2][8 * 72];
        float imag[2][8 * 72];
    };

    struct Four {
        Complex a, b, c, d;
    };

    STRATA_INLINE static Complex quarter_turn(Complex z) { return {z.imag, -z.real}; }

    STRATA_INLINE static Four transform(Complex a, Complex b, Complex c, Complex d) {
        return {(a + c) + (b + d), (a - c) + quarter_turn(b - d), (a + c) - (b + d), (a - c) - quarter_turn(b - d)};
    }

    /// Calls `put(k, value)` with the transform of the eight values `get(j)`.
    STRATA_INLINE static void butterfly(const auto& get, const auto& put) {
        const Four even = transform(get(0), get(2), get(4), get(6));
        const Four odd = transform(get(1), get(3), get(5), get(7));
        const auto put_pair = [&](int k, Complex first, Complex second) {
            put(k, first + second), put(k + 4, first - second);
        };
        put_pair(0, even.a, odd.a);
        put_pair(1, even.b, (odd.b + quarter_turn(odd.b)) * 0.70710678F);
        put_pair(2, even.c, quarter_turn(odd.c));
        put_pair(3, even.d, (quarter_turn(odd.d) - odd.d) * 0.70710678F);
    }

    /// `turns(step, part, k, t)` is the real or imaginary part of what thread t multiplies its result k by.
    STRATA_FN void operator()(auto block, Shared& shared, View<const float, 4> turns, View<const Complex, 2> in,
                              View<Complex, 2> out) const {
        const Index which = block.index();
        const auto kept = [&](int step, Index at) { return Complex{shared.real[step][at], shared.imag[step][at]}; };
        const auto keep = [&](int step, Index at, int k, Index t, Complex value) {
            if (k > 0) value *= Complex{turns(step, 0, k, t), turns(step, 1, k, t)};
            shared.real[step][at] = value.real;
            shared.imag[step][at] = value.imag;
        };
        block.for_elements(64, [&](Index t) {
            butterfly([&](int a) { return in(which, 64 * a + t); },
                      [&](int k, Complex value) { keep(0, 72 * k + t, k, t, value); });
        });
        block.for_elements(Vec{8, 8}, [&](Vec<2> p) {
            butterfly([&](int b) { return kept(0, 72 * p[0] + 8 * b + p[1]); },
                      [&](int k, Complex value) { keep(1, 72 * k + 9 * p[0] + p[1], k, p[1], value); });
        });
        block.for_elements(
            64,
            [&](Index t) {
                butterfly([&](int c) { return kept(1, 9 * t + c); },
                          [&](int k, Complex value) { out(which, 64 * k + t) = value; });
            },
            strata::no_barrier);
    }
};

inline void fft(Harness& harness, Index transforms) {
    const Queue& queue = harness.queue;
    const auto root = [](Index k) { return std::polar(1.0, -std::numbers::pi * static_cast<double>(k % 512) / 256); };
    const auto part = [](std::complex<double> z, Index which) { return which == 0 ? z.real() : z.imag(); };
    const Vec shape{2, 2, 8, 64};
    const auto turns = queue.upload(tabulate<float>(shape.product(),
                                                    [&](Index i) {
                                                        const Vec<4> p = strata::unravel(i, shape);
                                                        return part(root((p[0] == 0 ? 1 : 8) * p[2] * p[3]), p[1]);
                                                    }),
                                    shape);
    const auto roots = queue.upload(tabulate<float>(1024, [&](Index i) { return part(root(i / 2), i % 2); }));

    const Uniform source{22, -1, 1};
    const auto numbers = harness.random<float>(1024 * transforms, source);
    const View in(reinterpret_cast<const Complex*>(numbers.data()), Vec{transforms, 512});
    auto out = queue.alloc<Complex>(in.extent());
    const Check check = harness.each_of(out, [&](Index i, Complex value) {
        if (i % (out.size() / 4096 | 1) != 0) return value.real != 99;
        std::complex<double> sum;
        for (Index j = 0, first = i / 512 * 1024; j < 512; ++j)
            sum += std::complex(source(first + 2 * j), source(first + 2 * j + 1)) * root(j * (i % 512));
        return near(value.real, sum.real(), 1e-4) && near(value.imag, sum.imag(), 1e-4);
    });
    harness.costs(16 * out.size(), 5 * 9 * out.size());
    harness.measure("blocks", check,
                    [&] { queue.for_blocks(Grid<1>{transforms, Fft512::threads}, Fft512{}, turns, in, out); });
    harness.measure_twin("plain", true, check,
                         [&](auto) { twin::fft(&out.data()->real, numbers.data(), roots.data(), transforms); });
}

} // namespace bench
