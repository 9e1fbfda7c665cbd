// A thread kernel: one call for each thread, as in CUDA. This is the classic tree sum, with run-time shared memory.
#include <strata/strata.hpp>

#include <numeric>
#include <vector>

using Acc = strata::Default;
using strata::Index;
using strata::View;

// [kernel]
struct TreeSum {
    STRATA_FN void operator()(auto thread, View<int> partial, View<const int> values, View<int> total) const {
        const Index t = thread.index();
        partial[t] = 0;
        thread.for_grid_elements(values.size(), [&](Index i) { partial[t] += values[i]; });
        for (Index half = thread.thread_count() / 2; half > 0; half /= 2) {
            thread.sync_block();
            if (t < half) partial[t] += partial[t + half];
        }
        if (t == 0) strata::atomic_add(total[0], partial[0]);
    }
};
// [kernel]

int main() {
    std::vector<int> values(10'000);
    std::iota(values.begin(), values.end(), 1);

    const strata::Queue<Acc> queue;
    auto total = queue.upload(std::vector{0});
    // [launch]
    const strata::Grid<1> grid{.blocks = 8, .threads = 128};
    queue.for_threads(grid, TreeSum{}, strata::shared_array<int>(grid.threads), queue.upload(values), total);
    // [launch]

    return queue.download(total)[0] == 50'005'000 ? 0 : 1;
}
