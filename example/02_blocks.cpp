// A block kernel: one call for each block, written as phases. This one smooths a signal through a shared tile.
#include <strata/strata.hpp>

#include <vector>

using Acc = strata::Default;
using strata::Index;
using strata::View;

// [kernel]
struct Smooth {
    static constexpr Index threads = 256;
    static constexpr Index tile = 1024;

    struct Shared {
        float values[tile + 2];
    };

    STRATA_FN void operator()(auto block, Shared& shared, View<const float> in, View<float> out) const {
        const Index first = block.index() * tile;
        block.for_elements(tile + 2,
                           [&](Index i) { shared.values[i] = in.contains(first + i - 1) ? in[first + i - 1] : 0; });
        block.for_elements(tile, [&](Index i) {
            if (out.contains(first + i))
                out[first + i] = shared.values[i] + shared.values[i + 1] + shared.values[i + 2];
        });
    }
};
// [kernel]

int main() {
    const strata::Queue<Acc> queue;
    const auto in = queue.upload(std::vector<float>(5000, 1.0F));
    auto out = queue.alloc<float>(in.size());

    // [launch]
    const strata::Grid<1> grid{.blocks = strata::ceil_div(in.size(), Smooth::tile), .threads = Smooth::threads};
    queue.for_blocks(grid, Smooth{}, in, out);
    // [launch]

    std::vector<float> expected(5000, 3.0F);
    expected.front() = expected.back() = 2;
    return queue.download(out) == expected ? 0 : 1;
}
