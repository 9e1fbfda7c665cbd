// Scans, selections and histograms.
#include "support/layouts.hpp"

namespace {

/// x -> scale * x + shift. Composing them is not commutative.
struct Step {
    unsigned scale, shift, count;
    bool operator==(const Step&) const = default;
};

struct Then {
    STRATA_FN Step operator()(Step a, Step b) const {
        return {a.scale * b.scale, b.scale * a.shift + b.shift, a.count + b.count};
    }
};

std::vector<Step> random_steps(test::Random& random, Index count) {
    std::vector<Step> steps(static_cast<std::size_t>(count));
    for (Step& step : steps)
        step = {static_cast<unsigned>(random.bits()) | 1, static_cast<unsigned>(random.between(0, 99)), 1};
    return steps;
}

struct Below {
    unsigned limit;
    STRATA_FN bool operator()(unsigned value) const { return value < limit; }
    STRATA_FN bool operator()(Step step) const { return step.shift < limit; }
};

template <class T, int N>
void check_selection(const Queue& queue, const std::vector<T>& values, Vec<N> extent, Below below) {
    CAPTURE(values.size(), below.limit);
    auto parted = values;
    const Index count = std::stable_partition(parted.begin(), parted.end(), below) - parted.begin();
    auto selected = values;
    std::copy_n(parted.begin(), count, selected.begin());
    for (const bool in_place : {false, true}) {
        test::Embedded in(queue, values, extent);
        test::Embedded out(queue, values, extent);
        REQUIRE(strata::select(queue, in_place ? out.view : in.view, out.view, below) == count);
        REQUIRE_SAME(out.download(), selected);
        auto chosen = queue.alloc<Index>(1);
        strata::partition_into(queue, chosen, in.view, in_place ? in.view : out.view, below);
        REQUIRE(queue.download(chosen)[0] == count);
        REQUIRE_SAME((in_place ? in : out).download(), parted);
    }
}

} // namespace

TEST_CASE("scans agree with the standard library", "[scan]") {
    const Queue queue = test::each_queue();
    test::Random random(57);
    for (const Index size : test::sizes()) {
        CAPTURE(size);
        const auto values = random.values<int>(size, -2e9, 2e9);
        std::vector<Index> sums(values.size());
        test::Embedded in(queue, values);
        test::Embedded out(queue, sums);
        strata::exclusive_scan(queue, in.view, out.view, strata::Sum{}, 7);
        std::exclusive_scan(values.begin(), values.end(), sums.begin(), Index{7});
        REQUIRE_SAME(out.download(), sums);

        auto steps = random_steps(random, size);
        test::Embedded both(queue, steps);
        strata::inclusive_scan(queue, both.view, both.view, strata::Reduction{Then{}, Step{1, 0, 0}});
        std::partial_sum(steps.begin(), steps.end(), steps.begin(), Then{});
        REQUIRE_SAME(both.download(), steps);

        auto floats = random.values<float>(size, -1e6, -1);
        for (Index i = 0; i < size; i += 4) test::indexed(floats)[i] = NAN;
        test::Embedded peaks(queue, floats);
        strata::inclusive_scan(queue, peaks.view, peaks.view, strata::Max{});
        std::inclusive_scan(
            floats.begin(), floats.end(), floats.begin(), [](float a, float b) { return std::fmax(a, b); }, -HUGE_VALF);
        REQUIRE_SAME(peaks.download(), floats);
    }
}

TEST_CASE("a scan runs over boxes, and over more than the caches hold", "[scan]") {
    const Queue queue;
    const Vec<2> extent = GENERATE(Vec{301, 203}, Vec{1, 4'300'001});
    const auto whole = test::Random(58).values<int>(extent.product(), -1000, 1000);
    std::vector<double> values(whole.begin(), whole.end());
    test::Embedded in(queue, values, extent);
    test::Embedded out(queue, values, extent, 3);
    strata::exclusive_scan(queue, in.view, out.view);
    std::exclusive_scan(values.begin(), values.end(), values.begin(), 0.0);
    REQUIRE_ERROR(strata::exclusive_scan(queue, in.view.sub({0, 0}, {1, 9}), out.view), "exclusive_scan", "differ");
    REQUIRE_ERROR(strata::exclusive_scan(queue, out.view.sub({0, 1}, {1, 9}), out.view.sub({0, 0}, {1, 9})),
                  "overlaps");
    REQUIRE_SAME(out.download(), values);
}

TEST_CASE("select and partition agree with std::stable_partition", "[scan]") {
    const Queue queue = test::each_queue();
    test::Random random(59);
    for (const Index size : test::sizes()) {
        for (const Below below : {Below{0}, Below{37}, Below{100}}) {
            check_selection(queue, random.values<unsigned>(size), Vec{size}, below);
            check_selection(queue, random_steps(random, size / 4 * 4), Vec{4, size / 4}, below);
        }
    }
    auto values = queue.alloc<unsigned>(10);
    REQUIRE_ERROR(strata::select(queue, values, queue.alloc<unsigned>(9), Below{1}), "room for 9", "has 10");
    REQUIRE_ERROR(strata::partition(queue, values.sub(0, 9), values.sub(1, 9), Below{1}), "overlaps");
}

TEST_CASE("histograms agree with a loop, for any number of bins", "[scan]") {
    const Queue queue = test::each_queue();
    test::Random random(60);
    const auto check = [&](const auto& values, auto count, Index bins, const auto& bin_of, auto... range) {
        CAPTURE(values.size(), bins);
        auto expected = test::repeated(bins, count);
        test::Embedded out(queue, test::repeated<decltype(count)>(bins, 9));
        for (const auto value : values)
            if (const Index bin = bin_of(value); bin >= 0 && bin < bins) ++test::indexed(expected)[bin];
        strata::histogram(queue, test::Embedded(queue, values).view, out.view, range...);
        REQUIRE_SAME(out.download(), expected);
    };
    for (const Index size : test::sizes()) {
        check(random.values<std::uint8_t>(size, 0, 256), 0U, 256, std::identity{});
        for (const Index bins : {0, 1, 1000, 20'000, 100'003})
            check(test::spread_values<int>(random, size, test::Spread::skewed), Index{0}, bins, std::identity{});
        auto floats = random.values<float>(size, -2, 4);
        floats.insert(floats.end(), {NAN, -1, 3, HUGE_VALF, std::nextafter(3.0F, 0.0F)});
        check(
            floats, 0, 32, [](float x) { return x >= -1 && x < 3 ? static_cast<Index>(std::floor(8 * x)) + 8 : -1; },
            -1, 3);
    }
    auto values = queue.alloc<int>(10);
    REQUIRE_ERROR(strata::histogram(queue, values, values), "overlaps");
    REQUIRE_ERROR(strata::histogram(queue, values, queue.alloc<int>(3), 2, 2), "low end below its high end");
}
