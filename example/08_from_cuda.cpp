// A CUDA kernel ported line by line: one block takes the softmax of one row. docs/from-cuda.md shows the original.
#include <strata/strata.hpp>

#include <cmath>
#include <vector>

using Acc = strata::Default;
using strata::Index;
using strata::View;

// [kernel]
struct Softmax {
    static constexpr Index threads = 256;
    struct Shared {
        float sums[threads / 32];
    };

    STRATA_FN void operator()(auto thread, Shared& shared, View<float, 2> rows) const {
        const View<float> row = rows.slice(thread.block_index());
        const auto warp = thread.warp();
        float sum = 0;
        for (Index i = thread.index(); i < row.size(); i += threads) sum += row[i] = strata::exp(row[i]);
        for (int step = warp.width() / 2; step > 0; step /= 2) sum += warp.shuffle_down(sum, step);
        if (warp.lane() == 0) shared.sums[warp.index()] = sum;
        thread.sync_block();
        float total = 0;
        for (int w = 0; w < threads / warp.width(); ++w) total += shared.sums[w];
        for (Index i = thread.index(); i < row.size(); i += threads) row[i] /= total;
    }
};
// [kernel]

int main() {
    constexpr Index rows = 5;
    constexpr Index columns = 1000;
    std::vector<float> values;
    values.reserve(rows * columns);
    for (Index i = 0; i < rows * columns; ++i) values.push_back(std::log(static_cast<float>(i % columns + 1)));

    // [launch]
    const strata::Queue<Acc> queue;
    auto matrix = queue.upload(values, strata::Vec{rows, columns});
    queue.for_threads(strata::Grid<1>{rows, Softmax::threads}, Softmax{}, matrix);
    values = queue.download(matrix);
    // [launch]

    Index i = 0;
    for (const float value : values)
        if (std::abs(value * 500'500 / static_cast<float>(i++ % columns + 1) - 1) > 1e-5F) return 1;
}
