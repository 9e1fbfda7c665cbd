#include "support/layouts.hpp"

namespace {

struct Mix {
    template <class A, class B>
    STRATA_FN int operator()(A a, B b) const {
        return 3 * static_cast<int>(a) - static_cast<int>(b);
    }
};

struct Rgb {
    std::uint8_t red, green, blue;
    bool operator==(const Rgb&) const = default;
};

struct Tint {
    STRATA_FN Rgb operator()(Index i, int green) const {
        return {static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(green), static_cast<std::uint8_t>(i >> 8)};
    }
};

struct FromPosition {
    STRATA_FN int operator()(Vec<2> p, View<const int, 2> same) const {
        return same[p] + static_cast<int>(100 * p[0] + p[1]);
    }
};

/// Reads corners too, at a distance that only the run knows.
template <int Radius>
struct Weighted {
    STRATA_FN float operator()(auto u, Index far) const {
        using Offset = decltype(strata::detail::to_vec(u.position()));
        const auto at = [&](Offset offset) { return u[strata::detail::to_coord(offset)]; };
        const Offset along = strata::detail::with_last(Offset::all(0), 1);
        return at(Offset::all(0)) + 2 * at(Offset::all(-Radius)) + 3 * at(Offset::all(far)) + 5 * at(along) +
               7 * at(-along) + static_cast<float>(Offset(u.position()).product() % 8);
    }
};

template <class In, class Out>
void check_transform(const Queue& queue, Index size, Index margin) {
    test::Random random(50);
    const auto a = random.values<In>(size);
    const auto b = random.values<Out>(size);
    std::vector<Out> expected(b.size());
    std::transform(a.begin(), a.end(), b.begin(), expected.begin(),
                   [](In x, Out y) { return static_cast<Out>(Mix{}(x, y)); });
    test::Embedded first(queue, a, Vec{size}, margin);
    test::Embedded second(queue, b);
    test::Embedded out(queue, b);
    strata::transform(queue, first.view, second.view, out.view, Mix{});
    REQUIRE_SAME(out.download(), expected);
    strata::transform(queue, first.view, second.view, second.view, Mix{});
    REQUIRE_SAME(second.download(), expected);
}

template <int Radius, int N>
void check_stencil(Vec<N> extent) {
    using strata::detail::to_coord;
    CAPTURE(extent.product());
    const Queue queue;
    const Vec<N> padded = extent + 2 * Radius;
    auto values = test::Random(51).values<int>(padded.product());
    const auto in = queue.upload(std::vector<float>(values.begin(), values.end()), padded);
    test::Embedded out(queue, test::repeated(extent.product(), 0.0F), extent, Radius);
    strata::stencil<Radius>(queue, in.view().with_origin(to_coord(Vec<N>::all(Radius))), out.view, Weighted<Radius>{},
                            Index{Radius});
    auto results = out.download();
    REQUIRE(test::first_wrong(extent.product(), [&](Index i) {
                const Vec<N> p = strata::unravel(i, extent);
                const int* const own = values.data() + strata::ravel(p + Radius, padded);
                const Index corner = strata::ravel(Vec<N>::all(Radius), padded);
                return test::indexed(results)[i] == static_cast<float>(*own + 2 * own[-corner] + 3 * own[corner] +
                                                                       5 * own[1] + 7 * own[-1] + p.product() % 8);
            }) == -1);
}

/// Each neighbour has a weight of its own.
struct Digest {
    STRATA_FN unsigned operator()(auto u) const {
        unsigned sum = 0;
        for (int dy = -3; dy <= 3; ++dy)
            for (int dx = -3; dx <= 3; dx += 2) sum = 31 * sum + u(dy, dx);
        return sum;
    }
};

struct ByPosition {
    STRATA_FN unsigned operator()(View<const unsigned, 2> /*in*/, Vec<2> p) const {
        return static_cast<unsigned>(100 * p[0] + p[1]);
    }
};

/// `expected(at, y, x)` is what lies outside the host's view `at`.
template <class Beyond, class Expected>
void check_outside(Vec<2> extent, const Beyond& beyond, const Expected& expected) {
    const Queue queue;
    const auto values = test::Random(54).values<unsigned>(extent.product());
    const auto in = queue.upload(values, extent);
    auto out = queue.alloc<unsigned>(extent);
    strata::stencil<3>(queue, strata::extended(in.view().with_origin({2, -1}), beyond), out.view().with_origin({2, -1}),
                       Digest{});
    const auto results = queue.download(out);
    const View at(values.data(), extent);
    REQUIRE(test::first_wrong(extent.product(), [&](Index i) {
                const Vec<2> p = unravel(i, extent);
                unsigned sum = 0;
                for (Index y = p[0] - 3; y <= p[0] + 3; ++y)
                    for (Index x = p[1] - 3; x <= p[1] + 3; x += 2)
                        sum = 31 * sum + (at.contains({y, x}) ? at(y, x) : expected(at, y, x));
                return results.data()[i] == sum;
            }) == -1);
}

} // namespace

