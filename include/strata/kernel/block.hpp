// What a block kernel receives.
#pragma once

#include <strata/kernel/thread.hpp>

#include <type_traits>

namespace strata {

/// How a phase ends. Without its barrier, the next phase must not touch what this one wrote.
enum class PhaseEnd : unsigned char { barrier, no_barrier };
inline constexpr PhaseEnd no_barrier = PhaseEnd::no_barrier;

/// A value for each thread of a block that lasts from one for_threads phase to the next: a register on a GPU, an array
/// on a CPU.
template <class Acc, class T>
class PerThread {
    static_assert(std::is_trivially_copyable_v<T>, "strata: a per-thread value must be trivially copyable.");

public:
    STRATA_INLINE PerThread(Index threads, const T& value) : values_(threads, value) {}

    template <int N>
    STRATA_INLINE T& operator[](const Thread<Acc, N, true>& thread) {
        return values_.at(thread.linear_index());
    }

    template <int N>
    STRATA_INLINE const T& operator[](const Thread<Acc, N, true>& thread) const {
        return values_.at(thread.linear_index());
    }

private:
    friend detail::ContextAccess;

    typename Acc::Group::template PerThread<T> values_;
};

/// One block, whose work is a sequence of phases. Code between phases runs once on a CPU and in every thread on a GPU,
/// so it must be uniform, have no side effects, and read what a phase wrote only through `once`.
template <class Acc, int N = 1>
class Block : public detail::GridContext<Acc, N> {
public:
    STRATA_INLINE Block(typename Acc::Group group, const detail::BlockPlace<N>& place)
        : detail::GridContext<Acc, N>(group, place) {}

    STRATA_INLINE Coord<N> index() const { return this->block_index(); }

    /// A phase in which the block's threads share `extent`: `body(index)` runs once for each index.
    template <Extent E, class F>
    STRATA_INLINE void for_elements(E extent, const F& body, PhaseEnd end = PhaseEnd::barrier) const {
        this->group_.for_elements(this->place_, detail::to_vec(extent), detail::WithCoord<F>{body});
        finish(end);
    }

    /// A phase in which `body(thread)` runs once for each thread.
    template <class F>
    STRATA_INLINE void for_threads(const F& body, PhaseEnd end = PhaseEnd::barrier) const {
        this->group_.for_threads(this->place_, [&](detail::ThreadPlace<N> own) STRATA_INLINE_LAMBDA {
            body(Thread<Acc, N, true>(this->group_, this->place_, own));
        });
        finish(end);
    }

    /// A phase in which `body()` runs once. Every thread gets its result.
    template <class F>
    STRATA_INLINE auto once(const F& body, PhaseEnd end = PhaseEnd::barrier) const {
        using Result = std::decay_t<decltype(body())>;
        if constexpr (std::is_void_v<Result>) {
            this->group_.once(body);
            finish(end);
        } else {
            static_assert(std::is_trivially_copyable_v<Result>,
                          "strata: the result of once must be trivially copyable.");
            const Result result = this->group_.once(body);
            finish(PhaseEnd::barrier);
            return result;
        }
    }

    /// This block's part of an extent that the whole grid shares; see Thread::for_grid_elements. There is no barrier.
    template <Extent E, class F>
    STRATA_INLINE void for_grid_elements(E extent, const F& body) const {
        this->group_.for_block_runs(this->place_, detail::to_vec(extent), detail::WithCoord<F>{body});
    }

    template <class T>
    STRATA_INLINE PerThread<Acc, T> per_thread(T value) const {
        return {this->thread_count(), value};
    }

    /// A barrier alone, as after for_grid_elements.
    STRATA_INLINE void sync_block() const { this->group_.end_phase(); }

private:
    STRATA_INLINE void finish(PhaseEnd end) const {
        if (end == PhaseEnd::barrier) sync_block();
    }
};

} // namespace strata
