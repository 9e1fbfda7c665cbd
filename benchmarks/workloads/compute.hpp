// Workloads that arithmetic limits.
#pragma once

#include "harness.hpp"

#include <strata/algorithm/transform.hpp>

namespace bench {

struct PriceOptions {
    STRATA_FN float operator()(float spot, float strike, float years) const {
        return call_price<StrataMath>(spot, strike, years);
    }

    STRATA_FN void operator()(auto i, View<const float> spot, View<const float> strike, View<const float> years,
                              View<float> price) const {
        strata::store_streaming(price, i, call_price<StrataMath>(spot[i], strike[i], years[i]));
    }
};

inline void options(Harness& harness, Index size) {
    const auto& queue = harness.queue;
    const Uniform spots{9, 5, 30};
    const Uniform strikes{10, 1, 100};
    const Uniform terms{11, 0.25, 10};
    const auto spot = harness.random<float>(size, spots);
    const auto strike = harness.random<float>(size, strikes);
    const auto years = harness.random<float>(size, terms);
    auto price = queue.alloc<float>(size);
    const auto is_right = [&](Index i, float value) {
        if (i % 61 != 0) return value != 99;
        const auto normal = [](double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; };
        const double spread = 0.3 * std::sqrt(terms(i));
        const double d1 = (std::log(spots(i) / strikes(i)) + 0.065 * terms(i)) / spread;
        return near(value, spots(i) * normal(d1) - strikes(i) * std::exp(-0.02 * terms(i)) * normal(d1 - spread), 5e-5);
    };
    const Check check = harness.each_of(price, is_right);
    harness.costs(16 * size);
    harness.measure("transform", check, [&] { strata::transform(queue, spot, strike, years, price, PriceOptions{}); });
    harness.measure_twin("native", size % twin::grain == 0, check, [&](auto) {
        twin::black_scholes(price.data(), spot.data(), strike.data(), years.data(), size);
    });
    harness.measure("elements", check, [&] { queue.for_elements(size, PriceOptions{}, spot, strike, years, price); });
    harness.measure("packs", check,
                    [&] { strata::for_packs<float>(queue, size, PriceOptions{}, spot, strike, years, price); });
}

// Five scalar kernels. `Math` supplies the functions, so that the same bodies also run without strata.

template <class Math>
struct Softplus {
    STRATA_FN void operator()(Index i, View<const float> a, View<const float> /*b*/, View<float> out) const {
        const float x = 60 * a[i] - 30;
        out[i] = x > 20 ? x : Math::log1p(Math::exp(x));
    }
};

template <class Math>
struct Haversine {
    STRATA_FN void operator()(Index i, View<const float> latitude, View<const float> longitude, View<float> out) const {
        const float north = Math::sin((latitude[i] - 0.9F) / 2);
        const float east = Math::sin((longitude[i] + 0.2F) / 2);
        out[i] = 2 * 6371 * Math::asin(Math::sqrt(north * north + 0.62160997F * Math::cos(latitude[i]) * east * east));
    }
};

template <class Math>
struct BoxMuller {
    STRATA_FN void operator()(Index i, View<const float> a, View<const float> b, View<float> out) const {
        out[i] = Math::sqrt(-2 * Math::log(a[i])) * Math::cos(6.2831853F * b[i]);
    }
};

/// The energy of a particle in a plane, among the first 64.
template <class Math>
struct LennardJones {
    STRATA_FN void operator()(Index i, View<const float> x, View<const float> y, View<float> out) const {
        float energy = 0;
        for (Index j = 0; j < strata::min(x.size(), 64); ++j) {
            const float squared = (x[j] - x[i]) * (x[j] - x[i]) + (y[j] - y[i]) * (y[j] - y[i]) + 0.01F;
            if (squared < 0.25F) {
                const float ratio = 0.01F / squared;
                const float sixth = ratio * ratio * ratio;
                energy += 4 * (sixth * sixth - sixth) + 2.56e-4F;
            }
        }
        out[i] = energy;
    }
};

template <class Math>
struct Planck {
    STRATA_FN void operator()(Index i, View<const double> a, View<const double> b, View<double> out) const {
        const double frequency = 1e15 * a[i];
        const double kelvin = 1000 + 9000 * b[i];
        out[i] = 1.4745e-50 * frequency * frequency * frequency / Math::expm1(4.7992e-11 * frequency / kelvin);
    }
};

/// Errors count against `Scale` where the result is smaller.
template <template <class> class Kernel, class T, int Scale = 0>
void scalar_kernel(Harness& harness, Index size) {
    const auto& queue = harness.queue;
    const auto a = harness.random<T>(size, {16, 1e-6, 1});
    const auto b = harness.random<T>(size, {17});
    auto out = queue.alloc<T>(size);
    const auto as = queue.download(a);
    const auto bs = queue.download(b);
    std::vector<T> expected(as.size());
    for (Index i = 0; i < size; ++i)
        Kernel<StandardMath>{}(i, View(as.data(), size), View(bs.data(), size), View(expected.data(), size));
    const auto is_right = [&](Index i, T value) {
        const auto wanted = static_cast<double>(expected[static_cast<std::size_t>(i)]);
        return near(value, wanted, (sizeof(T) == 4 ? 1e-5 : 1e-13) * (std::abs(wanted) + Scale));
    };
    const Check check = harness.each_of(out, is_right);
    harness.measure("elements", check, [&] { queue.for_elements(size, Kernel<StrataMath>{}, a, b, out); });
#if defined(STRATA_ENABLE_OPENMP)
    const auto plain = [size, first = a.view(), second = b.view(), results = out.view()] {
#pragma omp parallel for firstprivate(first, second, results)
        for (Index i = 0; i < size; ++i) Kernel<StandardMath>{}(i, first, second, results);
    };
    harness.measure_other("omp parallel for", check, plain);
#endif
}

} // namespace bench
