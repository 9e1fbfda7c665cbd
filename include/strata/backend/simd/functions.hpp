// Chooses, for each function of a register, between strata's own version and the platform's.
#pragma once

#include <strata/backend/simd/special.hpp>
#include <strata/backend/simd/trigonometric.hpp>

namespace strata::simd {

#define STRATA_CHOSEN(name)                                                                                            \
    template <class V, class... More>                                                                                  \
    STRATA_INLINE V name(V x, More... more) {                                                                          \
        if constexpr (has_own_math) return own::name(x, more...);                                                      \
        else return each_lane([](auto... lanes) { return libm::name(lanes...); }, x, more...);                         \
    }

// clang-format off
STRATA_CHOSEN(exp) STRATA_CHOSEN(exp2) STRATA_CHOSEN(exp10) STRATA_CHOSEN(expm1) STRATA_CHOSEN(log) STRATA_CHOSEN(log2)
STRATA_CHOSEN(log10) STRATA_CHOSEN(log1p) STRATA_CHOSEN(pow) STRATA_CHOSEN(cbrt)  STRATA_CHOSEN(sin)
STRATA_CHOSEN(cos) STRATA_CHOSEN(tan) STRATA_CHOSEN(asin) STRATA_CHOSEN(acos) STRATA_CHOSEN(atan) STRATA_CHOSEN(atan2)
STRATA_CHOSEN(sinh) STRATA_CHOSEN(cosh) STRATA_CHOSEN(tanh) STRATA_CHOSEN(asinh) STRATA_CHOSEN(acosh)
STRATA_CHOSEN(atanh) STRATA_CHOSEN(erf) STRATA_CHOSEN(erfc)
// clang-format on

#undef STRATA_CHOSEN

    /// CUDA's overflows for the largest doubles.
    template <class V>
    STRATA_INLINE V hypot(V x, V y) {
    if constexpr (has_own_math || on_device) return own::hypot(x, y);
    else return each_lane([](auto... lanes) { return libm::hypot(lanes...); }, x, y);
}

#if STRATA_DEVICE_PASS

template <class V>
STRATA_INLINE V rsqrt(V x) {
    return libm::rsqrt(x);
}

template <class V>
STRATA_INLINE SinCos<V> sincos(V x) {
    SinCos<V> both;
    libm::sincos(x, &both.sin, &both.cos);
    return both;
}

template <class V>
STRATA_INLINE SinCos<V> sincospi(V x) {
    SinCos<V> both;
    libm::sincospi(x, &both.sin, &both.cos);
    return both;
}

#else

template <class V>
STRATA_INLINE V rsqrt(V x) {
    using F = Format<V>;
    if constexpr (has_own_math && F::single) {
        const auto tiny = x < F::least_normal;
        const V regular = quick_rsqrt(tiny ? x * 0x1p24F : x) * (tiny ? 0x1p12F : splat<V>(1));
        const V irregular = x == 0.0F ? simd::copysign(splat<V>(F::infinity), x) : F::nan;
        return x > 0.0F ? (x < F::infinity ? regular : 0.0F) : irregular;
    } else {
        return Lane<V>{1} / simd::sqrt(x);
    }
}

template <class V>
STRATA_INLINE SinCos<V> sincos(V x) {
    if constexpr (has_own_math && (lane_count<V> > 1 || !libm::has_vector_sin))
        if (own::is_moderate(x)) return own::moderate_sincos(x);
    return {simd::sin(x), simd::cos(x)};
}

template <class V>
STRATA_INLINE SinCos<V> sincospi(V x) {
    return own::sincospi(x);
}

#endif

} // namespace strata::simd
