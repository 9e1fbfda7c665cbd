#include "support/support.hpp"

#include <set>

static_assert(std::is_trivially_copyable_v<View<float, 3>>);
static_assert(std::is_convertible_v<View<int>, View<const int>> &&
              !std::is_constructible_v<View<int>, View<const int>>);
static_assert(!std::is_convertible_v<std::span<int>, View<int>>, "wrapping users' memory is explicit");
static_assert(!std::is_constructible_v<View<int>, std::span<const int>>);

TEST_CASE("sub-views, slices and shifted origins name the same elements", "[core]") {
    std::vector<int> values(120);
    std::iota(values.begin(), values.end(), 0);
    const View all(values.data(), Vec{4, 5, 6});
    REQUIRE(all(1, 2, 3) == 45);
    REQUIRE(all.contiguous());

    const auto part = all.sub({1, 2, 3}, {2, 2, 2});
    REQUIRE(part(1, 1, 1) == 82);
    REQUIRE(part.slice(1).slice(0)[1] == 76);
    REQUIRE_FALSE(part.contiguous());
    REQUIRE(all.sub({4, 0, 0}, {0, 5, 6}).empty());

    const auto guarded = all.with_origin({1, 1, 1});
    REQUIRE(guarded.lower() == Vec{-1, -1, -1});
    REQUIRE(guarded.upper() == Vec{3, 4, 5});
    REQUIRE(guarded(-1, -1, -1) == 0);
    REQUIRE(guarded.data() == values.data());
    REQUIRE(guarded.slice(-1)(0, 0) == 7);
    REQUIRE(guarded.sub({-1, 0, 0}, {1, 1, 1})(0, 0, 0) == 7);
    REQUIRE(guarded.contains({-1, 3, 4}));
    REQUIRE_FALSE(guarded.contains({-2, 0, 0}));
    REQUIRE_FALSE(guarded.contains({0, 0, 5}));
}

TEST_CASE("a view refuses what it cannot describe", "[core]") {
    std::vector<int> values(30);
    const View all(values.data(), Vec{5, 6});
    REQUIRE_ERROR(all.sub({3, 0}, {3, 6}), "sub", "{3, 0}", "{5, 6}");
    REQUIRE_ERROR(all.sub({0, 0}, {-1, 1}), "sub");
    REQUIRE_ERROR(all.sub({1, 1}, {INT64_MAX, 1}), "sub");
    REQUIRE_ERROR(all.slice(5), "slice");
    REQUIRE_ERROR(all.sub({0, 0}, {2, 2}).span(), "not contiguous");
    REQUIRE_ERROR((View<int, 2>(values.data(), {5, 6}, {1, 5})), "not row-major");
    REQUIRE_ERROR((View<int, 2>(values.data(), {5, 6}, {5, 1})), "not row-major");
}

TEST_CASE("views convert to and from spans", "[core]") {
    std::vector<int> values{1, 2, 3, 4};
    const View view{std::span(values)};
    view[2] = 9;
    REQUIRE(values[2] == 9);
    REQUIRE(view.sub(1, 2).span().data() == &values[1]);
    REQUIRE(view.sub(1, 2).span().size() == 2);
    REQUIRE(std::accumulate(view.begin(), view.end(), 0) == 16);
}

TEST_CASE("overlap agrees with a comparison of all addresses", "[core]") {
    std::vector<int> values(400);
    test::Random random(1);
    const auto random_box = [&](Vec<3> shape) {
        const auto first = Vec<3>::generate([&](int d) { return random.between(0, shape[d] - 1); });
        const auto extent = Vec<3>::generate([&](int d) { return random.between(1, shape[d] - first[d]); });
        return View(values.data() + random.between(0, 9), shape).sub(first, extent);
    };
    for (int round = 0; round < 20000; ++round) {
        const auto a = random_box({6, 7, 8});
        const auto b = random_box(round % 2 == 0 ? Vec{6, 7, 8} : Vec{9, 4, 7});
        std::set<const int*> addresses;
        for (const auto& box : {a, b})
            for (Index i = 0; i < box.size(); ++i) addresses.insert(&box[strata::unravel(i, box.extent())]);
        REQUIRE(strata::detail::overlap(a, b) == (std::ssize(addresses) < a.size() + b.size()));
    }
}
