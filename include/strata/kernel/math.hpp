// The functions of <cmath>, for float, double and packs of them. docs/math.md gives their errors.
#pragma once

#include <strata/backend/simd/fast.hpp>
#include <strata/kernel/mask.hpp>

namespace strata {
namespace detail {

template <class X>
consteval auto real_of() {
    static_assert(std::is_integral_v<X> || (std::is_floating_point_v<Scalar<X>> && sizeof(Scalar<X>) <= 8),
                  "strata: this function takes float, double or packs of them, so use strata::convert.");
    return std::conditional<std::is_floating_point_v<Scalar<X>>, X, Like<double, X>>();
}

/// The type in which a real function is computed. Integers alone give double; beside a float they give float.
template <class... Operands>
using Real = typename decltype(real_of<Common<Operands...>>())::type;

template <class X, class F>
STRATA_INLINE SinCos<X> both_lanewise(const F& function, const X& x) {
    if constexpr (PackType<X>) {
        SinCos<X> all;
        unrolled<X::register_count>([&](int r) {
            const auto both = function(x.registers[r]);
            all.sin.registers[r] = both.sin;
            all.cos.registers[r] = both.cos;
        });
        return all;
    } else {
        return function(x);
    }
}

/// For functions whose operands or result differ in type, or that have no vector version.
template <class Result, class F, class... Operands>
STRATA_INLINE Result lane_by_lane(const F& function, const Operands&... operands) {
    if constexpr (PackType<Result>) return Result::generate([&](int k) { return function(operands[k]...); });
    else return function(operands...);
}

} // namespace detail

// `expression` computes with the registers x and y.
#define STRATA_MATH_1(name, expression)                                                                                \
    template <Numeric A>                                                                                               \
    STRATA_INLINE auto name(A a) {                                                                                     \
        return detail::lanewise<detail::Real<A>>([](auto x) STRATA_INLINE_LAMBDA { return expression; }, a);           \
    }
#define STRATA_MATH_2(name, expression)                                                                                \
    template <Numeric A, Numeric B>                                                                                    \
    STRATA_INLINE auto name(A a, B b) {                                                                                \
        return detail::lanewise<detail::Real<A, B>>([](auto x, auto y) STRATA_INLINE_LAMBDA { return expression; }, a, \
                                                    b);                                                                \
    }
#define STRATA_UNARY(name) STRATA_MATH_1(name, simd::name(x))
#define STRATA_BINARY(name) STRATA_MATH_2(name, simd::name(x, y))
#define STRATA_SCALAR_LIBM(name, ...)                                                                                  \
    simd::each_lane([](auto... one) STRATA_INLINE_LAMBDA { return simd::libm::name(one...); }, __VA_ARGS__)
#define STRATA_SINCOS(name, function)                                                                                  \
    template <Numeric A>                                                                                               \
    STRATA_INLINE auto name(A a) {                                                                                     \
        return detail::both_lanewise([](auto x) STRATA_INLINE_LAMBDA { return function(x); },                          \
                                     static_cast<detail::Real<A>>(a));                                                 \
    }
#define STRATA_CLASSIFY(name, expression)                                                                              \
    template <Numeric A>                                                                                               \
    STRATA_INLINE auto name(A a) {                                                                                     \
        return detail::compare<detail::Real<A>>([]<class V>(V x) { return expression; }, a);                           \
    }

// clang-format off
STRATA_UNARY(sqrt) STRATA_UNARY(rsqrt) STRATA_UNARY(cbrt) STRATA_BINARY(hypot) STRATA_BINARY(pow)
STRATA_UNARY(exp) STRATA_UNARY(exp2) STRATA_UNARY(exp10) STRATA_UNARY(expm1)
STRATA_UNARY(log) STRATA_UNARY(log2) STRATA_UNARY(log10) STRATA_UNARY(log1p)
STRATA_UNARY(sin) STRATA_UNARY(cos) STRATA_UNARY(tan) STRATA_SINCOS(sincos, simd::sincos)
STRATA_UNARY(asin) STRATA_UNARY(acos) STRATA_UNARY(atan) STRATA_BINARY(atan2)
STRATA_UNARY(sinh) STRATA_UNARY(cosh) STRATA_UNARY(tanh) STRATA_UNARY(asinh) STRATA_UNARY(acosh) STRATA_UNARY(atanh)
STRATA_UNARY(erf) STRATA_UNARY(erfc)
STRATA_UNARY(floor) STRATA_UNARY(ceil) STRATA_UNARY(trunc) STRATA_UNARY(round) STRATA_UNARY(rint)
STRATA_BINARY(copysign)

// Of pi times x.
STRATA_SINCOS(sincospi, simd::sincospi)
STRATA_MATH_1(sinpi, simd::sincospi(x).sin)
STRATA_MATH_1(cospi, simd::sincospi(x).cos)

STRATA_MATH_1(nearbyint, simd::rint(x))
STRATA_MATH_1(fabs, simd::abs(x))
STRATA_MATH_2(fmin, ((y < x) | (x != x)) ? y : x)
STRATA_MATH_2(fmax, ((y > x) | (x != x)) ? y : x)
STRATA_MATH_2(fdim, x <= y ? decltype(x){} : x - y)

STRATA_MATH_1(tgamma, STRATA_SCALAR_LIBM(tgamma, x))
STRATA_MATH_1(lgamma, STRATA_SCALAR_LIBM(lgamma, x))
STRATA_MATH_1(logb, STRATA_SCALAR_LIBM(logb, x))
STRATA_MATH_2(fmod, STRATA_SCALAR_LIBM(fmod, x, y))
STRATA_MATH_2(remainder, STRATA_SCALAR_LIBM(remainder, x, y))
STRATA_MATH_2(nextafter, STRATA_SCALAR_LIBM(nextafter, x, y))

STRATA_CLASSIFY(isnan, x != x)
STRATA_CLASSIFY(isinf, simd::abs(x) == simd::Format<V>::infinity)
STRATA_CLASSIFY(isfinite, simd::abs(x) < simd::Format<V>::infinity)
STRATA_CLASSIFY(isnormal, (simd::abs(x) >= simd::Format<V>::least_normal) & (simd::abs(x) < simd::Format<V>::infinity))
STRATA_CLASSIFY(signbit, simd::signbit(x))

/// Faster and less exact, and only for ordinary arguments.
namespace fast {

STRATA_MATH_1(exp, simd::fast::exp(x))
STRATA_MATH_1(log, simd::fast::log(x))
STRATA_MATH_2(pow, simd::fast::exp(y * simd::fast::log(x)))
STRATA_MATH_1(rsqrt, simd::fast::rsqrt(x))
STRATA_MATH_1(sin, simd::fast::sin(x))
STRATA_MATH_1(cos, simd::fast::cos(x))
STRATA_SINCOS(sincos, simd::fast::sincos)
STRATA_MATH_2(divide, simd::fast::divide(x, y))

} // namespace fast
// clang-format on

#undef STRATA_CLASSIFY
#undef STRATA_SINCOS
#undef STRATA_SCALAR_LIBM
#undef STRATA_BINARY
#undef STRATA_UNARY
#undef STRATA_MATH_2
#undef STRATA_MATH_1

/// a * b + c, rounded once.
template <Numeric A, Numeric B, Numeric C>
STRATA_INLINE auto fma(A a, B b, C c) {
    return detail::lanewise<detail::Real<A, B, C>>([](auto... x) STRATA_INLINE_LAMBDA { return simd::fused(x...); }, a,
                                                   b, c);
}

// These four take integers too. As std::min does, they give the first operand if there is a NaN.

template <Numeric A, Numeric B>
STRATA_INLINE auto min(A a, B b) {
    return detail::lanewise<detail::Common<A, B>>(Min{}, a, b);
}

template <Numeric A, Numeric B>
STRATA_INLINE auto max(A a, B b) {
    return detail::lanewise<detail::Common<A, B>>(Max{}, a, b);
}

template <Numeric A, Numeric B, Numeric C>
STRATA_INLINE auto clamp(A a, B low, C high) {
    return strata::min(strata::max(a, low), high);
}

template <Numeric A>
STRATA_INLINE auto abs(A a) {
    if constexpr (std::is_floating_point_v<Scalar<A>>) return strata::fabs(a);
    else if constexpr (std::is_signed_v<Scalar<A>>) return strata::max(a, static_cast<detail::Common<A>>(-a));
    else return detail::Common<A>(a);
}

/// a * 2^exponent
template <Numeric A, Numeric E>
STRATA_INLINE auto ldexp(A a, E exponent) {
    using X = detail::Real<A>;
    return detail::lane_by_lane<X>([](auto x, int n) STRATA_INLINE_LAMBDA { return simd::libm::ldexp(x, n); },
                                   static_cast<X>(a), Like<int, X>(exponent));
}

template <Numeric A>
STRATA_INLINE auto ilogb(A a) {
    using X = detail::Real<A>;
    return detail::lane_by_lane<Like<int, X>>([](auto x) STRATA_INLINE_LAMBDA { return simd::libm::ilogb(x); },
                                              static_cast<X>(a));
}

template <class X>
struct FractionAndExponent {
    X fraction;
    Like<int, X> exponent;
};

/// a = fraction * 2^exponent, with a fraction from 1/2 up to 1.
template <Numeric A>
STRATA_INLINE auto frexp(A a) {
    using X = detail::Real<A>;
    const auto split = [](auto x) STRATA_INLINE_LAMBDA {
        FractionAndExponent<decltype(x)> parts{};
        parts.fraction = simd::libm::frexp(x, &parts.exponent);
        return parts;
    };
    const auto x = static_cast<X>(a);
    return FractionAndExponent<X>{detail::lane_by_lane<X>([&](auto one) { return split(one).fraction; }, x),
                                  detail::lane_by_lane<Like<int, X>>([&](auto one) { return split(one).exponent; }, x)};
}

template <class X>
struct FractionAndWhole {
    X fraction;
    X whole;
};

/// Both parts have the sign of `a`.
template <Numeric A>
STRATA_INLINE auto modf(A a) {
    const auto x = static_cast<detail::Real<A>>(a);
    const auto whole = strata::trunc(x);
    return FractionAndWhole<detail::Real<A>>{strata::copysign(strata::select(x == whole, 0, x - whole), x), whole};
}

} // namespace strata
