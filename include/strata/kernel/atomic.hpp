// Atomic operations. They are lock-free and relaxed: only atomic_fence orders other accesses.
#pragma once

#include <strata/backend/native.hpp>
#include <strata/core/scope.hpp>

#include <type_traits>

namespace strata {

/// An integer of up to 64 bits, a float or a double.
template <class T>
concept AtomicValue = std::is_arithmetic_v<T> && sizeof(T) <= 8 && !std::is_same_v<T, bool> && !std::is_const_v<T>;

namespace detail {

template <class T, bool Bitwise = false>
consteval bool is_atomic_target() {
    static_assert(AtomicValue<T>, "strata: an atomic operation needs one writable integer, float or double.");
    static_assert(!AtomicValue<T> || !Bitwise || std::is_integral_v<T>, "strata: a bitwise atomic needs an integer.");
    return AtomicValue<T> && (!Bitwise || std::is_integral_v<T>);
}

template <ScopeArgument S, class T>
STRATA_INLINE T* announced(T& target, [[maybe_unused]] checked::AtomicUse use) {
    STRATA_WITH_CHECKED(checked::note_atomic(&target, sizeof target, use, scope_of<S> == Scope::block);)
    return &target;
}

template <AtomicOp Op, ScopeArgument S, class T>
STRATA_INLINE T apply_atomic(T& target, T value) {
    // The result of an exchange is often dropped.
    const auto use = Op == AtomicOp::exchange ? checked::AtomicUse::store : checked::AtomicUse::update;
    return native::atomic_apply<Op, scope_of<S>>(announced<S>(target, use), value);
}

} // namespace detail

// Each of these combines `value` into `target` and returns the old value. Integers wrap. Min and max pass over NaN,
// and put -0 below +0.
#define STRATA_ATOMIC(name, op, bitwise)                                                                               \
    template <class T, ScopeArgument S = detail::DefaultScope>                                                         \
    STRATA_INLINE T name(T& target, std::type_identity_t<T> value, S /*scope*/ = {}) {                                 \
        if constexpr (!detail::is_atomic_target<T, bitwise>()) return value;                                           \
        else return detail::apply_atomic<detail::AtomicOp::op, S>(target, value);                                      \
    }
STRATA_ATOMIC(atomic_add, add, false)
STRATA_ATOMIC(atomic_min, min, false)
STRATA_ATOMIC(atomic_max, max, false)
STRATA_ATOMIC(atomic_and, bit_and, true)
STRATA_ATOMIC(atomic_or, bit_or, true)
STRATA_ATOMIC(atomic_xor, bit_xor, true)
STRATA_ATOMIC(atomic_exchange, exchange, false)
#undef STRATA_ATOMIC

template <class T, ScopeArgument S = detail::DefaultScope>
STRATA_INLINE T atomic_sub(T& target, std::type_identity_t<T> value, S scope = {}) {
    if constexpr (std::is_integral_v<T>)
        return strata::atomic_add(target, static_cast<T>(0 - static_cast<std::uint64_t>(value)), scope);
    else return strata::atomic_add(target, -value, scope);
}

/// Stores `desired` if `target` has the bits of `expected`. Returns the old value in either case.
template <class T, ScopeArgument S = detail::DefaultScope>
STRATA_INLINE T atomic_compare_and_swap(T& target, std::type_identity_t<T> expected, std::type_identity_t<T> desired,
                                        S /*scope*/ = {}) {
    if constexpr (!detail::is_atomic_target<T>()) return expected;
    else
        return detail::native::atomic_compare_and_swap<detail::scope_of<S>>(
            detail::announced<S>(target, checked::AtomicUse::update), expected, desired);
}

/// Replaces `target` by `update(target)` and returns the old value. `update` may be called several times.
template <class T, class Update, ScopeArgument S = detail::DefaultScope>
STRATA_INLINE T atomic_update(T& target, const Update& update, S /*scope*/ = {}) {
    if constexpr (!detail::is_atomic_target<T>()) return target;
    else
        return detail::native::atomic_update<detail::scope_of<S>>(
            detail::announced<S>(target, checked::AtomicUse::update),
            [&](T old) { return static_cast<T>(update(old)); });
}

template <class T, ScopeArgument S = detail::DefaultScope>
STRATA_INLINE T atomic_load(const T& source, S /*scope*/ = {}) {
    if constexpr (!detail::is_atomic_target<T>()) return source;
    else
        return detail::native::atomic_load<detail::scope_of<S>>(detail::announced<S>(source, checked::AtomicUse::load));
}

template <class T, ScopeArgument S = detail::DefaultScope>
STRATA_INLINE void atomic_store(T& target, std::type_identity_t<T> value, S /*scope*/ = {}) {
    if constexpr (detail::is_atomic_target<T>())
        detail::native::atomic_store<detail::scope_of<S>>(detail::announced<S>(target, checked::AtomicUse::store),
                                                          value);
}

/// Within the scope, all of the caller's accesses before the fence are seen before any of those after it.
template <ScopeArgument S = detail::DefaultScope>
STRATA_INLINE void atomic_fence(S /*scope*/ = {}) {
    STRATA_WITH_CHECKED(checked::note_fence(detail::scope_of<S> == Scope::block);)
    detail::native::atomic_fence<detail::scope_of<S>>();
}

} // namespace strata
