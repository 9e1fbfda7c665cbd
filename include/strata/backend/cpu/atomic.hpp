// Atomic operations on a CPU.
#pragma once

#include <strata/core/atomic_op.hpp>
#include <strata/core/scope.hpp>

#include <type_traits>

namespace strata::cpu {

template <Scope, class T>
__attribute__((always_inline)) inline T atomic_load(const T* source) {
    T value;
    __atomic_load(source, &value, __ATOMIC_RELAXED);
    return value;
}

template <Scope, class T>
__attribute__((always_inline)) inline void atomic_store(T* target, T value) {
    __atomic_store(target, &value, __ATOMIC_RELAXED);
}

/// Replaces `*target` by `update(*target)` and returns the old value.
template <Scope S, class T, class Update>
__attribute__((always_inline)) inline T atomic_update(T* target, const Update& update) {
    T old = atomic_load<S>(target);
    T desired = update(old);
    // One worker runs a whole block, so block scope needs no lock. It does need accesses that the vectoriser leaves
    // alone: a plain `+=` in a SIMD loop loses updates when two lanes meet.
    if constexpr (S == Scope::block) {
        atomic_store<S>(target, desired);
    } else {
        while (!detail::same_bits(old, desired) &&
               !__atomic_compare_exchange(target, &old, &desired, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            desired = update(old);
    }
    return old;
}

template <Scope S, class T>
__attribute__((always_inline)) inline T atomic_compare_and_swap(T* target, T expected, T desired) {
    return atomic_update<S>(target, [=](T old) { return detail::same_bits(old, expected) ? desired : old; });
}

template <detail::AtomicOp Op, Scope S, class T>
__attribute__((always_inline)) inline T atomic_apply(T* target, T value) {
    using detail::AtomicOp;
    constexpr bool locked = std::is_integral_v<T> && S != Scope::block;
    if constexpr (locked && Op == AtomicOp::add) return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
    else if constexpr (locked && Op == AtomicOp::exchange) return __atomic_exchange_n(target, value, __ATOMIC_RELAXED);
    else return atomic_update<S>(target, [value](T old) { return detail::updated<Op>(old, value); });
}

template <Scope S>
__attribute__((always_inline)) inline void atomic_fence() {
    if constexpr (S == Scope::block) __atomic_signal_fence(__ATOMIC_SEQ_CST);
    else __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

} // namespace strata::cpu
