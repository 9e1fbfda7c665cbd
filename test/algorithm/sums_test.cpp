// Several results, extremes, exact sums and segments.
#include "support/layouts.hpp"

#include <bit>

namespace {

struct Moments {
    STRATA_FN auto operator()(Index i, View<const int> values) const {
        return strata::Tuple{values[i], static_cast<double>(values[i] % 8) / 2};
    }
};

struct BySize {
    STRATA_FN bool operator()(int a, int b) const { return a * a < b * b; }
};

/// Shewchuk's sum of non-overlapping partial sums, rounded as Python's math.fsum does it. It must not overflow.
double reference_sum(const std::vector<double>& values) {
    std::vector<double> partials;
    for (double x : values) {
        std::size_t kept = 0;
        for (double y : partials) {
            if (std::abs(x) < std::abs(y)) std::swap(x, y);
            const double high = x + y;
            if (const double low = y - (high - x); low != 0) partials[kept++] = low;
            x = high;
        }
        partials.resize(kept);
        partials.push_back(x);
    }
    double high = 0;
    double low = 0;
    for (; low == 0 && !partials.empty(); partials.pop_back()) {
        const double before = std::exchange(high, high + partials.back());
        low = partials.back() - (high - before);
    }
    const bool past_tie = !partials.empty() && (low < 0) == (partials.back() < 0) && (high + 2 * low) - high == 2 * low;
    return past_tie ? high + 2 * low : high;
}

template <class T>
T exact(const std::vector<T>& values) {
    const Queue queue;
    return strata::exact_sum(queue, test::Embedded(queue, values).view);
}

} // namespace

TEST_CASE("several results come from one pass, returned or left on the device", "[sums]") {
    const Queue queue = test::each_queue();
    test::Random random(53);
    for (const Index size : test::sizes()) {
        CAPTURE(size);
        const auto values = random.values<int>(size, -2e9, 2e9);
        test::Embedded in(queue, values);
        const Index sum = std::accumulate(values.begin(), values.end(), Index{0});
        const auto [least, most, total] =
            strata::reduce(queue, in.view, strata::Several{strata::Min{}, strata::Max{}, strata::Sum{}});
        REQUIRE(total == sum);
        REQUIRE(least == (size == 0 ? INT32_MAX : *std::min_element(values.begin(), values.end())));
        REQUIRE(most == (size == 0 ? INT32_MIN : *std::max_element(values.begin(), values.end())));

        auto result = queue.alloc<Index>(1);
        strata::reduce_into(queue, result, in.view);
        auto both = queue.alloc<strata::Tuple<int, double>>(1);
        strata::transform_reduce_into(queue, both, size, strata::Several{strata::Max{}, strata::Sum{}}, Moments{},
                                      in.view);
        REQUIRE(queue.download(result)[0] == sum);
        const auto [again, halves] = queue.download(both)[0];
        REQUIRE(again == most);
        REQUIRE(halves ==
                std::accumulate(values.begin(), values.end(), 0.0, [](double s, int x) { return s + x % 8 / 2.0; }));
    }
    REQUIRE_ERROR(strata::reduce_into(queue, queue.alloc<Index>(2), queue.alloc<int>(5)), "one element, not 2");
}

TEST_CASE("arg_min and arg_max give the lowest index of ties, and pass over NaN", "[sums]") {
    const Queue queue;
    test::Random random(54);
    for (const Index size : test::sizes()) {
        const auto values = random.values<int>(size, -300, 300);
        const auto index_of = [&](auto found) { return size == 0 ? -1 : found - values.begin(); };
        test::Embedded in(queue, values);
        REQUIRE(strata::arg_min(queue, in.view).index == index_of(std::min_element(values.begin(), values.end())));
        REQUIRE(strata::arg_max(queue, in.view, BySize{}).index ==
                index_of(std::max_element(values.begin(), values.end(), BySize{})));
    }
    auto floats = test::repeated(35 * 41, NAN);
    const auto greatest = [&] {
        auto result = queue.alloc<strata::Extreme<float>>(1);
        strata::arg_max_into(queue, result, test::Embedded(queue, floats, Vec{35, 41}).view);
        return queue.download(result)[0];
    };
    REQUIRE(greatest().index == -1);
    floats[700] = floats[99] = -HUGE_VALF;
    REQUIRE(greatest().index == 99);
    floats[1434] = -7;
    REQUIRE((greatest().index == 1434 && greatest().value == -7));
}

