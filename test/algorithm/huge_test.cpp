// Past 2^31 elements. It needs 7 GiB, and runs only as `algorithms-<back-end> [huge]`.
#include "support/layouts.hpp"

namespace {

struct Scramble {
    STRATA_FN std::int8_t operator()(Index i) const { return static_cast<std::int8_t>(i * 7); }
};

struct IsNotMinusOne {
    STRATA_FN bool operator()(std::int8_t value) const { return value != -1; }
};

struct Misplaced {
    STRATA_FN bool operator()(Index i, View<const std::int8_t> sorted) const {
        return sorted[i] != i / (sorted.size() / 256) - 128;
    }
};

struct WrongPrefix {
    STRATA_FN bool operator()(Index i, View<const std::uint8_t> sums) const {
        return sums[i] != static_cast<std::uint8_t>(i);
    }
};

} // namespace

TEST_CASE("algorithms work past 2^31 elements", "[.huge]") {
    const Queue queue;
    constexpr Index each = (Index{1} << 23) + (Index{1} << 17);
    constexpr Index size = 256 * each;
    auto values = queue.alloc<std::int8_t>(size);
    strata::generate(queue, values, Scramble{});
    auto bins = queue.alloc<Index>(128);
    strata::histogram(queue, values, bins);
    REQUIRE_SAME(queue.download(bins), test::repeated(128, each));
    {
        auto chosen = queue.alloc<std::int8_t>(size);
        REQUIRE(strata::select(queue, values, chosen, IsNotMinusOne{}) == size - each);
        REQUIRE(strata::reduce(queue, chosen.sub(0, size - each)) == -127 * each);
    }
    strata::sort(queue, values);
    REQUIRE(!strata::transform_reduce(queue, size, strata::Any{}, Misplaced{}, values));
    REQUIRE(strata::arg_max(queue, values).index == size - each);
    auto sums = queue.alloc<Index>(2);
    strata::segmented_reduce(queue, values, queue.upload(std::vector<Index>{0, size - each, size}), sums);
    REQUIRE(queue.download(sums) == std::vector{-255 * each, 127 * each});

    const View ones(reinterpret_cast<std::uint8_t*>(values.data()), size);
    queue.fill(ones, 1);
    strata::exclusive_scan(queue, ones, ones);
    REQUIRE(!strata::transform_reduce(queue, size, strata::Any{}, WrongPrefix{}, ones));
}
