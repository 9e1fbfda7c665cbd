// The three kernel forms on a CPU. Each function returns when the kernel has run everywhere.
#pragma once

#include <strata/backend/cpu/dispatch.hpp>
#include <strata/backend/cpu/group.hpp>
#include <strata/backend/cpu/kernel_range.hpp>
#include <strata/core/backend.hpp>
#include <strata/core/view.hpp>

#include <cstdio>

namespace strata::cpu {

/// Shared memory lives on the worker's stack. The limit is a little above any GPU's.
inline constexpr Index max_shared_bytes = Index{256} * 1024;

template <class Kernel>
void warn_if_slow(Name name) {
    if constexpr (detail::is_wrapped_lambda<Kernel>) {
        static std::atomic_flag warned;
        if (warned.test_and_set()) return;
        const Error note = detail::error(name, {"nvcc keeps a STRATA_FN lambda from being inlined on a CPU, which can "
                                                "make it 30 times slower; write this kernel as a functor"});
        std::fprintf(stderr, "%s\n", note.what());
    }
}

/// Runs tasks [first, last) of an element kernel.
template <int N>
struct ElementLoop {
    Chunks<N> chunks;

    template <bool Disjoint, class Kernel, class... Args>
    STRATA_FLATTEN STRATA_HOST_INLINE void run(Index first, Index last, const Kernel& kernel,
                                               const Args&... args) const {
        chunks.for_tasks(first, last, [&](Vec<N> start, Index end) STRATA_INLINE_LAMBDA {
            for_row(start, end,
                    [&](Vec<N> position) STRATA_INLINE_LAMBDA { kernel(detail::to_coord(position), args...); });
        });
    }
};

/// A launch that is ready to run, so that a graph prepares it only once.
template <Scheduler S, class Range, bool Steady>
struct Prepared {
    Range range;
    Index tasks;
    CostHistory* history;
    Index size;

    void operator()(const detail::Work& work) const {
        dispatch<S>(work, tasks, *history, size, Steady, TaskRange(range));
    }
};

template <Scheduler S, int N, class Kernel, class... Args>
STRATA_OUTLINED auto prepare_elements(Vec<N> extent, const Kernel& kernel, const Args&... args) {
    static CostHistory history;
    const Chunks<N> chunks(extent, detail::CheapKernel<Kernel>);
    const auto range = make_kernel_range(ElementLoop<N>{chunks}, kernel, args...);
    return Prepared<S, decltype(range), detail::CheapKernel<Kernel>>{range, chunks.tasks(), &history, extent.product()};
}

/// Calls `body(place)` for blocks [first, last), which take turns with one piece of shared memory.
template <class Entry, int N, class Body>
__attribute__((always_inline)) inline void for_places(const Grid<N>& launched, std::byte* shared, Index first,
                                                      Index last, const Body& body) {
    const Grid<N> grid = Entry::with_constants(launched);
    Index linear = first;
    for_segments(Vec<N>(grid.blocks), first, last, [&](Vec<N> start, Index end) STRATA_INLINE_LAMBDA {
        for (Index i = start[N - 1]; i < end; ++i, ++linear)
            body(detail::BlockPlace<N>{grid.blocks, grid.threads, grid.elements, detail::with_last(start, i), linear,
                                       shared});
    });
}

// A macro, because the memory must belong to the caller's frame.
#define STRATA_STACK_BYTES(count)                                                                                      \
    static_cast<std::byte*>(__builtin_alloca_with_align(static_cast<std::size_t>(count) + 1, 512))

/// Runs blocks [first, last) of a block kernel.
template <class Entry, int N>
struct BlockLoop {
    Grid<N> grid;
    Index shared_bytes;

