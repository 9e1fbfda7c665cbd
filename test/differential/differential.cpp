// Compares each generated kernel on a CPU back-end with its serial reference.
#include "launch_forms.hpp"

#include <generated_kernels.hpp>

#include <algorithm>
#include <cstdio>
#include <span>

namespace differential {
namespace {

/// Between them, they run each of the loops that a launch chooses from, on odd sizes.
constexpr Setting settings[] = {{.size = 25 * row_length, .trip_count = 3, .axis = 1, .is_aliased = false},
                                {.size = 13 * row_length, .trip_count = 2, .axis = 0, .is_aliased = false},
                                {.size = 14 * row_length, .trip_count = 3, .axis = 2, .is_aliased = true},
                                {.size = row_length, .trip_count = 0, .axis = 0, .is_aliased = true}};

template <class T>
Context<T> make_context(const Setting& setting, Arrays<T>& arrays) {
    const auto view = [](auto& values) { return View(std::span(values)); };
    return {.trip_count = setting.trip_count,
            .axis = setting.axis,
            .first_input = view(arrays.first_input),
            .second_input = view(arrays.second_input),
            .selectors = view(arrays.selectors),
            .permutation = view(arrays.permutation),
            .rows = View(arrays.rows.data(), Vec{setting.size, slot_count}),
            .planes = View(arrays.planes.data(), Vec{slot_count, setting.size}),
            .volume = View(arrays.volume.data(), Vec{2, slot_count / 2, setting.size}),
            .flat = view(arrays.flat),
            .alias = view(setting.is_aliased ? arrays.flat : arrays.alias),
            .scattered = view(arrays.scattered),
            .counters = view(arrays.counters)};
}

template <class T>
struct KernelCase {
    unsigned seed;
    double (*launch)(const Queue&, const Context<T>&, View<T>);
    void (*run_reference)(const Setting&, Arrays<T>&);
};

/// Returns whether the kernel gives the reference's results in all settings, and prints the first difference.
template <class T>
__attribute__((noinline)) bool check_kernel(const Queue& queue, const KernelCase<T>& kernel) {
    for (const Setting& setting : settings) {
        Arrays<T> expected = make_arrays<T>(setting.size, kernel.seed);
        Arrays<T> actual = make_arrays<T>(setting.size, kernel.seed);
        kernel.run_reference(setting, expected);
        actual.total = kernel.launch(queue, make_context(setting, actual), View(std::span(actual.results)));
        const auto compare = [&](const char* name, const auto& values, const auto& reference) {
            const auto [value, reference_value] = std::ranges::mismatch(values, reference);
            if (value == values.end()) return true;
            std::printf("seed %u, size %ld: %s[%td] is %.0f, expected %.0f\n", kernel.seed, setting.size, name,
                        value - values.begin(), static_cast<double>(*value), static_cast<double>(*reference_value));
            return false;
        };
#define COMPARE(array) compare(#array, actual.array, expected.array)
        if (!(COMPARE(rows) && COMPARE(planes) && COMPARE(volume) && COMPARE(flat) && COMPARE(alias) &&
              COMPARE(scattered) && COMPARE(results) && COMPARE(counters) &&
              compare("total", std::span(&actual.total, 1), std::span(&expected.total, 1))))
            return false;
#undef COMPARE
    }
    return true;
}

} // namespace
} // namespace differential

int main() {
    using namespace differential;
    const Queue queue;
    // NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define CHECK_KERNEL(Kernel)                                                                                           \
    check_kernel<Kernel::T>(queue, {Kernel::seed, launch_kernel<Kernel, Kernel::T>, run_reference<Kernel>}),
    // NOLINTEND(bugprone-macro-parentheses)
    const bool passed[] = {FOR_EACH_KERNEL(CHECK_KERNEL)};
    const auto failure_count = std::ranges::count(passed, false);
    std::printf("%td of %zu kernels are wrong\n", failure_count, std::size(passed));
    return failure_count == 0 ? 0 : 1;
}