TEST_CASE("a stencil reads outside its input by each rule, even further than the input is wide", "[transform]") {
    const Vec<2> extent = GENERATE(Vec{1, 1}, Vec{2, 7}, Vec{3, 2}, Vec{4, 6}, Vec{19, 70});
    check_outside(extent, strata::outside::Nearest{}, [&](auto at, Index y, Index x) {
        return at(std::clamp<Index>(y, 0, extent[0] - 1), std::clamp<Index>(x, 0, extent[1] - 1));
    });
    check_outside(extent, strata::outside::Periodic{}, [&](auto at, Index y, Index x) {
        return at((y + 3 * extent[0]) % extent[0], (x + 3 * extent[1]) % extent[1]);
    });
    check_outside(extent, ByPosition{},
                  [](auto /*at*/, Index y, Index x) { return static_cast<unsigned>(100 * (y - 2) + x + 1); });
}

TEST_CASE("transform agrees with std::transform at any size and alignment, and in place", "[transform]") {
    const Queue queue = test::each_queue();
    for (const Index size : test::sizes()) check_transform<std::uint8_t, float>(queue, size, 1 + size % 2);
    check_transform<std::uint8_t, std::uint8_t>(queue, 1'100'001, 1);
    check_transform<std::uint8_t, std::uint8_t>(queue, 1'100'001, 2);
}

TEST_CASE("outputs larger than the caches are whole at any alignment and element size", "[transform]") {
    const Queue queue;
    constexpr Index size = 11'200'003;
    test::Embedded out(queue, test::repeated(size, Rgb{}), Vec{size}, GENERATE(0, 5));
    strata::generate(queue, out.view, Tint{}, 9);
    auto pixels = out.download();
    REQUIRE(test::first_wrong(size, [&](Index i) { return test::indexed(pixels)[i] == Tint{}(i, 9); }) == -1);
}

TEST_CASE("iota, generate and transform work on boxes", "[transform]") {
    const Queue queue;
    const Vec extent{37, 71};
    test::Embedded box(queue, test::repeated(extent.product(), 0), extent);
    strata::iota(queue, box.view, 5, -2);
    const auto shifted = box.view.with_origin({1, 2});
    strata::generate(queue, shifted, FromPosition{}, shifted);
    auto dense = queue.alloc<int>(extent);
    strata::iota(queue, dense);
    strata::transform(queue, dense, box.view, box.view, Mix{});
    auto results = box.download();
    REQUIRE(test::first_wrong(extent.product(), [&](Index i) {
                return test::indexed(results)[i] == 3 * i - (5 - 2 * i + 100 * (i / 71 - 1) + i % 71 - 2);
            }) == -1);
}

TEST_CASE("a stencil agrees with a loop at any rank and shape", "[transform]") {
    for (const Index length : {0, 1, 10'001}) check_stencil<1>(Vec{length});
    for (const Vec<2> extent : {Vec{3, 1}, Vec{33, 40'003}, Vec{1027, 1024}}) check_stencil<2>(extent);
    for (const Vec<3> extent : {Vec{1, 1, 1}, Vec{5, 300, 67}, Vec{66, 127, 126}, Vec{131, 255, 254}})
        check_stencil<1>(extent);
}

TEST_CASE("periodic guards and a periodic outside give one stencil", "[transform]") {
    const Queue queue;
    const Vec<2> extent = GENERATE(Vec{1, 3}, Vec{4, 90}, Vec{37, 71}, Vec{1025, 1027});
    auto values = test::Random(53).values<int>(extent.product());
    const auto in = queue.upload(std::vector<float>(values.begin(), values.end()), extent);
    auto padded = queue.alloc<float>(extent + 4);
    auto with_guards = queue.alloc<float>(extent);
    auto without = queue.alloc<float>(extent);
    queue.copy(in, padded.sub({2, 2}, extent));
    strata::fill_guards(queue, padded, {2, 2});
    strata::stencil<2>(queue, padded.view().with_origin({2, 2}), with_guards, Weighted<2>{}, Index{1});
    strata::stencil<2>(queue, strata::extended(in, strata::outside::Periodic{}), without, Weighted<2>{}, Index{1});
    REQUIRE_SAME(queue.download(without), queue.download(with_guards));

    const float before = strata::exact_sum(queue, padded);
    strata::fold_guards(queue, padded, {2, 2});
    REQUIRE(strata::exact_sum(queue, padded.sub({2, 2}, extent)) == before);
    REQUIRE_ERROR(strata::fill_guards(queue, without, {600, 0}), "no room for cells");
    REQUIRE_ERROR(strata::stencil<2>(queue, strata::extended(padded, strata::outside::Nearest{}), without,
                                     Weighted<2>{}, Index{1}),
                  "but the output from");
}

TEST_CASE("mismatched and overlapping arrays throw before anything is written", "[transform]") {
    const Queue queue;
    const auto before = test::Random(52).values<float>(10);
    auto values = queue.upload(before);
    auto other = queue.alloc<float>(10);
    REQUIRE_ERROR(strata::transform(queue, other, other.sub(0, 9), values, Mix{}), "transform", "9 and 10");
    REQUIRE_ERROR(strata::transform(queue, other.sub(0, 9), values.sub(1, 9), values.sub(0, 9), Mix{}), "overlaps");
    REQUIRE_ERROR(strata::stencil<1>(queue, other, values, Weighted<1>{}, Index{1}), "stencil", "1 more on each side");
    REQUIRE_ERROR(strata::stencil<1>(queue, values.view().with_origin(1), values.sub(1, 8), Weighted<1>{}, Index{1}),
                  "overlaps");
    REQUIRE_SAME(queue.download(values), before);
}
