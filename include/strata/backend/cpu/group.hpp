// The threads of a block on a CPU: one worker plays them all.
#pragma once

#include <strata/backend/cpu/collective.hpp>
#include <strata/backend/cpu/lane_sums.hpp>
#include <strata/backend/cpu/loops.hpp>

#include <new>

namespace strata::cpu {

/// Starts fibers at a block's first barrier. Its address reaches no out-of-line function, so for a kernel without
/// barriers the compiler sees that `started` stays false, and vectorises the loop over threads.
struct LazyFibers {
    BlockJob job;
    FiberTeam* team = nullptr;
    bool started = false;
    /// Where the kernel's part of the worker's stack begins.
    const std::byte* frame_start = nullptr;
};

/// What the contexts in kernel/ are built from; gpu::Group has the same members.
class Group {
public:
    /// In a block kernel, which needs no fibers.
    Group() = default;
    STRATA_INLINE Group(LazyFibers& fibers, int warp_width) : fibers_(&fibers), warp_width_(warp_width) {}

    /// One value for each thread of the block.
    template <class T>
    class PerThread {
    public:
        STRATA_INLINE PerThread(Index threads, const T& value) {
            for (Index t = 0; t < threads; ++t) new (values_.at + t) T(value);
        }
        STRATA_INLINE T& at(Index linear_thread) { return values_.at[linear_thread]; }
        STRATA_INLINE const T& at(Index linear_thread) const { return values_.at[linear_thread]; }

        /// What a PhaseTeam takes.
        STRATA_INLINE T* all() { return values_.at; }
        STRATA_INLINE const T* all() const { return values_.at; }

    private:
        Slots<T, max_threads_per_block> values_;
    };

    /// Ends a phase of a block kernel.
    STRATA_INLINE void end_phase() const {}

    template <int N>
    STRATA_INLINE PhaseTeam phases(const detail::BlockPlace<N>& place) const {
        return PhaseTeam(place.threads.product());
    }

    STRATA_INLINE int warp_width() const { return warp_width_; }

    // What only thread kernels call.
#if STRATA_HAS_FIBERS && !STRATA_DEVICE_PASS
    STRATA_INLINE void sync(Index linear_thread) const { team(linear_thread).sync_block(); }
    STRATA_INLINE ThreadTeam threads(Index count, Index linear_thread) const { return {team(linear_thread), count}; }
    STRATA_INLINE void sync_warp(Index linear_thread, LaneMask members) const { ballot(linear_thread, members, false); }

    STRATA_INLINE LaneMask ballot(Index linear_thread, LaneMask members, bool holds) const {
        WarpRequest request{.members = members, .holds = holds};
        team(linear_thread).meet_warp(request);
        return request.ballot;
    }

    template <detail::ShuffleKind Kind, class T>
    STRATA_INLINE T shuffle(Index linear_thread, LaneMask members, const T& value, int operand, int segment) const {
        T result = value;
        const int source =
            detail::source_lane<Kind>(static_cast<int>(linear_thread) & (warp_width_ - 1), operand, segment);
        WarpRequest request{
            .members = members, .source = source, .bytes = sizeof(T), .value = &value, .result = &result};
        team(linear_thread).meet_warp(request);
        return result;
    }
#else
    // A GPU compiler's device pass sees these calls, but nothing runs them.
    STRATA_INLINE void sync(Index /*linear_thread*/) const {}
    STRATA_INLINE NoTeam threads(Index /*count*/, Index /*linear_thread*/) const { return {}; }
    STRATA_INLINE void sync_warp(Index /*linear_thread*/, LaneMask /*members*/) const {}
    STRATA_INLINE LaneMask ballot(Index /*linear_thread*/, LaneMask /*members*/, bool /*holds*/) const { return 0; }

    template <detail::ShuffleKind, class T>
    STRATA_INLINE T shuffle(Index /*linear_thread*/, LaneMask /*members*/, const T& value, int /*operand*/,
                            int /*segment*/) const {
        return value;
    }
#endif

