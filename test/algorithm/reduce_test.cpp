#include "support/support.hpp"

#include <bit>
#include <limits>

namespace {

struct Dot {
    STRATA_FN double operator()(Index i, View<const double> a, View<const double> b) const { return a[i] * b[i]; }
};

struct Tenth {
    template <class Position>
    STRATA_FN float operator()(Position /*position*/) const {
        return 0.1F;
    }
};

struct LowBits {
    STRATA_FN Index operator()(Index i) const { return i & 3; }
};

struct Lowest {
    STRATA_FN Lowest(int v, Index i) : value(v), index(i) {}
    int value;
    Index index;
};

struct PickLowest {
    STRATA_FN Lowest operator()(Lowest a, Lowest b) const {
        return b.value < a.value || (b.value == a.value && b.index < a.index) ? b : a;
    }
};

struct WithIndex {
    STRATA_FN Lowest operator()(Index i, View<const int> values) const { return {values[i], i}; }
};

struct Position {
    STRATA_FN Vec<3> operator()(Vec<3> position) const { return position; }
};

} // namespace

TEST_CASE("reductions agree with the standard library at any size and offset", "[reduce]") {
    const Queue queue = test::each_queue();
    const auto values = test::Random(18).values<int>(1'300'000, -2e9, 2e9);
    const auto buffer = queue.upload(values);
    test::Random random(19);
    std::vector<Index> sizes{1, 2, 31, 32, 33, 255, 256, 257, 2048, 2049, 10'000, 1 << 20, 1'299'990};
    for (int k = 0; k < 20; ++k) sizes.push_back(random.between(1, 700'000));
    for (const Index size : sizes) {
        INFO("size " << size);
        const Index offset = random.between(0, 9);
        const auto first = values.begin() + offset;
        const auto part = buffer.sub(offset, size);
        REQUIRE(strata::reduce(queue, part) == std::accumulate(first, first + size, Index{0}));
        REQUIRE(strata::reduce(queue, part, strata::Max{}) == *std::max_element(first, first + size));
    }
}

TEST_CASE("reductions walk strided boxes", "[reduce]") {
    const Queue queue = test::each_queue();
    const Vec shape{90, 70, 130};
    auto values = test::Random(20).values<unsigned char>(shape.product(), 0, 256);
    const auto buffer = queue.upload(values, shape);
    for (const Vec<3> extent : {Vec{88, 69, 128}, Vec{80, 60, 1}, Vec{1, 3, 100}}) {
        const auto box = View(values.data(), shape).sub({1, 1, 2}, extent);
        std::uint64_t expected = 0;
        for (Index i = 0; i < box.size(); ++i) expected += box[strata::unravel(i, extent)];
        REQUIRE(strata::reduce(queue, buffer.sub({1, 1, 2}, extent)) == expected);
    }
    REQUIRE(strata::reduce(queue, buffer) == std::accumulate(values.begin(), values.end(), std::uint64_t{0}));
    REQUIRE(strata::transform_reduce(queue, shape, strata::Sum{}, Position{}) == (shape - 1) * shape.product() / 2);
}

TEST_CASE("reductions start from the right identity", "[reduce]") {
    const Queue queue = test::each_queue();
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const auto none = queue.alloc<float>(0);
    REQUIRE(strata::reduce(queue, none) == 0);
    REQUIRE(strata::reduce(queue, none, strata::Product{}) == 1);
    REQUIRE(strata::reduce(queue, none, strata::Min{}) == infinity);
    REQUIRE(strata::reduce(queue, queue.upload(std::vector{-3.0F, -2.0F}), strata::Max{}) == -2);
    REQUIRE(strata::reduce(queue, queue.upload(test::repeated(99, -infinity)), strata::Max{}) == -infinity);
    REQUIRE(strata::reduce(queue, queue.upload(std::vector{NAN, 4.0F, NAN}), strata::Min{}) == 4);
    REQUIRE(strata::reduce(queue, queue.upload(std::vector{2.0F, 3.0F, 4.0F}), strata::Product{}) == 24);

    auto flags = queue.alloc<bool>(1000);
    queue.fill(flags, true);
    queue.fill(flags.sub(700, 1), false);
    REQUIRE(strata::reduce(queue, flags) == 999);
    REQUIRE_FALSE(strata::reduce(queue, flags, strata::All{}));
    REQUIRE(strata::reduce(queue, flags.sub(0, 700), strata::All{}));
    REQUIRE(strata::reduce(queue, flags, strata::Any{}));
    REQUIRE_FALSE(strata::reduce(queue, flags.sub(700, 1), strata::Any{}));
}

TEST_CASE("users bring their own values and operators", "[reduce]") {
    const Queue queue = test::each_queue();
    const auto values = test::Random(21).values<int>(600'000, 0, 5000);
    const Lowest lowest = strata::transform_reduce(
        queue, 600'000, strata::Reduction{PickLowest{}, Lowest(INT32_MAX, -1)}, WithIndex{}, queue.upload(values));
    REQUIRE(lowest.index == std::min_element(values.begin(), values.end()) - values.begin());
}

TEST_CASE("a float sum has the same bits on every run, wherever its data lies", "[reduce]") {
    const Queue queue = test::each_queue();
    for (const Index size : {100, 10'000, 1'000'003}) {
        const auto values = test::Random(22).values<double>(size, -1, 1);
        auto buffer = queue.alloc<double>(size + 8);
        long double exact = 0;
        for (const double value : values) exact += static_cast<long double>(value) * static_cast<long double>(value);
        double first = 0;
        for (Index run = 0; run < 8; ++run) {
            const auto part = buffer.sub(run, size);
            queue.copy(values, part);
            const double dot = strata::transform_reduce(queue, size, strata::Sum{}, Dot{}, part, part);
            if (run == 0) first = dot;
            REQUIRE(dot == first);
        }
        REQUIRE(std::abs(first / static_cast<double>(exact) - 1) < 1e-14);
    }
}

TEST_CASE("long sums keep the error of a tree and count past 32 bits", "[large]") {
    const Queue queue;
    // A running sum of floats stops growing at 2^21.
    const auto error = [](float sum, double count) { return std::abs(static_cast<double>(sum) / (0.1 * count) - 1); };
    REQUIRE(error(strata::transform_reduce(queue, 1'000'000'007, strata::Sum{}, Tenth{}), 1'000'000'007) < 2e-6);
    REQUIRE(error(strata::transform_reduce(queue, Vec{10'000'000, 3}, strata::Sum{}, Tenth{}), 3e7) < 2e-6);
    REQUIRE(strata::transform_reduce(queue, (Index{1} << 32) + 2, strata::Sum{}, LowBits{}) == (Index{6} << 30) + 1);
}
