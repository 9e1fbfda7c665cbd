// Block reductions and scans, one after another in a loop, beside CUB's where there is CUB.
#pragma once

#include "harness.hpp"

#if defined(STRATA_ENABLE_CUDA)
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#endif

namespace bench {

inline constexpr int collective_rounds = 64;

/// Each round's input depends on the round and the thread, and its result is added up: by the first thread alone for
/// a reduction, since CUB gives it to no other.
template <int Threads, bool Scan>
struct Collectives {
    static constexpr Index threads = Threads;

    template <class T>
    STRATA_FN void operator()(auto block, View<const T> in, View<T> out) const {
        const Index first = block.index() * Threads;
        auto own = block.per_thread(T{0});
        auto sums = block.per_thread(T{0});
        auto values = block.per_thread(T{0});
        block.for_threads([&](auto thread) { own[thread] = in[first + thread.index()]; }, strata::no_barrier);
        for (int round = 0; round < collective_rounds; ++round) {
            block.for_threads([&](auto thread) { values[thread] = own[thread] += 1; }, strata::no_barrier);
            if constexpr (Scan) {
                strata::block_exclusive_scan(block, values);
                block.for_threads([&](auto thread) { sums[thread] += values[thread]; }, strata::no_barrier);
            } else {
                const T total = strata::block_reduce(block, values);
                block.for_threads(
                    [&](auto thread) {
                        if (thread.index() == 0) sums[thread] += total;
                    },
                    strata::no_barrier);
            }
        }
        block.for_threads([&](auto thread) { out[first + thread.index()] = sums[thread]; }, strata::no_barrier);
    }
};

#if defined(STRATA_ENABLE_CUDA)
/// The same with one of CUB's collectives. It takes turns with two pieces of scratch, which spares CUB a barrier.
template <int Threads, bool Scan, class Collective>
struct CubCollectives {
    static constexpr Index threads = Threads;

    template <class T>
    STRATA_FN void operator()(auto thread, View<const T> in, View<T> out) const {
#if defined(__CUDA_ARCH__)
        __shared__ typename Collective::TempStorage scratch[2];
        T own = in[thread.global_index()];
        T sum = 0;
        for (int round = 0; round < collective_rounds; ++round) {
            T result;
            if constexpr (Scan) Collective(scratch[round % 2]).ExclusiveSum(own += 1, result);
            else result = Collective(scratch[round % 2]).Sum(own += 1);
            if (Scan || thread.index() == 0) sum += result;
        }
        out[thread.global_index()] = sum;
#endif
    }
};
#endif

template <class T, int Threads, bool Scan>
void collective(Harness& harness, Index wanted) {
    const Index size = wanted / Threads * Threads;
    const auto& queue = harness.queue;
    const Grid<1> grid{size / Threads, Threads};
    const auto in = harness.random<T>(size, {18, 0, 8});
    auto out = queue.alloc<T>(size);
    const auto given = queue.download(in);
    const auto is_right = [&](Index i, T value) {
        if (i % Threads > 0 && i % 37 != 0) return true;
        const Index count = Scan ? i % Threads : i % Threads == 0 ? Threads : 0;
        const auto first = given.begin() + i / Threads * Threads;
        const double sum =
            std::accumulate(first, first + count, 0.0) + static_cast<double>(count) * (collective_rounds + 1) / 2;
        return near(value, collective_rounds * sum, 1e-3 * sum);
    };
    const Check check = harness.each_of(out, is_right);
    harness.measure("blocks", check, [&] { queue.for_blocks(grid, Collectives<Threads, Scan>{}, in, out); });
#if defined(STRATA_ENABLE_CUDA)
    using Shuffling =
        std::conditional_t<Scan, cub::BlockScan<T, Threads, cub::BLOCK_SCAN_WARP_SCANS>, cub::BlockReduce<T, Threads>>;
    using Raking = std::conditional_t<Scan, cub::BlockScan<T, Threads>,
                                      cub::BlockReduce<T, Threads, cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>>;
    harness.measure("CUB, by warps", check,
                    [&] { queue.for_threads(grid, CubCollectives<Threads, Scan, Shuffling>{}, in, out); });
    harness.measure("CUB, raking", check,
                    [&] { queue.for_threads(grid, CubCollectives<Threads, Scan, Raking>{}, in, out); });
#endif
}

} // namespace bench
