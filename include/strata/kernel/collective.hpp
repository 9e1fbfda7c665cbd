// Operations that all threads of a block do together. Each is also a barrier, and needs none before the next.
//
// In a thread kernel every thread passes its value, and none may have returned; a CPU reports one that has. In a block
// kernel they stand between phases and take per-thread values. Threads count in the order of their linear indices.
#pragma once

#include <strata/core/reduction.hpp>
#include <strata/kernel/block.hpp>

#include <type_traits>

namespace strata {

namespace detail {

/// Unlike a reduction of an array, a collective keeps the type of its values.
template <class T, class Op>
STRATA_INLINE auto collective_of(const Op& op) {
    static_assert(std::is_trivially_copyable_v<T>, "strata: the values of a collective must be trivially copyable.");
    static_assert(!std::is_same_v<T, bool> || !std::is_same_v<Op, Sum>, "strata: count true values with block_count.");
    return reduction_in<T>(op);
}

template <class Acc, int N, bool InPhase>
STRATA_INLINE auto team_of(const Thread<Acc, N, InPhase>& thread) {
    static_assert(!InPhase,
                  "strata: a phase cannot hold a collective, so call it between phases with per-thread values.");
    return ContextAccess::group(thread).threads(thread.thread_count(), thread.linear_index());
}

template <class Acc, int N>
STRATA_INLINE auto team_of(const Block<Acc, N>& block) {
    return ContextAccess::group(block).phases(ContextAccess::place(block));
}

} // namespace detail

/// Gives every thread the combination of all values. `op` is Sum, Product, Min, Max, All, Any or a Reduction.
template <class Acc, int N, bool InPhase, class T, class Op = Sum>
STRATA_INLINE T block_reduce(const Thread<Acc, N, InPhase>& thread, T value, const Op& op = {}) {
    using Value = detail::ComputeType<T>;
    return detail::team_of(thread).reduce(detail::collective_of<Value>(op), static_cast<Value>(value));
}

template <class Acc, int N, class T, class Op = Sum>
STRATA_INLINE T block_reduce(const Block<Acc, N>& block, const PerThread<Acc, T>& values, const Op& op = {}) {
    return detail::team_of(block).reduce(detail::collective_of<T>(op), detail::ContextAccess::values(values));
}

/// A phase in which the threads share `extent`, and whose result is the combination of all `value_at(index)`.
template <class Acc, int N, Extent E, class Op, class F>
STRATA_INLINE auto block_transform_reduce(const Block<Acc, N>& block, E extent, const Op& op, const F& value_at) {
    using T = std::decay_t<decltype(value_at(detail::to_coord(detail::to_vec(extent))))>;
    using Value = detail::ComputeType<T>;
    return static_cast<T>(detail::ContextAccess::group(block).reduce_elements(
        detail::ContextAccess::place(block), detail::to_vec(extent), detail::collective_of<Value>(op),
        [&](auto position) STRATA_INLINE_LAMBDA { return static_cast<Value>(value_at(detail::to_coord(position))); }));
}

// A scan's operator need not be commutative. In a block kernel it replaces the values and returns their total.
#define STRATA_BLOCK_SCAN(name, inclusive)                                                                             \
    template <class Acc, int N, bool InPhase, class T, class Op = Sum>                                                 \
    STRATA_INLINE Scanned<T> name(const Thread<Acc, N, InPhase>& thread, T value, const Op& op = {}) {                 \
        Scanned<T> result{value, value};                                                                               \
        result.total = detail::team_of(thread).template scan<inclusive>(detail::collective_of<T>(op), result.prefix);  \
        return result;                                                                                                 \
    }                                                                                                                  \
    template <class Acc, int N, class T, class Op = Sum>                                                               \
    STRATA_INLINE T name(const Block<Acc, N>& block, PerThread<Acc, T>& values, const Op& op = {}) {                   \
        return detail::team_of(block).template scan<inclusive>(detail::collective_of<T>(op),                           \
                                                               detail::ContextAccess::values(values));                 \
    }

template <class T>
struct Scanned {
    /// Of the threads before the caller; an inclusive scan adds the caller.
    T prefix;
    T total;
};

STRATA_BLOCK_SCAN(block_inclusive_scan, true)
STRATA_BLOCK_SCAN(block_exclusive_scan, false)
#undef STRATA_BLOCK_SCAN

/// Gives every thread the value of the one whose linear index is `source`.
template <class Acc, int N, bool InPhase, class T>
STRATA_INLINE T block_broadcast(const Thread<Acc, N, InPhase>& thread, T value, Index source = 0) {
    static_assert(std::is_trivially_copyable_v<T>, "strata: the values of a collective must be trivially copyable.");
    return detail::team_of(thread).broadcast(value, source);
}

template <class Acc, int N, class T>
STRATA_INLINE T block_broadcast(const Block<Acc, N>& block, const PerThread<Acc, T>& values, Index source = 0) {
    return detail::team_of(block).broadcast(detail::ContextAccess::values(values), source);
}

/// A barrier that counts the threads for which `holds` is true. Threads may have returned, and then do not count.
template <class Acc, int N, bool InPhase>
STRATA_INLINE int block_count(const Thread<Acc, N, InPhase>& thread, bool holds) {
    return detail::team_of(thread).count(holds);
}

template <class Acc, int N>
STRATA_INLINE int block_count(const Block<Acc, N>& block, const PerThread<Acc, bool>& holds) {
    return detail::team_of(block).count(detail::ContextAccess::values(holds));
}

} // namespace strata
