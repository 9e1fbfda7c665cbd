// Workloads that memory or the launch itself limits.
#pragma once

#include "harness.hpp"

#include <strata/algorithm/stencil.hpp>
#include <strata/algorithm/transform.hpp>

namespace bench {

/// The thread form of an element kernel, as it would be written in CUDA.
template <class Kernel>
struct OnePerThread {
    template <class Position, class... Args>
    STRATA_FN void operator()(auto thread, Position extent, Args... args) const {
        const Position p = thread.global_index();
        if constexpr (std::is_same_v<Position, Index>) {
            if (p < extent) Kernel{}(p, args...);
        } else {
            if (p[0] < extent[0] && p[1] < extent[1] && p[2] < extent[2]) Kernel{}(p, args...);
        }
    }
};

struct Triad {
    STRATA_FN double operator()(double b, double c) const { return b + 0.4 * c; }

    STRATA_FN void operator()(Index i, View<double> a, View<const double> b, View<const double> c) const {
        a[i] = (*this)(b[i], c[i]);
    }
};

inline void triad(Harness& harness, Index size) {
    const Queue& queue = harness.queue;
    const auto b = harness.random<double>(size, {1});
    const auto c = harness.random<double>(size, {2});
    auto a = queue.alloc<double>(size);
    const Check check = harness.each_of(
        a, [](Index i, double value) { return near(value, Uniform{1}(i) + 0.4 * Uniform{2}(i), 1e-14); });
    harness.costs(24 * size, 2 * size);
    harness.measure("transform", check, [&] { strata::transform(queue, b, c, a, Triad{}); });
    harness.measure_twin("native", size % twin::grain == 0, check,
                         [&](auto) { twin::triad(a.data(), b.data(), c.data(), size); });
    harness.measure("elements", check, [&] { queue.for_elements(size, Triad{}, a, b, c); });
    const OnePerThread<Triad> threads;
    const Grid<1> grid = queue.grid_for(size, threads);
    harness.measure("threads", check, [&] { queue.for_threads(grid, threads, size, a, b, c); });
}

struct Multiply {
    template <class T>
    STRATA_FN T operator()(Index i, View<const T> a, View<const T> b) const {
        return a[i] * b[i];
    }
};

template <class T>
void dot(Harness& harness, Index size) {
    const Uniform first{3, -0.5, 1};
    const Uniform second{4, -0.5, 1};
    const auto a = harness.random<T>(size, first);
    const auto b = harness.random<T>(size, second);
    double expected = 0;
    for (Index i = 0; i < size; ++i) expected += first(i) * second(i);
    T result = 0;
    const Check check{[&] { result = 0; },
                      [&] { return near(result, expected, expected * (sizeof(T) == 4 ? 1e-5 : 1e-10)); }};
    harness.costs(2 * size * Index{sizeof(T)}, 2 * size);
    harness.measure("transform_reduce", check,
                    [&] { result = strata::transform_reduce(harness.queue, size, strata::Sum{}, Multiply{}, a, b); });
    harness.measure_twin("native", size % 16 == 0, check, [&](auto) { result = twin::dot(a.data(), b.data(), size); });
}

struct SevenPoint {
    STRATA_FN float operator()(auto u) const {
        return 0.4F * u(0, 0, 0) +
               0.1F * (u(0, 0, -1) + u(0, 0, 1) + u(0, -1, 0) + u(0, 1, 0) + u(-1, 0, 0) + u(1, 0, 0));
    }

    STRATA_FN void operator()(Vec<3> p, View<const float, 3> u, View<float, 3> v) const {
        v[p] = 0.4F * u[p] + 0.1F * (u[p - Vec{0, 0, 1}] + u[p + Vec{0, 0, 1}] + u[p - Vec{0, 1, 0}] +
                                     u[p + Vec{0, 1, 0}] + u[p - Vec{1, 0, 0}] + u[p + Vec{1, 0, 0}]);
    }
};

inline void stencil(Harness& harness, Index side) {
    const auto& queue = harness.queue;
    const auto shape = Vec<3>::all(side);
    const Vec<3> inner = shape - 2;
    const Uniform source{8};
    const auto in = harness.random<float>(shape, source);
    auto out = queue.alloc<float>(shape);
    const auto u = in.view().with_origin({1, 1, 1});
    const auto v = out.view().with_origin({1, 1, 1});
    const auto is_right = [&](Index i, float value) {
        if (i % 7 != 0 || !v.sub({0, 0, 0}, inner).contains(strata::unravel(i, shape) - 1)) return true;
        double around = 0;
        for (const Index step : {Index{1}, side, side * side}) around += source(i - step) + source(i + step);
        return near(value, 0.4 * source(i) + 0.1 * around, 1e-5);
    };
    const Check check = harness.each_of(out, is_right);
    harness.costs(8 * inner.product(), 8 * inner.product());
    harness.measure("stencil", check, [&] { strata::stencil<1>(queue, u, v.sub({0, 0, 0}, inner), SevenPoint{}); });
    harness.measure_twin("native", side % twin::side_grain == 0, check,
                         [&](auto) { twin::stencil(out.data(), in.data(), side); });
    harness.measure("elements", check, [&] { queue.for_elements(inner, SevenPoint{}, u, v); });
    const OnePerThread<SevenPoint> threads;
    const Grid<3> grid = queue.grid_for(inner, threads);
    harness.measure("threads", check, [&] { queue.for_threads(grid, threads, inner, u, v); });
}

struct ScaleByte {
    STRATA_FN std::uint8_t operator()(std::uint8_t x) const { return static_cast<std::uint8_t>(3 * x + 7); }

    STRATA_FN void operator()(Index i, View<const std::uint8_t> x, View<std::uint8_t> y) const { y[i] = (*this)(x[i]); }
};

inline void bytes(Harness& harness, Index size) {
    const Uniform source{5, 0, 256};
    const auto x = harness.random<std::uint8_t>(size, source);
    auto y = harness.queue.alloc<std::uint8_t>(size);
    const auto is_right = [&](Index i, int value) { return value == (3 * static_cast<int>(source(i)) + 7) % 256; };
    const Check check = harness.each_of(y, is_right);
    harness.costs(2 * size);
    harness.measure("transform", check, [&] { strata::transform(harness.queue, x, y, ScaleByte{}); });
    harness.measure_twin("native", size % twin::grain == 0, check,
                         [&](auto) { twin::scale_bytes(y.data(), x.data(), size); });
    harness.measure("elements", check, [&] { harness.queue.for_elements(size, ScaleByte{}, x, y); });
}

struct Nothing {
    STRATA_FN void operator()(Index /*i*/) const {}
};

template <bool Waits>
void launch(Harness& harness, Index size) {
    const Queue& queue = harness.queue;
    const Check check{{}, [&] { return queue.idle(); }};
    harness.measure("elements", check, [&] {
        queue.for_elements(size, Nothing{});
        if (Waits) queue.wait();
    });
    harness.measure_twin("native", true, check, [](auto) {
        twin::launch();
        if (Waits) twin::wait();
    });
}

} // namespace bench
