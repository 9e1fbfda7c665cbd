// Trigonometric functions for CPUs, in the manner of exponential.hpp.
#pragma once

#include <strata/backend/simd/exponential.hpp>
#include <strata/backend/simd/memory.hpp>

namespace strata {

template <class T>
struct SinCos {
    T sin;
    T cos;
};

namespace simd::own {

/// Of n quarter turns and `r` radians more. The low bits of `quarters` hold n; the angle has the sign of `sign`.
template <class V>
STRATA_INLINE SinCos<V> turned(V quarters, V r, V sign) {
    using C = Constants<V>;
    constexpr int top = 8 * sizeof(Lane<V>) - 1;
    const V sin = odd_series<C::sin>(r, r * r);
    const V cos = simd::fma(polynomial<C::cos>(r * r), r * r, 1);
    const Bits<V> n = to_bits(quarters);
    const auto even = (n & 1U) == 0U;
    return {times_sign(times_sign(even ? sin : cos, simd::bit_cast<V>(n << (top - 1))), sign),
            times_sign(even ? cos : sin, simd::bit_cast<V>((n + 1U) << (top - 1)))};
}

/// Up to this size, three parts of pi / 2 reduce an angle accurately.
template <class T>
inline constexpr T moderate_angle = static_cast<T>(sizeof(T) == 4 ? 0x1p16 : 0x1p40);

template <class V>
STRATA_INLINE SinCos<V> moderate_sincos(V x) {
    using T = Lane<V>;
    using C = Constants<V>;
    constexpr T third_part = C::single ? T(-1.7151244994428e-15) : T(-1.4973849048591698e-33);
    const V size = simd::abs(x);
    const V quarters = simd::fma(size, 1 / C::half_pi.high, C::rounder);
    const V n = quarters - C::rounder;
    return turned(quarters,
                  simd::fma(n, -third_part, simd::fma(n, -C::half_pi.low, simd::fma(n, -C::half_pi.high, size))), x);
}

template <class V>
STRATA_INLINE bool is_moderate(V x) {
    return mask_bits(simd::abs(x) > moderate_angle<Lane<V>>) == 0;
}

/// A scalar goes to a library with vector versions, if there is one, and so does a huge angle.
#define STRATA_TRIGONOMETRIC(name, moderate)                                                                           \
    template <class V>                                                                                                 \
    STRATA_INLINE V name(V x) {                                                                                        \
        if constexpr (lane_count<V> == 1 && libm::has_vector_##name) return libm::vectorising_##name(x);               \
        if (!is_moderate(x)) [[unlikely]]                                                                              \
            return each_lane([](auto one) { return libm::name(one); }, x);                                             \
        const SinCos<V> both = moderate_sincos(x);                                                                     \
        return moderate;                                                                                               \
    }

STRATA_TRIGONOMETRIC(sin, both.sin)
STRATA_TRIGONOMETRIC(cos, both.cos)
STRATA_TRIGONOMETRIC(tan, both.sin / both.cos)

#undef STRATA_TRIGONOMETRIC

template <class V>
STRATA_INLINE SinCos<V> sincospi(V x) {
    using T = Lane<V>;
    using C = Constants<V>;
    const V size = simd::abs(x);
    const V within_turn = simd::fma(simd::rint(size * T(0.5)), -2, size);
    const V quarters = simd::fma(within_turn, 2, C::rounder);
    const V rest = simd::fma(quarters - C::rounder, -0.5, within_turn);
    return turned(quarters, simd::fma(rest, 2 * C::half_pi.high, rest * (2 * C::half_pi.low)), x);
}

/// `quarters` * pi / 2 - angle
template <class V>
STRATA_INLINE V short_of(Lane<V> quarters, V angle) {
    using C = Constants<V>;
    return quarters * C::half_pi.high - (angle - quarters * C::half_pi.low);
}

template <class V>
STRATA_INLINE V atan(V x) {
    using T = Lane<V>;
    const V size = simd::abs(x);
    const V ratio = size > T{1} ? T{1} / size : size;
    const V angle = odd_series<Constants<V>::atan>(ratio, ratio * ratio);
    return times_sign(size > T{1} ? short_of(1, angle) : angle, x);
}

template <class V>
STRATA_INLINE V atan2(V y, V x) {
    using T = Lane<V>;
    const V across = simd::abs(x);
    const V up = simd::abs(y);
    const auto steep = up > across;
    V ratio = (steep ? across : up) / (steep ? up : across);
    // Two zeros, or two infinities.
    ratio = up == across ? (up == T{0} ? up : T{1}) : ratio;
    V angle = odd_series<Constants<V>::atan>(ratio, ratio * ratio);
    angle = steep ? short_of(1, angle) : angle;
    return times_sign(simd::signbit(x) ? short_of(2, angle) : angle, y);
}

/// asin(size) up to 1/2, and beyond that acos(size) / 2.
template <class V>
STRATA_INLINE V folded_asin(V size) {
    using T = Lane<V>;
    const V square = size < T(0.5) ? size * size : simd::fma(size, -0.5, 0.5);
    return odd_series<Constants<V>::asin>(size < T(0.5) ? size : simd::sqrt(square), square);
}

template <class V>
STRATA_INLINE V asin(V x) {
    const V angle = folded_asin(simd::abs(x));
    return times_sign(simd::abs(x) < Lane<V>(0.5) ? angle : short_of(1, angle + angle), x);
}

template <class V>
STRATA_INLINE V acos(V x) {
    using T = Lane<V>;
    const V angle = folded_asin(simd::abs(x));
    const V outer = x < T{0} ? short_of(2, angle + angle) : angle + angle;
    return simd::abs(x) < T(0.5) ? short_of(1, times_sign(angle, x)) : outer;
}

} // namespace simd::own
} // namespace strata
