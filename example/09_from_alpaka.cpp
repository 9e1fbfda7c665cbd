// An alpaka kernel ported: a Jacobi step through a shared tile. docs/from-alpaka.md shows the original.
#include <strata/strata.hpp>

#include <vector>

using Acc = strata::Default;
using strata::Index;
using strata::Vec;
using strata::View;

// [kernel]
struct Jacobi {
    struct Shared {
        float tile[16 + 2][64 + 2];
    };

    STRATA_FN void operator()(auto block, Shared& shared, View<const float, 2> in, View<float, 2> out) const {
        const Vec<2> origin = block.index() * Vec{16, 64};
        const View tile = strata::as_view(shared.tile).with_origin({1, 1});
        strata::load_tile(block, tile, in, origin);
        block.for_elements(Vec{16, 64}, [&](Vec<2> p) {
            if (out.contains(origin + p))
                out[origin + p] =
                    (tile[p - Vec{1, 0}] + tile[p + Vec{1, 0}] + tile[p - Vec{0, 1}] + tile[p + Vec{0, 1}]) / 4;
        });
    }
};
// [kernel]

int main() {
    const Vec extent{50, 100};
    std::vector<float> values(static_cast<std::size_t>(extent.product()), 4.0F);

    // [launch]
    const strata::Queue<Acc> queue;
    const auto in = queue.upload(values, extent);
    auto out = queue.alloc<float>(extent);
    queue.for_blocks(strata::Grid<2>{strata::ceil_div(extent, Vec{16, 64}), {4, 64}}, Jacobi{}, in, out);
    values = queue.download(out);
    // [launch]

    // Each point now counts its neighbours.
    const View counts(values.data(), extent);
    return counts(0, 0) == 2 && counts(16, 64) == 4 && counts(49, 63) == 3 && counts(49, 99) == 2 ? 0 : 1;
}
