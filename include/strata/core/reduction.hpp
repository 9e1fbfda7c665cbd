// The operators that reductions combine values with.
#pragma once

#include <strata/core/config.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

namespace strata {

/// An associative and commutative operator with its identity. Values are converted to T and combined as T,
/// unless that would narrow them: an identity written as `0` takes the type of the values.
template <class Op, class T>
struct Reduction {
    using Value = T;

    Op combine;
    T identity;
};

template <class Op, class T>
Reduction(Op, T) -> Reduction<Op, T>;

namespace detail {

/// Half and BFloat16.
template <class T>
concept NarrowFloatingPoint = requires { typename T::is_narrow_float; };

template <class T>
concept FloatingPoint = std::is_floating_point_v<T> || NarrowFloatingPoint<T>;

/// The type in which arithmetic on T is done.
template <class T>
using ComputeType = std::conditional_t<NarrowFloatingPoint<T>, float, T>;

/// Integers are summed in 64 bits, so that a sum of bytes or a count of bools does not wrap, and 16-bit floats in
/// float.
template <class T>
using Widened = std::conditional_t<
    std::is_integral_v<T> && sizeof(T) < 8,
    std::conditional_t<std::is_unsigned_v<T> && !std::is_same_v<T, bool>, std::uint64_t, std::int64_t>, ComputeType<T>>;

/// Converting a number of type From to To would drop its fraction or its upper bits.
template <class From, class To>
concept IsNarrowedTo =
    std::is_arithmetic_v<From> && std::is_arithmetic_v<To> && !std::is_same_v<To, bool> &&
    (std::is_floating_point_v<From> == std::is_floating_point_v<To> ? sizeof(From) > sizeof(To)
                                                                    : std::is_floating_point_v<From>);

} // namespace detail

struct Sum {
    template <class T>
    STRATA_INLINE static constexpr detail::Widened<T> identity() {
        return detail::Widened<T>{};
    }
    template <class T>
    STRATA_INLINE constexpr T operator()(const T& a, const T& b) const {
        return static_cast<T>(a + b);
    }
};

struct Product {
    template <class T>
    STRATA_INLINE static constexpr detail::Widened<T> identity() {
        return detail::Widened<T>(1);
    }
    template <class T>
    STRATA_INLINE constexpr T operator()(const T& a, const T& b) const {
        return static_cast<T>(a * b);
    }
};

/// Reductions with Min and Max pass over NaN, as std::fmin and std::fmax do.
struct Min {
    template <class T>
        requires std::numeric_limits<detail::ComputeType<T>>::is_specialized
    STRATA_INLINE static constexpr T identity() {
        using Limits = std::numeric_limits<detail::ComputeType<T>>;
        return Limits::has_infinity ? Limits::infinity() : Limits::max();
    }
    template <class T>
    STRATA_INLINE constexpr T operator()(T a, T b) const {
        return b < a ? b : a;
    }
};

struct Max {
    template <class T>
        requires std::numeric_limits<detail::ComputeType<T>>::is_specialized
    STRATA_INLINE static constexpr T identity() {
        using Limits = std::numeric_limits<detail::ComputeType<T>>;
        if constexpr (Limits::has_infinity) return -Limits::infinity();
        else return Limits::lowest();
    }
    template <class T>
    STRATA_INLINE constexpr T operator()(T a, T b) const {
        return a < b ? b : a;
    }
};

struct All {
    template <class>
    STRATA_INLINE static constexpr bool identity() {
        return true;
    }
    STRATA_INLINE constexpr bool operator()(bool a, bool b) const { return a && b; }
};

struct Any {
    template <class>
    STRATA_INLINE static constexpr bool identity() {
        return false;
    }
    STRATA_INLINE constexpr bool operator()(bool a, bool b) const { return a || b; }
};

namespace detail {

template <class T>
inline constexpr bool is_reduction = false;
template <class Op, class T>
inline constexpr bool is_reduction<Reduction<Op, T>> = true;

/// A value that may stand on the left of the operator, which for Min and Max a NaN may not.
template <class Op, class T>
STRATA_INLINE T as_operand(const Reduction<Op, T>& reduction, const T& value) {
    constexpr bool compares = std::is_same_v<Op, Min> || std::is_same_v<Op, Max>;
    if constexpr (compares && FloatingPoint<T>) return reduction.combine(reduction.identity, value);
    else return value;
}

/// Pairs an operator with its identity for inputs of type T.
template <class T, class Op>
STRATA_INLINE constexpr auto to_reduction(const Op& op) {
    if constexpr (is_reduction<Op>) {
        if constexpr (IsNarrowedTo<ComputeType<T>, typename Op::Value>)
            return Reduction{op.combine, static_cast<ComputeType<T>>(op.identity)};
        else return op;
    } else if constexpr (requires { op.template reduction_of<T>(); }) {
        return op.template reduction_of<T>();
    } else {
        static_assert(
            requires { Op::template identity<T>(); },
            "strata: this operator has no identity for this type, so pass strata::Reduction{op, identity}.");
        return Reduction{op, Op::template identity<T>()};
    }
}

/// The same, where the values keep the type T.
template <class T, class Op>
STRATA_INLINE constexpr auto reduction_in(const Op& op) {
    const auto reduction = to_reduction<T>(op);
    return Reduction{reduction.combine, static_cast<T>(reduction.identity)};
}

} // namespace detail
} // namespace strata
