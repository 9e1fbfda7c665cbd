// Atomic operations in GPU code.
#pragma once

#include <strata/backend/gpu/intrinsics.hpp>
#include <strata/core/atomic_op.hpp>
#include <strata/core/scope.hpp>

#include <cstdint>
#include <type_traits>

namespace strata::gpu {

/// The unsigned type that the hardware's atomics take for a T.
template <class T>
using AtomicWord = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;

#if defined(__HIP__)
template <Scope S>
inline constexpr int memory_scope = S == Scope::block    ? __MEMORY_SCOPE_WRKGRP
                                    : S == Scope::device ? __MEMORY_SCOPE_DEVICE
                                                         : __MEMORY_SCOPE_SYSTEM;

// By default clang assumes coarse-grained memory on the same device, and emits instructions whose updates are lost on
// pinned and managed memory.
#define STRATA_ON_ANY_MEMORY [[clang::atomic(fine_grained_memory, remote_memory)]]

template <Scope S, class W>
STRATA_DEVICE W word_compare_and_swap(W* target, W expected, W desired) {
    STRATA_ON_ANY_MEMORY {
        __scoped_atomic_compare_exchange_n(target, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                           memory_scope<S>);
    }
    return expected;
}

template <Scope S, class T>
STRATA_DEVICE T atomic_load(const T* source) {
    T value;
    __scoped_atomic_load(source, &value, __ATOMIC_RELAXED, memory_scope<S>);
    return value;
}

template <Scope S, class T>
STRATA_DEVICE void atomic_store(T* target, T value) {
    __scoped_atomic_store(target, &value, __ATOMIC_RELAXED, memory_scope<S>);
}

#define STRATA_GPU_ATOMIC(name, nvidia, amd)                                                                           \
    template <Scope S, class W>                                                                                        \
    STRATA_DEVICE W name(W* target, W value) {                                                                         \
        STRATA_ON_ANY_MEMORY { return amd(target, value, __ATOMIC_RELAXED, memory_scope<S>); }                         \
    }
#else
// PTX defines a volatile access as relaxed at system scope.
template <Scope, class T>
STRATA_DEVICE T atomic_load(const T* source) {
    return *static_cast<const volatile T*>(source);
}

template <Scope, class T>
STRATA_DEVICE void atomic_store(T* target, T value) {
    *static_cast<volatile T*>(target) = value;
}

#define STRATA_GPU_ATOMIC(name, nvidia, amd)                                                                           \
    template <Scope S, class W, class... Values>                                                                       \
    STRATA_DEVICE W name(W* target, Values... values) {                                                                \
        if constexpr (S == Scope::block) return nvidia##_block(target, values...);                                     \
        else if constexpr (S == Scope::device) return nvidia(target, values...);                                       \
        else return nvidia##_system(target, values...);                                                                \
    }
STRATA_GPU_ATOMIC(word_compare_and_swap, atomicCAS, )
#endif

STRATA_GPU_ATOMIC(word_add, atomicAdd, __scoped_atomic_fetch_add)
STRATA_GPU_ATOMIC(word_min, atomicMin, __scoped_atomic_fetch_min)
STRATA_GPU_ATOMIC(word_max, atomicMax, __scoped_atomic_fetch_max)
STRATA_GPU_ATOMIC(word_and, atomicAnd, __scoped_atomic_fetch_and)
STRATA_GPU_ATOMIC(word_or, atomicOr, __scoped_atomic_fetch_or)
STRATA_GPU_ATOMIC(word_xor, atomicXor, __scoped_atomic_fetch_xor)
STRATA_GPU_ATOMIC(word_exchange, atomicExch, __scoped_atomic_exchange_n)
#undef STRATA_GPU_ATOMIC
#undef STRATA_ON_ANY_MEMORY

template <class T>
STRATA_DEVICE AtomicWord<T> to_word(T value) {
    AtomicWord<T> word = 0;
    memcpy(&word, &value, sizeof(T));
    return word;
}

template <class T>
STRATA_DEVICE T from_word(AtomicWord<T> word) {
    T value;
    memcpy(&value, &word, sizeof(T));
    return value;
}

/// Replaces `*target` by `update(*target)` and returns the old value. It compares bits, so it ends for NaN too.
/// A narrow value is swapped as part of its aligned word; allocations are padded so that the word exists.
template <Scope S, class T, class Update>
STRATA_DEVICE T atomic_update(T* target, const Update& update) {
    using W = AtomicWord<T>;
    constexpr W mask = ~W{0} >> 8 * (sizeof(W) - sizeof(T));
    const auto byte = sizeof(T) < sizeof(W) ? reinterpret_cast<std::uintptr_t>(target) % sizeof(W) : 0;
    W* const word = reinterpret_cast<W*>(reinterpret_cast<unsigned char*>(target) - byte);
    const auto shift = static_cast<unsigned>(8 * byte);
    for (W seen = atomic_load<S>(word);;) {
        const T old = from_word<T>(seen >> shift);
        const W expected = seen;
        const W desired = (expected & ~(mask << shift)) | to_word<T>(update(old)) << shift;
        if (desired != expected) seen = word_compare_and_swap<S>(word, expected, desired);
        if (seen == expected) return old;
    }
}

template <Scope S, class T>
STRATA_DEVICE T atomic_compare_and_swap(T* target, T expected, T desired) {
    if constexpr (sizeof(T) < 4)
        return atomic_update<S>(target, [=](T old) { return old == expected ? desired : old; });
    else
        return from_word<T>(
            word_compare_and_swap<S>(reinterpret_cast<AtomicWord<T>*>(target), to_word(expected), to_word(desired)));
}

template <detail::AtomicOp Op, Scope S, class T>
STRATA_DEVICE T atomic_apply(T* target, T value) {
    using detail::AtomicOp;
    constexpr bool compares = Op == AtomicOp::min || Op == AtomicOp::max;
    if constexpr (sizeof(T) < 4 || (compares && std::is_floating_point_v<T>)) {
        return atomic_update<S>(target, [value](T old) { return detail::updated<Op>(old, value); });
    } else if constexpr (Op == AtomicOp::add && std::is_floating_point_v<T>) {
        return word_add<S>(target, value);
    } else {
        using W = std::conditional_t<compares && std::is_signed_v<T>, std::make_signed_t<AtomicWord<T>>, AtomicWord<T>>;
        W* const word = reinterpret_cast<W*>(target);
        const auto bits = static_cast<W>(to_word(value));
        if constexpr (Op == AtomicOp::add) return from_word<T>(word_add<S>(word, bits));
        else if constexpr (Op == AtomicOp::min) return static_cast<T>(word_min<S>(word, bits));
        else if constexpr (Op == AtomicOp::max) return static_cast<T>(word_max<S>(word, bits));
        else if constexpr (Op == AtomicOp::bit_and) return from_word<T>(word_and<S>(word, bits));
        else if constexpr (Op == AtomicOp::bit_or) return from_word<T>(word_or<S>(word, bits));
        else if constexpr (Op == AtomicOp::bit_xor) return from_word<T>(word_xor<S>(word, bits));
        else return from_word<T>(word_exchange<S>(word, bits));
    }
}

template <Scope S>
STRATA_DEVICE void atomic_fence() {
    if constexpr (S == Scope::block) __threadfence_block();
    else if constexpr (S == Scope::device) __threadfence();
    else __threadfence_system();
}

} // namespace strata::gpu
