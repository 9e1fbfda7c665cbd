// The exactly rounded floating-point operations, on registers.
#pragma once

#include <strata/backend/simd/libm.hpp>

#include <limits>

namespace strata::simd {

/// strata's own elementary functions need a fused multiply-add and a compiler that keeps the order of operations.
/// Otherwise, and on GPUs, the platform's library serves. It also does for a program that traps floating-point
/// exceptions, because these functions compute both sides of each condition.
inline constexpr bool has_own_math =
#if (defined(__FMA__) || defined(__aarch64__)) && !STRATA_DEVICE_PASS && !defined(STRATA_FLOATING_POINT_TRAPS)
    detail::keeps_rounding<void>;
#else
    false;
#endif

/// The layout of the lanes of V.
template <class V>
struct Format {
    using T = Lane<V>;
    using Word = Unsigned<sizeof(T)>;

    static constexpr bool single = sizeof(T) == 4;
    static constexpr int mantissa = single ? 23 : 52;
    static constexpr int bias = single ? 127 : 1023;
    static constexpr Word sign = Word{1} << (8 * sizeof(T) - 1);
    static constexpr T infinity = std::numeric_limits<T>::infinity();
    static constexpr T nan = std::numeric_limits<T>::quiet_NaN();
    static constexpr T least_normal = std::numeric_limits<T>::min();
    /// From here on, all numbers are integers.
    static constexpr T integers = static_cast<T>(Word{1} << mantissa);
    /// Adding this rounds a small number to an integer, which the sum's low bits then hold.
    static constexpr T rounder = integers * T(1.5);
};

template <class V>
STRATA_INLINE V abs(V x) {
    if constexpr (lane_count<V> == 1) return libm::fabs(x);
    else return simd::bit_cast<V>(to_bits(x) & ~Format<V>::sign);
}

/// `x`, negated where `other` has its sign bit set.
template <class V>
STRATA_INLINE V times_sign(V x, V other) {
    return simd::bit_cast<V>(to_bits(x) ^ (to_bits(other) & Format<V>::sign));
}

template <class V>
STRATA_INLINE V copysign(V magnitude, V sign) {
    return times_sign(simd::abs(magnitude), sign);
}

template <class V>
STRATA_INLINE auto signbit(V x) {
    return simd::copysign(splat<V>(1), x) < Lane<V>{0};
}

/// A NaN in `x` stays.
template <class V>
STRATA_INLINE V clamp(V x, Lane<V> low, Lane<V> high) {
    x = low > x ? low : x;
    return high < x ? high : x;
}

template <class V>
STRATA_INLINE V fused(V a, V b, V c) {
    [[maybe_unused]] constexpr bool single = Format<V>::single;
    if constexpr (lane_count<V> == 1) return libm::fma(a, b, c);
#if STRATA_HAS_BUILTIN(__builtin_elementwise_fma) && defined(__clang__)
    else if constexpr (lane_count<V> > 1) return __builtin_elementwise_fma(a, b, c);
#elif STRATA_X86 && defined(__FMA__)
#if defined(__AVX512F__)
    else if constexpr (sizeof(V) == 64 && single) return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4);
    else if constexpr (sizeof(V) == 64) return __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xff, 4);
#endif
    else if constexpr (sizeof(V) == 32 && single) return __builtin_ia32_vfmaddps256(a, b, c);
    else if constexpr (sizeof(V) == 32) return __builtin_ia32_vfmaddpd256(a, b, c);
    else if constexpr (sizeof(V) == 16 && single) return __builtin_ia32_vfmaddps(a, b, c);
    else if constexpr (sizeof(V) == 16) return __builtin_ia32_vfmaddpd(a, b, c);
#elif defined(__aarch64__) && !defined(__clang__) && !STRATA_DEVICE_PASS
    else if constexpr (sizeof(V) == 16 && single) return __builtin_aarch64_fmav4sf(a, b, c);
    else if constexpr (sizeof(V) == 16) return __builtin_aarch64_fmav2df(a, b, c);
#endif
    else return each_lane([](auto... lanes) { return libm::fma(lanes...); }, a, b, c);
}

template <class V, class Operand>
STRATA_INLINE V operand(Operand value) {
    if constexpr (std::is_arithmetic_v<Operand>) return splat<V>(value);
    else return value;
}

/// a * b + c, rounded once. `b` and `c` may be constants.
template <class V, class B, class C>
STRATA_INLINE V fma(V a, B b, C c) {
    return fused(a, operand<V>(b), operand<V>(c));
}