    template <int N, class F>
    STRATA_INLINE void for_threads(const detail::BlockPlace<N>& place, const F& body) const {
        const Vec<N> threads = place.threads;
        for_elements(place, threads, [&](Vec<N> thread) STRATA_INLINE_LAMBDA {
            body(detail::ThreadPlace<N>{thread, ravel(thread, threads)});
        });
    }

    template <int N, int M, class F>
    STRATA_INLINE void for_elements(const detail::BlockPlace<N>& /*place*/, Vec<M> extent, const F& body) const {
        for_rows(extent, [&](Vec<M> start) STRATA_INLINE_LAMBDA { for_row(start, extent[M - 1], body); });
    }

    /// The same in a thread kernel. One thread takes it all, and so gets a SIMD loop.
    template <int N, int M, class F>
    STRATA_INLINE void share(const detail::BlockPlace<N>& place, Index linear_thread, Vec<M> extent,
                             const F& body) const {
        if (linear_thread == 0) for_elements(place, extent, body);
    }

    template <int N, int M, class R, class F>
    STRATA_INLINE auto reduce_elements(const detail::BlockPlace<N>& /*place*/, Vec<M> extent, const R& reduction,
                                       const F& value_at) const {
        LaneSums<R> sums(reduction);
        for_rows(extent, [&](Vec<M> start) STRATA_INLINE_LAMBDA { sums.add_row(start, extent[M - 1], value_at); });
        return sums.total();
    }

    template <class F>
    STRATA_INLINE auto once(const F& body) const {
        return body();
    }

    /// One block's part of a range that the grid shares.
    template <int N, int M, class F>
    STRATA_INLINE void for_block_runs(const detail::BlockPlace<N>& place, Vec<M> extent, const F& body) const {
        for_runs(place, extent, place.linear_block * place.threads.product(), place.threads.product(), body);
    }

    /// One thread's part of a range that the grid shares.
    template <int N, int M, class F>
    STRATA_INLINE void for_thread_runs(const detail::BlockPlace<N>& place, Index linear_thread, Vec<M> extent,
                                       const F& body) const {
        for_runs(place, extent, place.linear_block * place.threads.product() + linear_thread, 1, body);
    }

private:
#if STRATA_HAS_FIBERS
    __attribute__((always_inline)) FiberTeam& team(Index linear_thread) const {
        if (!fibers_->started) {
            if (fibers_->team == nullptr)
                fibers_->team = &FiberTeam::acquire(fibers_->job.threads, fibers_->frame_start);
            fibers_->team->begin(fibers_->job, static_cast<int>(linear_thread));
            fibers_->started = true;
        }
        return *fibers_->team;
    }
#endif

    /// A thread's runs follow one another. Striding through memory as a GPU does would waste most of each cache line.
    template <int N, int M, class F>
    STRATA_INLINE static void for_runs(const detail::BlockPlace<N>& place, Vec<M> extent, Index first_thread,
                                       Index threads, const F& body) {
        const detail::Runs<M> runs{extent, place.elements};
        const Index count = runs.count();
        const Index all_threads = place.blocks.product() * place.threads.product();
        const Index each = count <= all_threads ? 1 : ceil_div(count, all_threads);
        const Index first = detail::lesser(count, first_thread * each);
        const Index last = detail::lesser(count, (first_thread + threads) * each);
        for_segments(runs.shape(), first, last, [&](Vec<M> start, Index end) STRATA_INLINE_LAMBDA {
            for_row(detail::with_last(start, start[M - 1] * runs.length),
                    detail::lesser(end * runs.length, extent[M - 1]), body);
        });
    }

    [[maybe_unused]] LazyFibers* fibers_ = nullptr;
    int warp_width_ = cpu::warp_width;
};

} // namespace strata::cpu