    template <bool Disjoint, class... Args>
    STRATA_FLATTEN STRATA_HOST_INLINE void run(Index first, Index last, const Args&... args) const {
        for_places<Entry>(grid, STRATA_STACK_BYTES(shared_bytes), first, last,
                          [&](const detail::BlockPlace<N>& place)
                              STRATA_INLINE_LAMBDA { Entry::run(Group(), place, args...); });
    }
};

template <Scheduler S, class Entry, int N, class... Args>
void launch_blocks(detail::Work work, const Grid<N>& grid, Index shared_bytes, const Args&... args) {
    static CostHistory history;
    const Index blocks = Vec<N>(grid.blocks).product();
    const auto range = make_kernel_range(BlockLoop<Entry, N>{grid, shared_bytes}, args...);
    dispatch<S>(work, blocks, history, blocks, false, TaskRange(range));
}

#if STRATA_HAS_FIBERS

template <class Entry>
inline constexpr int warp_width_for = Entry::stated_warp_width != 0 ? Entry::stated_warp_width : warp_width;

template <class Entry, int N, class... Args>
STRATA_FLATTEN void run_fiber(const Grid<N>& grid, const BlockJob& job, FiberTeam& team, int thread,
                              const Args... args) {
    LazyFibers fibers{.job = {}, .team = &team, .started = true};
    for_places<Entry>(
        grid, job.shared, job.linear_block, job.linear_block + 1,
        [&](const detail::BlockPlace<N>& place) STRATA_INLINE_LAMBDA {
            Entry::run(Group(fibers, warp_width_for<Entry>), place,
                       detail::ThreadPlace<N>{unravel(static_cast<unsigned>(thread), place.threads), thread}, args...);
        });
}

/// Runs blocks [first, last) of a thread kernel, each as a plain loop over its threads. From a block's first barrier
/// on, fibers run the remaining threads and the loop skips them.
template <class Entry, int N>
struct ThreadLoop {
    Grid<N> grid;
    Index shared_bytes;

    template <bool Disjoint, class... Args>
    STRATA_FLATTEN STRATA_HOST_INLINE void run(Index first, Index last, const Args&... args) const {
        // The fibers copy `args` here, so that their pointers are based on the caller's __restrict pointers.
        const auto fiber = [grid = grid, args...](const BlockJob& job, FiberTeam& team, int thread) {
            run_fiber<Entry>(grid, job, team, thread, args...);
        };
        using RunFiber = decltype(fiber);
        LazyFibers fibers{};
        fibers.job.run_thread = [](const BlockJob& job, FiberTeam& team, int thread) {
            (*static_cast<RunFiber*>(job.launch))(job, team, thread);
        };
        fibers.job.launch = &fiber;
        fibers.job.warp_width = warp_width_for<Entry>;
        fibers.job.threads = static_cast<int>(Vec<N>(grid.threads).product());
        fibers.job.shared = STRATA_STACK_BYTES(shared_bytes);
        fibers.frame_start = static_cast<const std::byte*>(__builtin_frame_address(0)) - shared_bytes;
        for_places<Entry>(grid, fibers.job.shared, first, last,
                          [&](const detail::BlockPlace<N>& place) STRATA_INLINE_LAMBDA {
                              fibers.job.linear_block = place.linear_block;
                              fibers.started = false;
                              Group().for_threads(place, [&](detail::ThreadPlace<N> thread) STRATA_INLINE_LAMBDA {
                                  if (!fibers.started)
                                      Entry::run(Group(fibers, warp_width_for<Entry>), place, thread, args...);
                              });
                              if (fibers.started) fibers.team->finish();
                          });
        if (fibers.team != nullptr) fibers.team->release();
    }
};

#endif

template <Scheduler S, class Entry, int N, class... Args>
void launch_threads([[maybe_unused]] detail::Work work, [[maybe_unused]] const Grid<N>& grid,
                    [[maybe_unused]] Index shared_bytes, [[maybe_unused]] const Args&... args) {
#if STRATA_HAS_FIBERS
    static CostHistory history;
    const Index blocks = Vec<N>(grid.blocks).product();
    const auto range = make_kernel_range(ThreadLoop<Entry, N>{grid, shared_bytes}, args...);
    dispatch<S>(work, blocks, history, blocks * Vec<N>(grid.threads).product(), false, TaskRange(range));
#else
    static_assert(detail::never<Entry>, "strata: thread kernels on a CPU need Boost.Context, so install it and link "
                                        "with -lboost_context.");
#endif
}

#undef STRATA_STACK_BYTES

} // namespace strata::cpu
