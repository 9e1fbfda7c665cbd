// The threads of a block on a GPU: each plays itself.
#pragma once

#include <strata/backend/gpu/collective.hpp>
#include <strata/backend/gpu/shape.hpp>
#include <strata/core/grid.hpp>

#include <type_traits>

namespace strata::gpu {

/// What the contexts in kernel/ are built from; cpu::Group has the same members.
class Group {
public:
    STRATA_INLINE explicit Group(TeamState& team) : team_(&team) {}

    template <class T>
    class PerThread {
    public:
        STRATA_INLINE PerThread(Index /*threads*/, const T& value) : value_(value) {}
        STRATA_INLINE T& at(Index /*linear_thread*/) { return value_; }
        STRATA_INLINE const T& at(Index /*linear_thread*/) const { return value_; }

        /// What a Team takes.
        STRATA_INLINE T& all() { return value_; }
        STRATA_INLINE const T& all() const { return value_; }

    private:
        T value_;
    };

    /// The calling thread's place in a block of `threads`.
    template <int N>
    STRATA_DEVICE static detail::ThreadPlace<N> self(Vec<N> threads) {
        Vec<N> thread;
        thread[N - 1] = threadIdx.x;
        unsigned rest = (N > 1 ? threadIdx.y : 0) + (N > 2 ? blockDim.y * threadIdx.z : 0);
        const unsigned linear = rest * static_cast<unsigned>(threads[N - 1]) + threadIdx.x;
        const auto count = static_cast<unsigned>(threads.product());
        const auto own_x = static_cast<unsigned>(threadIdx.x);
        const auto width = static_cast<unsigned>(threads[N - 1]);
        __builtin_assume(linear < count);
        __builtin_assume(own_x < width);
        for (int d = N - 2; d > 0; --d) {
            // Exact, as both numbers are at most 1024.
            const auto quotient = static_cast<unsigned>(
                __fdividef(static_cast<float>(rest) + 0.5F, static_cast<float>(static_cast<unsigned>(threads[d]))));
            thread[d] = rest - quotient * static_cast<unsigned>(threads[d]);
            rest = quotient;
        }
        if constexpr (N > 1) thread[0] = rest;
        return {thread, linear};
    }

    STRATA_DEVICE void end_phase() const { __syncthreads(); }
    STRATA_DEVICE void sync(Index /*linear_thread*/) const { __syncthreads(); }

    STRATA_DEVICE Team threads(Index count, Index linear_thread) const { return {count, linear_thread, *team_}; }

    template <int N>
    STRATA_DEVICE Team phases(const detail::BlockPlace<N>& place) const {
        return threads(place.threads.product(), self(place.threads).linear_thread);
    }

    STRATA_INLINE int warp_width() const { return gpu::warp_width; }
    STRATA_DEVICE void sync_warp(Index /*linear_thread*/, LaneMask members) const { gpu::sync_warp(members); }
    STRATA_DEVICE LaneMask ballot(Index /*linear_thread*/, LaneMask members, bool holds) const {
        return gpu::ballot(members, holds);
    }

    template <detail::ShuffleKind Kind, class T>
    STRATA_DEVICE T shuffle(Index /*linear_thread*/, LaneMask members, const T& value, int operand, int segment) const {
        return gpu::shuffle<Kind>(members, value, operand, segment);
    }

    template <int N, class F>
    STRATA_DEVICE void for_threads(const detail::BlockPlace<N>& place, const F& body) const {
        body(self(place.threads));
    }

    template <int N, int M, class F>
    STRATA_DEVICE void for_elements(const detail::BlockPlace<N>& place, Vec<M> extent, const F& body) const {
        const Index size = detail::is_empty(extent) ? 0 : extent.product();
        const Index own = self(place.threads).linear_thread;
        // Counting from zero gives a constant trip count when the extent and the block are constants.
        for (Index first = 0; first < size; first += place.threads.product())
            if (first + own < size) body(unravel_in_kernel(first + own, extent));
    }

    /// The same in a thread kernel.
    template <int N, int M, class F>
    STRATA_DEVICE void share(const detail::BlockPlace<N>& place, Index /*linear_thread*/, Vec<M> extent,
                             const F& body) const {
        for_elements(place, extent, body);
    }

    template <int N, int M, class R, class F>
    STRATA_DEVICE auto reduce_elements(const detail::BlockPlace<N>& place, Vec<M> extent, const R& reduction,
                                       const F& value_at) const {
        auto sum = reduction.identity;
        for_elements(place, extent, [&](Vec<M> position) { sum = reduction.combine(sum, value_at(position)); });
        return phases(place).reduce(reduction, sum);
    }

    /// The phase's closing barrier keeps a later call from overwriting the result too early.
    template <class F>
    STRATA_DEVICE auto once(const F& body) const {
        using Result = std::decay_t<decltype(body())>;
        if constexpr (std::is_void_v<Result>) {
            if (linear_thread() == 0) body();
        } else {
            Result* const result = shared_scratch<Result>();
            if (linear_thread() == 0) {
                const Result value = body();
                memcpy(static_cast<void*>(result), &value, sizeof value);
            }
            __syncthreads();
            return *result;
        }
    }

    template <int N, int M, class F>
    STRATA_DEVICE void for_block_runs(const detail::BlockPlace<N>& place, Vec<M> extent, const F& body) const {
        for_thread_runs(place, self(place.threads).linear_thread, extent, body);
    }

    /// Neighbouring threads take neighbouring runs, so their accesses coalesce.
    template <int N, int M, class F>
    STRATA_DEVICE void for_thread_runs(const detail::BlockPlace<N>& place, Index thread, Vec<M> extent,
                                       const F& body) const {
        const Index stride = place.blocks.product() * place.threads.product();
        const Index own = place.linear_block * place.threads.product() + thread;
        if constexpr (M == 1) {
            // The launch has checked that the stride in elements does not overflow.
            for (Index first = own * place.elements; first < extent[0]; first += stride * place.elements)
                run(Vec<1>(first), place.elements, extent[0], body);
        } else {
            const detail::Runs<M> runs{extent, place.elements};
            for (Index at = own; at < runs.count(); at += stride) {
                const Vec<M> start = unravel_in_kernel(at, runs.shape());
                run(detail::with_last(start, start[M - 1] * runs.length), runs.length, extent[M - 1], body);
            }
        }
    }

private:
    template <int M, class F>
    STRATA_DEVICE static void run(Vec<M> start, Index length, Index end, const F& body) {
        for (Index k = 0; k < length; ++k) {
            if (k > 0 && start[M - 1] + k >= end) break;
            body(detail::with_last(start, start[M - 1] + k));
        }
    }

    TeamState* team_;
};

} // namespace strata::gpu
