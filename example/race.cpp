// A missing barrier, as the Checked back-end reports it. docs/debugging.md walks through it.
#include <strata/strata.hpp>

#include <cstdio>
#include <numeric>
#include <vector>

// [kernel]
struct SumTile {
    struct Shared {
        int sums[64];
    };
    bool fixed;

    STRATA_FN void operator()(auto thread, Shared& shared, strata::View<const int> in, strata::View<int> out) const {
        const auto t = thread.index();
        shared.sums[t] = in[t];
        thread.sync_block();
        for (int step = 32; step > 0; step /= 2) {
            if (t < step) shared.sums[t] += shared.sums[t + step];
            if (step > 16 || fixed) thread.sync_block(); // "The rest is one warp, so it needs no barrier."
        }
        if (t == 0) out[0] = shared.sums[0];
    }
};
// [kernel]

int main() {
    const strata::Queue<strata::Default> queue;
    std::vector<int> values(64);
    std::iota(values.begin(), values.end(), 0);
    const auto in = queue.upload(values);
    auto out = queue.alloc<int>(1);

    for (const bool fixed : {false, true}) {
        try {
            queue.for_threads(strata::Grid<1>{1, 64}, SumTile{fixed}, in, out);
            std::printf("%s the barrier: %d\n", fixed ? "with" : "without", queue.download(out)[0]);
        } catch (const strata::Error& error) {
            std::puts(error.what());
        }
    }
}
