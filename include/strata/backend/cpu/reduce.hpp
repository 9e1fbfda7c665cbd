// Reductions on a CPU: SIMD lanes within a leaf, and a binary tree over the leaves.
#pragma once

#include <strata/backend/cpu/dispatch.hpp>
#include <strata/backend/cpu/kernel_range.hpp>
#include <strata/backend/cpu/lane_sums.hpp>
#include <strata/core/backend.hpp>

#include <new>

namespace strata::cpu {

/// Combines the subtrees of a binary tree, given from left to right, as a binary counter carries.
template <class R>
class TreeSum {
    using T = typename R::Value;

public:
    explicit TreeSum(const R& reduction) : reduction_(reduction) {}

    /// `leaves` is a power of two that divides the number so far. The last subtree may have fewer than it states.
    void add(T value, Index leaves) {
        for (Index carry = leaves; (leaves_ & carry) != 0; carry *= 2)
            value = reduction_.combine(pending_.at[--depth_], value);
        new (pending_.at + depth_++) T(value);
        leaves_ += leaves;
    }

    T total() {
        if (depth_ == 0) return reduction_.identity;
        T value = pending_.at[--depth_];
        while (depth_ > 0) value = reduction_.combine(pending_.at[--depth_], value);
        return value;
    }

private:
    const R& reduction_;
    Index leaves_ = 0;
    int depth_ = 0;
    Slots<T, 56> pending_;
};

/// The shape of the tree depends on the extent alone, so the result has the same bits for any number of threads.
template <int N, class R>
class ReductionTree {
    using T = typename R::Value;

public:
    /// `is_cheap` says that an index costs too little for a small extent to be worth sharing.
    ReductionTree(Vec<N> extent, const R& reduction, bool is_cheap)
        : extent_(extent), size_(extent.product()), reduction_(reduction) {
        const Index step = N == 1 ? lanes : detail::lesser(lanes, extent[N - 1]);
        const Index length =
            detail::lesser(most_steps * step, detail::greater(least_steps * step, size_ / wanted_leaves));
        leaf_shift_ = detail::floor_log2(is_cheap ? length : detail::lesser(length, detail::greater(1, size_ / 8)));
        leaves_ = ((size_ - 1) >> leaf_shift_) + 1;
        while (tasks() > most_tasks) ++task_shift_;
    }

    /// Returns the reduction of `kernel(index, args...)` over the extent.
    template <Scheduler S, class Kernel, class... Args>
    STRATA_OUTLINED T evaluate(detail::Work work, const Kernel& kernel, const Args&... args) const {
        static CostHistory history;
        Slots<Subtree, most_tasks> subtrees;
        const auto range = make_kernel_range(SubtreeLoop{*this, subtrees.at}, kernel, args...);
        dispatch<S>(work, tasks(), history, size_, detail::CheapKernel<Kernel>, TaskRange(range));
        // Each entry leads to the next, and may lie in another core's cache.
        if (subtrees.at[0].tasks < tasks())
            for (Index at = 0; at < tasks(); at += ceil_div(line_bytes, sizeof(Subtree)))
                __builtin_prefetch(subtrees.at + at);
        TreeSum<R> sum(reduction_);
        for (Index at = 0; at < tasks(); at = subtrees.at[at].next)
            sum.add(subtrees.at[at].value, subtrees.at[at].tasks);
        return sum.total();
    }

private:
    static constexpr Index lanes = LaneSums<R>::count;
    /// Of a leaf. Adding up the lanes of a struct takes longer.
    static constexpr Index least_steps = std::is_arithmetic_v<T> ? 8 : 32;
    static constexpr Index most_steps = 64;
    /// With so many, a thread gets nearly the same indices as in an element kernel, and finds them in its cache.
    static constexpr Index wanted_leaves = 128;
    static constexpr Index most_tasks = sizeof(T) <= 56 ? 512 : 64;

    /// The result of some tasks. Those of one range lie side by side, from the index of its first task on.
    struct Subtree {
        T value;
        int tasks;
        int next;
    };

    /// Evaluates tasks [first, last) into `subtrees`.
    struct SubtreeLoop {
        ReductionTree tree;
        Subtree* subtrees;

        template <bool Disjoint, class Kernel, class... Args>
        STRATA_FLATTEN STRATA_HOST_INLINE void run(Index first, Index last, const Kernel& kernel,
                                                   const Args&... args) const {
            tree.evaluate_tasks(subtrees, first, last, [&](Vec<N> position) STRATA_INLINE_LAMBDA {
                return kernel(detail::to_coord(position), args...);
            });
        }
    };

    Index tasks() const { return ((leaves_ - 1) >> task_shift_) + 1; }

    /// Covers the range with the largest whole subtrees, so that the caller has few results to collect.
    template <class Input>
    STRATA_HOST_INLINE void evaluate_tasks(Subtree* subtrees, Index first, Index last, const Input& input) const {
        for (Index count = 0, entry = first; first < last; first += count, ++entry) {
            count = first == 0 ? most_tasks : first & -first;
            if (last < tasks()) count = detail::lesser(count, detail::floor_power_of_two(last - first));
            const Index end = detail::lesser(leaves_, (first + count) << task_shift_);
            TreeSum<R> sum(reduction_);
            for (Index at = first << task_shift_; at < end; ++at)
                sum.add(leaf(input, at << leaf_shift_, detail::lesser(size_, (at + 1) << leaf_shift_)), 1);
            const Index next = first + count < last ? entry + 1 : last;
            new (subtrees + entry) Subtree{sum.total(), static_cast<int>(count), static_cast<int>(next)};
        }
    }

    template <class Input>
    STRATA_HOST_INLINE T leaf(const Input& input, Index first, Index last) const {
        if (last - first < lanes / 4) {
            T sum = reduction_.identity;
            for (Index i = first; i < last; ++i) {
                sum = reduction_.combine(sum, static_cast<T>(input(unravel(i, extent_))));
                asm("" : "+r"(i)); // Vectorising so few would only cost compile time.
            }
            return sum;
        }
        T steps = reduction_.identity;
        if constexpr (N == 1) {
            if (last - first >= lanes) steps = whole_steps(input, first, last);
            if (first == last) [[likely]]
                return steps;
        }
        LaneSums<R> sums(reduction_);
        if constexpr (N == 1) sums.add(Vec<1>(first), last - first, input);
        else
            for_segments(extent_, first, last,
                         [&](Vec<N> start, Index end) STRATA_INLINE_LAMBDA { sums.add_row(start, end, input); });
        return reduction_.combine(steps, sums.total());
    }

    /// There is at least one, and `first` moves past them. Without the rest of a leaf, their sums stay in registers.
    template <class Input>
    STRATA_HOST_INLINE T whole_steps(const Input& input, Index& first, Index last) const {
        LaneSums<R> sums(reduction_);
        do {
            sums.add(Vec<1>(first), lanes, input);
            first += lanes;
        } while (last - first >= lanes);
        return sums.total();
    }

    Vec<N> extent_;
    Index size_;
    R reduction_;
    int leaf_shift_ = 0;
    int task_shift_ = 0;
    Index leaves_ = 0;
};

/// The extent is not empty.
template <Scheduler S, int N, class R, class Kernel, class... Args>
typename R::Value reduce(detail::Work work, Vec<N> extent, const R& reduction, const Kernel& kernel,
                         const Args&... args) {
    return ReductionTree<N, R>(extent, reduction, detail::CheapKernel<Kernel>)
        .template evaluate<S>(work, kernel, args...);
}

} // namespace strata::cpu