// An instruction with one operand, for registers of 16 bytes and more.
#if STRATA_X86 && defined(__AVX__)
#define STRATA_INSTRUCTION(x86, x86_wide, operand, arm)                                                                \
    if constexpr (sizeof(V) == 64 && Format<V>::single) asm(x86_wide "ps " operand "%1, %0" : "=v"(x) : "v"(x));       \
    else if constexpr (sizeof(V) == 64) asm(x86_wide "pd " operand "%1, %0" : "=v"(x) : "v"(x));                       \
    else if constexpr (sizeof(V) >= 16 && Format<V>::single) asm(x86 "ps " operand "%1, %0" : "=x"(x) : "x"(x));       \
    else if constexpr (sizeof(V) >= 16) asm(x86 "pd " operand "%1, %0" : "=x"(x) : "x"(x));                            \
    else
#elif defined(__aarch64__) && !STRATA_DEVICE_PASS
#define STRATA_INSTRUCTION(x86, x86_wide, operand, arm)                                                                \
    if constexpr (sizeof(V) == 16 && Format<V>::single) asm(arm " %0.4s, %1.4s" : "=w"(x) : "w"(x));                   \
    else if constexpr (sizeof(V) == 16) asm(arm " %0.2d, %1.2d" : "=w"(x) : "w"(x));                                   \
    else
#else
#define STRATA_INSTRUCTION(x86, x86_wide, operand, arm)
#endif

#define STRATA_EXACT_FUNCTION(name, ...)                                                                               \
    template <class V>                                                                                                 \
    STRATA_INLINE V name(V x) {                                                                                        \
        STRATA_INSTRUCTION(__VA_ARGS__) x = each_lane([](auto one) { return libm::name(one); }, x);                    \
        return x;                                                                                                      \
    }

STRATA_EXACT_FUNCTION(sqrt, "vsqrt", "vsqrt", "", "fsqrt")
STRATA_EXACT_FUNCTION(rint, "vround", "vrndscale", "$8, ", "frintn")
STRATA_EXACT_FUNCTION(floor, "vround", "vrndscale", "$9, ", "frintm")
STRATA_EXACT_FUNCTION(ceil, "vround", "vrndscale", "$10, ", "frintp")
STRATA_EXACT_FUNCTION(trunc, "vround", "vrndscale", "$11, ", "frintz")

#undef STRATA_EXACT_FUNCTION
#undef STRATA_INSTRUCTION

/// Halves go away from zero.
template <class V>
STRATA_INLINE V round(V x) {
    constexpr Lane<V> below_half = Lane<V>(0.5) - Lane<V>(0.25) / Format<V>::integers;
    return simd::trunc(x + simd::copysign(splat<V>(below_half), x));
}

/// 1 / sqrt(x) for positive normal floats, to about 2 ulp, without the divider.
template <class V>
STRATA_INLINE V quick_rsqrt(V x) {
    V y;
    if constexpr (STRATA_X86 && sizeof(V) == 64) {
#if STRATA_X86 // clang checks the constraints in a discarded statement too.
        asm("vrsqrt14ps %1, %0" : "=v"(y) : "v"(x));
#endif
        return simd::fma(simd::fma(-(x * y), y, 1), y * 0.5F, y);
    } else {
        // Halving the exponent is right to 3.5%; two steps of third order follow.
        y = simd::bit_cast<V>(0x5f375a86U - (to_bits(x) >> 1));
        unrolled<2>([&](int /*step*/) {
            const V error = simd::fma(-(x * y), y, 1);
            y = simd::fma(simd::fma(error, 0.375, 0.5), error * y, y);
        });
        return y;
    }
}

/// The polynomial with these coefficients, lowest power first. A long one runs as two chains, which halves its latency.
template <const auto& Coefficients, std::size_t First = 0, std::size_t Step = 1, class V>
STRATA_INLINE V polynomial(V x) {
    constexpr std::size_t count = std::extent_v<std::remove_reference_t<decltype(Coefficients)>>;
    constexpr Lane<V> coefficient = Coefficients[First];
    if constexpr (First + Step >= count) return splat<V>(coefficient);
    else if constexpr (Step == 1 && First == 3 && count > 9)
        return simd::fma(polynomial<Coefficients, 4, 2>(x * x), x, polynomial<Coefficients, 3, 2>(x * x));
    else return simd::fma(polynomial<Coefficients, First + Step, Step>(x), x, coefficient);
}

/// x + x^3 P(x^2)
template <const auto& Coefficients, class V>
STRATA_INLINE V odd_series(V x, V square) {
    return simd::fma(polynomial<Coefficients>(square), square * x, x);
}

/// A constant to about twice the precision of T.
template <class T>
struct Split {
    T high;
    T low;

    constexpr Split(double leading, double rest)
        : high(static_cast<T>(leading)), low(static_cast<T>(leading - static_cast<double>(high) + rest)) {}
};

} // namespace strata::simd
