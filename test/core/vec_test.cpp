#include "support/support.hpp"

static_assert(std::is_trivially_copyable_v<Vec<3>> && std::is_trivially_default_constructible_v<Vec<3>>);
static_assert(std::is_same_v<Coord<1>, Index> && std::is_same_v<decltype(Vec{1, 2U, 3L}), Vec<3>>);
static_assert(!std::is_constructible_v<Vec<2>, double, double> && !std::is_constructible_v<Vec<2>, int>);
static_assert(strata::Backend<strata::Serial> && !strata::Backend<int>);

TEST_CASE("vectors compute component by component", "[core]") {
    Vec<2> a{7, -3};
    REQUIRE(a + Vec{1, 2} == Vec{8, -1});
    REQUIRE(2 * a - 1 == Vec{13, -7});
    REQUIRE(-a / 2 == Vec{-3, 1});
    REQUIRE(a % Vec{4, 2} == Vec{3, -1});
    REQUIRE((a *= 3) == Vec{21, -9});
    REQUIRE(a != Vec{21, 9});
    REQUIRE(strata::ceil_div(Vec{0, 1, 32, 33}, 32) == Vec{0, 1, 1, 2});
    REQUIRE(strata::ceil_div(INT64_MAX, 2) == Index{1} << 62);
}

TEST_CASE("unravel inverts ravel, and the last index is the fastest", "[core]") {
    const Vec extent{3, 4, 5};
    Index linear = 0;
    for (Index z = 0; z < 3; ++z)
        for (Index y = 0; y < 4; ++y)
            for (Index x = 0; x < 5; ++x, ++linear) {
                REQUIRE(strata::ravel(Vec{z, y, x}, extent) == linear);
                REQUIRE(strata::unravel(linear, extent) == Vec{z, y, x});
            }
}
