// The workloads that use <strata/algorithm.hpp>, apart from those with an element kernel beside them.
#include "harness.hpp"

#include <strata/algorithm.hpp>

namespace bench {
namespace {

void scan(Harness& harness, Index size) {
    const auto in = harness.random<int>(size, {6, 0, 16});
    auto out = harness.queue.alloc<int>(size);
    auto expected = harness.queue.download(in);
    std::exclusive_scan(expected.begin(), expected.end(), expected.begin(), 0);
    const Check check = harness.equal(out, expected);
    harness.costs(8 * size);
    harness.measure("exclusive_scan", check, [&] { strata::exclusive_scan(harness.queue, in, out); });
    harness.measure_twin("native", size % twin::grain == 0, check,
                         [&](auto) { twin::scan(out.data(), in.data(), size); });
}

template <class T>
void histogram(Harness& harness, const std::vector<T>& values, Index count) {
    const auto in = harness.queue.upload(values);
    auto bins = harness.queue.alloc<unsigned>(count);
    std::vector<unsigned> expected(static_cast<std::size_t>(count));
    for (const T value : values) ++expected[value];
    const Check check = harness.equal(bins, expected);
    harness.costs(in.size() * Index{sizeof(T)});
    harness.measure("histogram", check, [&] { strata::histogram(harness.queue, in, bins); });
    if constexpr (sizeof(T) == 1)
        harness.measure_twin("native", in.size() % twin::grain == 0, check,
                             [&](auto) { twin::histogram(bins.data(), in.data(), in.size()); });
}

/// The time includes restoring the keys. The result is judged by its order and a sum that no order changes.
template <class T>
void sort(Harness& harness, const std::vector<T>& given, [[maybe_unused]] bool evenly_spread = false) {
    const Queue& queue = harness.queue;
    const auto start = queue.upload(given);
    auto keys = queue.alloc<T>(start.size());
    const auto fingerprint = [](const std::vector<T>& values) {
        return std::accumulate(values.begin(), values.end(), std::size_t{0}, [](std::size_t sum, T x) {
            return sum + std::hash<T>{}(x) * (std::hash<T>{}(x) ^ 0x9e3779b9U);
        });
    };
    T* result = keys.data();
    const Check check{[&] { queue.fill(keys, 0); },
                      [&] {
                          const auto sorted = queue.download(View(result, keys.size()));
                          return std::ranges::is_sorted(sorted) && fingerprint(sorted) == fingerprint(given);
                      }};
    harness.costs(2 * keys.size() * Index{sizeof(T)});
    harness.measure("sort", check, [&] { queue.copy(start, keys), strata::sort(queue, keys); });
    if constexpr (std::is_same_v<T, unsigned>) {
        auto spare = queue.alloc<T>(keys.size());
        harness.measure_twin("native", evenly_spread && keys.size() % twin::grain == 0, check,
                             [&](auto) { result = twin::sort(start.data(), keys.data(), spare.data(), keys.size()); });
    }
}

std::vector<unsigned> skewed(Index size, double most) {
    return tabulate<unsigned>(size, [&](Index i) { return std::pow(most, Uniform{15}(i)) - 1; });
}

template <class T>
void sums(Harness& harness, Index size) {
    const auto values = harness.random<T>(size, {3, -0.5, 1});
    const auto given = harness.queue.download(values);
    const double expected =
        std::accumulate(given.begin(), given.end(), 0.0, [](double sum, T x) { return sum + static_cast<double>(x); });
    T sum = 0;
    const Check check{[&] { sum = 0; }, [&] { return near(sum, expected, 1e-5 * expected); }};
    harness.costs(size * Index{sizeof(T)}, size);
    harness.measure("reduce", check, [&] { sum = strata::reduce(harness.queue, values); });
    harness.measure("exact_sum", check, [&] { sum = strata::exact_sum(harness.queue, values); });
    const strata::Several all{strata::Sum{}, strata::Min{}, strata::Max{}};
    harness.measure("sum, min and max", check, [&] { sum = strata::reduce(harness.queue, values, all).first; });
    Index least = -1;
    harness.measure("arg_min", {{}, [&] { return least == std::ranges::min_element(given) - given.begin(); }},
                    [&] { least = strata::arg_min(harness.queue, values).index; });
}

/// Lengths lie between 1 and `Longest`, evenly in their logarithm.
template <int Longest>
void segments(Harness& harness, Index size) {
    const auto in = harness.random<int>(size, {6, 0, 16});
    const auto given = harness.queue.download(in);
    std::vector<int> offsets{0};
    std::vector<int> expected;
    for (Index first = 0; first < size; first = offsets.back()) {
        offsets.push_back(
            static_cast<int>(std::min(size, first + std::lround(std::pow(Longest, Uniform{19}(std::ssize(offsets)))))));
        expected.push_back(std::accumulate(given.begin() + first, given.begin() + offsets.back(), 0));
    }
    const auto bounds = harness.queue.upload(offsets);
    auto out = harness.queue.alloc<int>(expected.size());
    harness.costs(4 * size);
    harness.measure("segmented_reduce", harness.equal(out, expected),
                    [&] { strata::segmented_reduce(harness.queue, in, bounds, out); });
}

struct IsOdd {
    STRATA_FN bool operator()(unsigned value) const { return value % 2 != 0; }
};

struct Scale {
    STRATA_FN unsigned operator()(unsigned value) const { return 3 * value + 7; }
};

using In = View<const unsigned>;
using Out = View<unsigned>;

/// An algorithm beside the standard library's serial one, on host memory. Small inputs take turns, so that the branch
/// predictor cannot learn them.
template <class Ours, class Standard>
void compare(Harness& harness, Index size, const Ours& ours, const Standard& standard) {
    const Queue& queue = harness.queue;
    const Index turns = size < 100'000 ? 100'000 / size : 1;
    const auto inputs = harness.random<unsigned>(Vec{turns, size}, {15, 0, 0x1p32});
    auto mine = queue.alloc<unsigned>(size);
    auto theirs = queue.alloc<unsigned>(size);
    Index turn = 0;
    const auto next = [&] { return View(inputs.data() + (turn = turn + 1 < turns ? turn + 1 : 0) * size, size); };
    const Check agree{{}, [&] {
                          const In in = next();
                          queue.fill(mine, 0), queue.fill(theirs, 0);
                          ours(queue, in, mine.view()), standard(in, theirs.view());
                          return std::ranges::equal(mine.view(), theirs.view());
                      }};
    harness.measure("strata", agree, [&] { ours(queue, next(), mine.view()); });
    harness.measure_other("std", agree, [&] {
        standard(next(), theirs.view());
        asm volatile("" ::: "memory");
    });
}

template <class Own>
void list_beside_standard(Catalogue& catalogue) {
    if constexpr (!Own::is_gpu) {
        using On = const strata::Queue<Own>&;
        const auto add = [&](const char* name, auto ours, auto standard, Index most = 100'000'000) {
            catalogue.add("standard", "", name, {most, 0, 10, 10},
                          [=](Harness& harness, Index size) { compare(harness, size, ours, standard); });
        };
        add(
            "std_transform", [](On queue, In in, Out out) { strata::transform(queue, in, out, Scale{}); },
            [](In in, Out out) { std::ranges::transform(in, out.begin(), Scale{}); });
        add(
            "std_iota", [](On queue, In /*in*/, Out out) { strata::iota(queue, out); },
            [](In /*in*/, Out out) { std::iota(out.begin(), out.end(), 0U); });
        add(
            "std_reduce",
            [](On queue, In in, Out out) { out[0] = static_cast<unsigned>(strata::reduce(queue, in) >> 20); },
            [](In in, Out out) {
                out[0] = static_cast<unsigned>(std::accumulate(in.begin(), in.end(), std::uint64_t{0}) >> 20);
            });
        add(
            "std_arg_min",
            [](On queue, In in, Out out) { out[0] = static_cast<unsigned>(strata::arg_min(queue, in).index); },
            [](In in, Out out) { out[0] = static_cast<unsigned>(std::ranges::min_element(in) - in.begin()); });
        add(
            "std_scan", [](On queue, In in, Out out) { strata::exclusive_scan(queue, in, out); },
            [](In in, Out out) { std::exclusive_scan(in.begin(), in.end(), out.begin(), 0U); });
        add(
            "std_select", [](On queue, In in, Out out) { strata::select(queue, in, out, IsOdd{}); },
            [](In in, Out out) { std::ranges::copy_if(in, out.begin(), IsOdd{}); });
        add(
            "std_partition", [](On queue, In in, Out out) { strata::partition(queue, in, out, IsOdd{}); },
            [](In in, Out out) {
                std::ranges::partition_copy(in, out.begin(), out.begin() + std::ranges::count_if(in, IsOdd{}), IsOdd{});
            });
        add(
            "std_sort", [](On queue, In in, Out out) { std::ranges::copy(in, out.begin()), strata::sort(queue, out); },
            [](In in, Out out) { std::ranges::copy(in, out.begin()), std::ranges::sort(out); }, 10'000'000);
    }
}

} // namespace

void list_algorithms(Catalogue& catalogue) {
    constexpr Sizes keys{1 << 24, 1 << 24, 1 << 12};
    catalogue.add("scoreboard", "scan", "scan", large, scan);
    catalogue.add("scoreboard", "histogram", "histogram", large, [](Harness& harness, Index size) {
        histogram(harness, tabulate<std::uint8_t>(size, Uniform{7, 0, 256}), 256);
    });
    catalogue.add("scoreboard", "sort", "sort", keys, [](Harness& harness, Index size) {
        sort(harness, tabulate<unsigned>(size, Uniform{15, 0, 0x1p32}), true);
    });

    const auto add_sort = [&](const char* name, auto make) {
        catalogue.add("algorithms", "", name, keys,
                      [make](Harness& harness, Index size) { sort(harness, make(size)); });
    };
    add_sort("sort_odd_size", [](Index size) { return tabulate<unsigned>(size - 1021, Uniform{15, 0, 0x1p32}); });
    add_sort("sort_sorted", [](Index size) { return tabulate<unsigned>(size, std::identity{}); });
    add_sort("sort_reversed", [](Index size) { return tabulate<unsigned>(size, [&](Index i) { return size - i; }); });
    add_sort("sort_few_distinct", [](Index size) {
        return tabulate<unsigned>(size, [](Index i) { return std::floor(7 * Uniform{15}(i)) * 5e8; });
    });
    add_sort("sort_skewed", [](Index size) { return skewed(size, 4e9); });
    add_sort("sort_f32", [](Index size) { return tabulate<float>(size, Uniform{15, -1, 1}); });
    add_sort("sort_f64", [](Index size) { return tabulate<double>(size, Uniform{15, -1, 1}); });

    const auto add_histogram = [&](const char* name, Index bins, auto make) {
        catalogue.add("algorithms", "", name, keys,
                      [=](Harness& harness, Index size) { histogram(harness, make(size), bins); });
    };
    add_histogram("histogram_equal", 256,
                  [](Index size) { return std::vector<unsigned>(static_cast<std::size_t>(size), 7); });
    add_histogram("histogram_10k_bins", 10'000,
                  [](Index size) { return tabulate<unsigned>(size, Uniform{7, 0, 1e4}); });
    add_histogram("histogram_1M_bins", 1'000'000,
                  [](Index size) { return tabulate<unsigned>(size, Uniform{7, 0, 1e6}); });
    add_histogram("histogram_1M_skewed", 1'000'000, [](Index size) { return skewed(size, 1e6); });

    catalogue.add("algorithms", "", "sum_f64", large, sums<double>);
    catalogue.add("algorithms", "", "sum_f32", large, sums<float>);
    catalogue.add("algorithms", "", "segments_to_8", large, segments<8>);
    catalogue.add("algorithms", "", "segments_to_1k", large, segments<1000>);
    catalogue.add("algorithms", "", "segments_to_100M", large, segments<100'000'000>);
    list_beside_standard<Acc>(catalogue);
}

} // namespace bench