TEST_CASE("the exact sum is the correctly rounded one, for any range and order", "[sums]") {
    test::Random random(55);
    for (const Index size : test::sizes()) {
        for (const Index range : {0, 60, 980}) {
            CAPTURE(size, range);
            auto values = random.values<double>(std::min<Index>(size, range > 100 ? 20'011 : size), -1, 1);
            for (double& value : values)
                value = std::ldexp(value, static_cast<int>(random.between(-range - range / 10, range)));
            // The large values cancel, so that the small ones matter.
            for (std::size_t i = 0; i < values.size() / 2; ++i)
                if (std::abs(values[i]) > 1) values[values.size() - 1 - i] = -values[i];
            REQUIRE(exact(values) == reference_sum(values));
        }
        // Multiples of 2^-20 below 2^20 have an exact sum in an integer.
        auto floats = random.values<float>(size, -1e6, 1e6);
        Index units = 0;
        for (float& value : floats)
            units += static_cast<Index>(
                (value = std::round(value / static_cast<float>(1 << random.between(0, 19)) * 0x1p20F) * 0x1p-20F) *
                0x1p20F);
        REQUIRE(exact(floats) == static_cast<float>(units) * 0x1p-20F);
    }
}

TEST_CASE("the exact sum handles ties, overflow, denormals and special values", "[sums]") {
    constexpr double most = std::numeric_limits<double>::max();
    constexpr double least = std::numeric_limits<double>::denorm_min();
    REQUIRE(exact<double>({1, 0x1p-53}) == 1);
    REQUIRE(exact<double>({-1, -0x1p-53, -least}) == -1 - 0x1p-52);
    REQUIRE(exact<float>({1, 0x1p-24F, 0x1p-140F}) == 1 + 0x1p-23F);
    REQUIRE(exact<float>({0x1p-149F, 3e38F, 0x1p-149F, -3e38F}) == 0x1p-148F);
    REQUIRE(exact<double>({most, most, least, -most, -most}) == least);
    REQUIRE(exact<double>({most, most, -most / 2}) == HUGE_VAL);
    REQUIRE(exact<double>({most, -HUGE_VAL}) == -HUGE_VAL);
    REQUIRE(std::isnan(exact<double>({HUGE_VAL, -HUGE_VAL})));
    REQUIRE(std::isnan(exact<float>({1, NAN})));
    REQUIRE(std::bit_cast<std::uint64_t>(exact<double>({-0.0, 2, -2})) == 0);
}

TEST_CASE("segments of any mix of lengths agree with a loop", "[sums]") {
    const Queue queue = test::each_queue();
    test::Random random(56);
    for (const Index size : test::sizes()) {
        for (const Index doublings : {2, 8, 18}) {
            CAPTURE(size, doublings);
            const auto values = random.values<int>(size, -1e9, 1e9);
            std::vector<int> offsets{static_cast<int>(size / 100)};
            std::vector<Index> expected;
            while (offsets.back() < size) {
                const int first = offsets.back();
                offsets.push_back(
                    static_cast<int>(std::min(size, first + random.between(0, 1 << random.between(0, doublings)))));
                expected.push_back(std::accumulate(values.begin() + first, values.begin() + offsets.back(), Index{0}));
            }
            test::Embedded out(queue, std::vector<Index>(expected.size()));
            strata::segmented_reduce(queue, test::Embedded(queue, values).view, queue.upload(offsets), out.view);
            REQUIRE_SAME(out.download(), expected);
        }
    }
    const auto values = queue.upload(std::vector{1, 2, 3});
    auto out = queue.alloc<Index>(2);
    REQUIRE_ERROR(strata::segmented_reduce(queue, values, queue.upload(std::vector{0, 3}), out),
                  "need 3 offsets, not 2");
    strata::segmented_reduce(queue, values, queue.upload(std::vector{0, 2, 4}), out);
    REQUIRE_ERROR(queue.wait(), "segmented_reduce", "outside the values");
}
