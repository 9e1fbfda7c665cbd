#include "timings.hpp"

#include <strata/host/variant.hpp>
#include <strata/strata.hpp>

#include <algorithm>
#include <chrono>

namespace slowdown {
namespace {

using strata::Grid;
using strata::Index;
using strata::Vec;
using In = strata::View<const float, 2>;
using Out = strata::View<float, 2>;

struct Triad {
    void operator()(Vec<2> p, In a, In b, Out c) const { c[p] = a[p] + 3 * b[p]; }
};

struct Stencil {
    void operator()(Vec<2> p, In a, Out c) const {
        c[p] = 0.2F * (a[p + 1] + a[p + Vec{0, 1}] + a[p + Vec{2, 1}] + a[p + Vec{1, 0}] + a[p + Vec{1, 2}]);
    }
};

struct Dot {
    float operator()(Vec<2> p, In a, In b) const { return a[p] * b[p]; }
};

struct Transpose {
    struct Shared {
        float tile[32][33];
    };
    void operator()(auto block, Shared& shared, In a, Out c) const {
        const Vec<2> corner = block.index() * 32;
        const Vec<2> turned{corner[1], corner[0]};
        block.for_elements(Vec{32, 32}, [&](Vec<2> p) {
            if (a.contains(corner + p)) shared.tile[p[0]][p[1]] = a[corner + p];
        });
        block.for_elements(Vec{32, 32}, [&](Vec<2> p) {
            if (c.contains(turned + p)) c[turned + p] = shared.tile[p[1]][p[0]];
        });
    }
};

struct RowSums {
    struct Shared {
        float sums[128];
    };
    void operator()(auto thread, Shared& shared, In a, Out c) const {
        const Index t = thread.index();
        float sum = 0;
        for (Index k = t; k < a.extent(1); k += 128) sum += a(thread.block_index(), k);
        shared.sums[t] = sum;
        for (Index step = 64; step > 0; step /= 2) {
            thread.sync_block();
            if (t < step) shared.sums[t] += shared.sums[t + step];
        }
        if (t == 0) c(thread.block_index(), 0) = shared.sums[0];
    }
};

std::vector<Timing> time_kernels(long side) {
    const strata::Queue<strata::Default> queue;
    const Vec<2> extent{side, side};
    const auto a = queue.upload(std::vector<float>(static_cast<std::size_t>(side * side), 1), extent);
    const auto b = queue.upload(queue.download(a), extent);
    auto c = queue.alloc<float>(extent);
    std::vector<Timing> timings;
    const auto time = [&](const char* kernel, const auto& launch) {
        timings.push_back({kernel, 1e9});
        for (int round = 0; round < 5; ++round) {
            const auto start = std::chrono::steady_clock::now();
            launch();
            queue.wait();
            const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
            timings.back().seconds = std::min(timings.back().seconds, taken.count());
        }
    };
    time("triad", [&] { queue.for_elements(extent, Triad{}, a, b, c); });
    time("stencil", [&] { queue.for_elements(extent - 2, Stencil{}, a, c); });
    time("dot", [&] { static_cast<void>(strata::transform_reduce(queue, extent, strata::Sum{}, Dot{}, a, b)); });
    time("transpose", [&] { queue.for_blocks(Grid<2>{strata::ceil_div(extent, 32), {8, 32}}, Transpose{}, a, c); });
    time("row sums", [&] { queue.for_threads(Grid<1>{side, 128}, RowSums{}, a, c); });
    return timings;
}

} // namespace
} // namespace slowdown

STRATA_VARIANT(slowdown::time_kernels)
