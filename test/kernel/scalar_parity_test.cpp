// One body gives equal values on scalars and on packs.
#include "support/support.hpp"

namespace {

struct MixSmallIntegers {
    template <class T>
    STRATA_FN void operator()(auto i, int limit, View<const T> a, View<const T> b, View<int, 2> out) const {
        out(0, i) = (a[i] + b[i]) / 2;
        out(1, i) = (a[i] * 3 - b[i]) >> 1;
        out(2, i) = strata::select(a[i] < limit, -a[i], ~b[i]);
    }
};

struct ReduceEachPack {
    STRATA_FN void operator()(auto i, View<const float> x, View<float> totals) const {
        strata::atomic_add(totals[0], strata::reduce_lanes(x[i]));
        strata::atomic_add(totals[1], strata::reduce_lanes(x[i] * 0.0F + 1.0F));
        strata::atomic_max(totals[2], strata::reduce_lanes(strata::index_as<float>(i), strata::Max{}));
    }
};

static_assert(!std::is_convertible_v<double, strata::Pack<int, 8>>);

} // namespace

TEMPLATE_TEST_CASE("packs of small integers are promoted as scalars are", "[pack]", std::uint8_t, std::int16_t) {
    constexpr Index count = 77;
    const Queue queue;
    test::Random random(17);
    const auto a = queue.upload(random.values<TestType>(count, 0, std::numeric_limits<TestType>::max()));
    const auto b = queue.upload(random.values<TestType>(count, 0, std::numeric_limits<TestType>::max()));
    auto expected = queue.alloc<int>(Vec{3, count});
    auto actual = queue.alloc<int>(Vec{3, count});
    for (const int limit : {100, 256, 70'000}) {
        queue.for_elements(count, MixSmallIntegers{}, limit, a, b, expected);
        strata::for_packs<16>(queue, count, MixSmallIntegers{}, limit, a, b, actual);
        REQUIRE_SAME(queue.download(actual), queue.download(expected));
    }
}

TEST_CASE("lanes past the end of a row never count", "[pack]") {
    const Queue queue;
    for (const Index count : {1, 7, 8, 1001}) {
        const auto twos = queue.upload(test::repeated(count, 2.0F));
        auto totals = queue.upload(test::repeated(3, 0.0F));
        strata::for_packs<8>(queue, count, ReduceEachPack{}, twos, totals);
        const auto size = static_cast<float>(count);
        REQUIRE(queue.download(totals) == std::vector{2 * size, size, size - 1});
    }
}
