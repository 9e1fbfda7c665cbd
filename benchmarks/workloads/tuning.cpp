// The autotuner beside an exhaustive search and the library's own grid.
#include "harness.hpp"

#include <strata/tools/tuner.hpp>

namespace bench {
namespace {

/// `launch(tuner)` makes one tuned launch.
template <class Launch>
void compare_searches(Harness& harness, const Check& check, const Launch& launch) {
    for (const double effort : {0.2, 1.0}) {
        strata::Tuner tuner({.cache = "", .effort = effort});
        strata::Tuning tuning = launch(tuner);
        while (!tuning.done) tuning = launch(tuner);
        const std::string form = std::to_string(tuning.tried) + " of " + std::to_string(tuning.candidates) + " tried";
        harness.measure(form.c_str(), check, [&] { launch(tuner); });
    }
}

struct Turn {
    STRATA_FN void operator()(Vec<2> p, View<const float, 2> in, View<float, 2> out) const { out[p] = in(p[1], p[0]); }
};

void tuned_transpose(Harness& harness, Index side) {
    const auto in = harness.random<float>(Vec{side, side}, {30});
    auto out = harness.queue.alloc<float>(in.extent());
    const Check check = harness.each_of(
        out, [side](Index i, float value) { return near(value, Uniform{30}(i % side * side + i / side), 1e-6); });
    harness.costs(8 * out.size());
    compare_searches(harness, check, [&](strata::Tuner& tuner) {
        return tuner.for_elements(harness.queue, out.extent(), Turn{}, in, out);
    });
    harness.measure("elements", check, [&] { harness.queue.for_elements(out.extent(), Turn{}, in, out); });
}

/// A sum of nine rows, in loops of `Unrolled` at a time.
template <int Unrolled>
struct SumRows {
    STRATA_FN void operator()(Vec<3> p, View<const float, 3> in, View<float, 3> out) const {
        float sum = 0;
        for (int first = 0; first < 9; first += Unrolled)
            strata::unrolled<Unrolled>([&](int k) { sum += in[p + Vec{(first + k) / 3, (first + k) % 3, 0}]; });
        out[p] = sum;
    }
};

void box_sum(Harness& harness, Index side) {
    const auto in = harness.random<float>(Vec{side + 2, side + 2, side}, {31});
    auto out = harness.queue.alloc<float>(Vec<3>::all(side));
    const Check check = harness.each_of(out, [&](Index i, float value) {
        double sum = 0;
        for (int k = 0; k < 9; ++k)
            sum += Uniform{31}(strata::ravel(strata::unravel(i, out.extent()) + Vec{k / 3, k % 3, 0}, in.extent()));
        return near(value, sum, 1e-5);
    });
    harness.costs(8 * out.size(), 9 * out.size());
    compare_searches(harness, check, [&](strata::Tuner& tuner) {
        return tuner.for_elements(harness.queue, out.extent(), strata::Alternatives(SumRows<3>{}, SumRows<9>{}), in,
                                  out);
    });
    harness.measure("elements", check, [&] { harness.queue.for_elements(out.extent(), SumRows<3>{}, in, out); });
}

} // namespace

void list_tuning(Catalogue& catalogue) {
    catalogue.add("tuning", "", "tuned_transpose", fixed(4000, 8000, 50), tuned_transpose);
    catalogue.add("tuning", "", "tuned_box_sum", fixed(300, 500, 9), box_sum);
}

} // namespace bench
