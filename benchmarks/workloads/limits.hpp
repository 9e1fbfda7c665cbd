// The limits of a device's memory and arithmetic.
#pragma once

#include "harness.hpp"

#include <strata/algorithm/transform.hpp>

namespace bench {

inline void memory_read(Harness& harness, Index size) {
    auto values = harness.queue.alloc<double>(size);
    harness.queue.fill(values, 1);
    double sum = 0;
    harness.costs(8 * size);
    harness.measure("reduce", {[&] { sum = 0; }, [&] { return sum == static_cast<double>(size); }},
                    [&] { sum = strata::reduce(harness.queue, values); });
}

inline void memory_write(Harness& harness, Index size) {
    auto values = harness.queue.alloc<double>(size);
    harness.costs(8 * size);
    harness.measure("fill", harness.each_of(values, [](Index /*i*/, double value) { return value == 1; }),
                    [&] { harness.queue.fill(values, 1); });
}

struct Same {
    STRATA_FN double operator()(double value) const { return value; }
};

inline void memory_copy(Harness& harness, Index size) {
    const auto from = harness.random<double>(size, {20});
    auto to = harness.queue.alloc<double>(size);
    const Check check = harness.each_of(to, [](Index i, double value) { return near(value, Uniform{20}(i), 1e-15); });
    harness.costs(16 * size);
    harness.measure("transform", check, [&] { strata::transform(harness.queue, from, to, Same{}); });
    harness.measure("copy", check, [&] { harness.queue.copy(from, to); });
}

/// Independent chains of fused multiply-adds, enough to fill any pipeline.
struct Chains {
    static constexpr int count = 12;
    static constexpr int steps = 1024;

    template <class T>
    STRATA_FN void operator()(auto i, T factor, View<const T> in, View<T> out) const {
        using Values = std::remove_const_t<decltype(in[i])>;
        Values chains[count];
        strata::unrolled<count>([&](int k) { chains[k] = in[i] + static_cast<T>(k); });
        for (int step = 0; step < steps; step += 8)
            strata::unrolled<8 * count>([&](int k) { chains[k % count] = chains[k % count] * factor + factor; });
        strata::unrolled<count - 1>([&](int k) { chains[0] += chains[k + 1]; });
        out[i] = chains[0];
    }
};

template <class T>
void peak(Harness& harness, Index size) {
    constexpr T factor = 1 - T{0x1p-10};
    const auto in = harness.random<T>(size, {21});
    auto out = harness.queue.alloc<T>(size);
    const Check check = harness.each_of(out, [](Index i, T value) {
        const double left = std::pow(1 - 0x1p-10, Chains::steps);
        const double expected =
            Chains::count * ((Uniform{21}(i) + (Chains::count - 1) / 2.0) * left + 1023 * (1 - left));
        return near(value, expected, 1e-4 * expected);
    });
    harness.costs(0, 2 * size * Chains::count * Chains::steps);
    harness.measure("packs", check, [&] { strata::for_packs<T>(harness.queue, size, Chains{}, factor, in, out); });
}

} // namespace bench
