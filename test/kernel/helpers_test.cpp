// Tiles, tables and printf.
#include "support/support.hpp"

#include <array>

namespace {

template <class Outside>
struct CornersOfTile {
    static constexpr Vec<2> threads{4, 8};
    struct Shared {
        int tile[4 + 2][8 + 4];
    };
    STRATA_FN void operator()(auto context, Shared& shared, View<const int, 2> in, View<int, 2> out,
                              Outside outside) const {
        const View tile = strata::as_view(shared.tile).with_origin({1, 2});
        strata::load_tile(context, tile, in, context.block_index() * Vec{4, 8}, outside);
        const auto use = [&](auto thread) {
            const Vec<2> own = thread.index();
            if (out.contains(thread.global_index()))
                out[thread.global_index()] = 1000 * tile[own - Vec{1, 2}] + tile[own + Vec{1, 2}];
        };
        if constexpr (requires { context.global_index(); }) use(context);
        else context.for_threads(use);
    }
};

constexpr std::array<int, 5> primes{2, 3, 5, 7, 11};
constexpr double halves[] = {0.5, 1.5};

struct ReadTables {
    STRATA_FN void operator()(Index i, View<double> out) const {
        out[i] = strata::table<primes>()[i] + strata::table<halves>()[i % 2];
    }
};

struct Greet {
    STRATA_FN void operator()(Index i, float x) const {
        strata::print("element %ld has %.1f, %s and 100%%\n", i, x, "text");
    }
};

} // namespace

TEST_CASE("a tile gets its halo from the array or from the rule for its outside", "[helpers]") {
    const Queue queue;
    const Vec extent{13, 29};
    auto values = test::Random(40).values<int>(extent.product(), 0, 1000);
    const View given(values.data(), extent);
    const auto in = queue.upload(values, extent);
    auto out = queue.alloc<int>(extent);
    const Grid<2> grid{{4, 4}, {4, 8}};
    const auto require_corners = [&](const auto& value_at) {
        auto got = queue.download(out);
        REQUIRE(test::first_wrong(extent.product(), [&](Index i) {
                    const Vec<2> p = strata::unravel(i, extent);
                    return test::indexed(got)[i] == 1000 * value_at(p[0] - 1, p[1] - 2) + value_at(p[0] + 1, p[1] + 2);
                }) == -1);
    };
    namespace outside = strata::outside;
    queue.for_blocks(grid, CornersOfTile<outside::Constant<int>>{}, in, out, outside::Constant{7});
    require_corners([&](Index y, Index x) { return y < 0 || y > 12 || x < 0 || x > 28 ? 7 : given(y, x); });
    queue.for_threads(grid, CornersOfTile<outside::Periodic>{}, in, out, outside::Periodic{});
    require_corners([&](Index y, Index x) { return given((y + 13) % 13, (x + 29) % 29); });
    queue.for_blocks(grid, CornersOfTile<outside::Nearest>{}, in, out, outside::Nearest{});
    require_corners([&](Index y, Index x) { return given(std::clamp<Index>(y, 0, 12), std::clamp<Index>(x, 0, 28)); });
}

TEST_CASE("kernels read constant tables", "[helpers]") {
    const Queue queue;
    auto out = queue.alloc<double>(5);
    queue.for_elements(5, ReadTables{}, out);
    REQUIRE(queue.download(out) == std::vector{2.5, 4.5, 5.5, 8.5, 11.5});
}

// CTest reads the output.
TEST_CASE("kernels print", "[.print]") {
    const Queue queue;
    queue.for_elements(2, Greet{}, 1.5F);
    REQUIRE_NOTHROW(queue.wait());
}
