// The functions behind strata::fast: a GPU's special function unit, and on a CPU the usual code without its edge cases.
#pragma once

#include <strata/backend/simd/functions.hpp>

namespace strata::simd::fast {

#if STRATA_DEVICE_PASS
#define STRATA_FAST(name, on_gpu, ...)                                                                                 \
    template <class V>                                                                                                 \
    STRATA_INLINE auto name(V x) {                                                                                     \
        if constexpr (sizeof(V) == 4) return on_gpu;                                                                   \
        else return simd::name(x);                                                                                     \
    }
#else
#define STRATA_FAST(name, on_gpu, ...)                                                                                 \
    template <class V>                                                                                                 \
    STRATA_INLINE auto name(V x) {                                                                                     \
        if constexpr (has_own_math) return __VA_ARGS__;                                                                \
        else return simd::name(x);                                                                                     \
    }
#endif

/// Zero and infinity come up to half an octave early, and there are no denormal results.
template <class V>
STRATA_INLINE V rough_exp(V x) {
    using C = own::Constants<V>;
    const auto octaves = own::Octaves<V>::of_exp(simd::clamp(x, -C::bias * C::ln2.high, (C::bias + 1) * C::ln2.high));
    return (octaves.template fraction_minus_one<C::rough_expm1>() + Lane<V>{1}) * octaves.power();
}

template <class V>
STRATA_INLINE V rough_log(V x) {
    const auto parts = own::Decomposed<V>::of_normal(x);
    return simd::fma(parts.n, own::Constants<V>::ln2.high, parts.f + parts.beyond_f());
}

template <class V>
STRATA_INLINE V rough_rsqrt(V x) {
#if defined(__CUDA_ARCH__)
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x));
    return x;
#elif STRATA_DEVICE_PASS
    return __builtin_amdgcn_rsqf(x);
#else
    if constexpr (Format<V>::single) return quick_rsqrt(x);
    else return simd::rsqrt(x);
#endif
}

STRATA_FAST(exp, __expf(x), rough_exp(x))
STRATA_FAST(log, __logf(x), rough_log(x))
STRATA_FAST(rsqrt, rough_rsqrt(x), rough_rsqrt(x))
STRATA_FAST(sin, __sinf(x), own::moderate_sincos(x).sin)
STRATA_FAST(cos, __cosf(x), own::moderate_sincos(x).cos)
STRATA_FAST(sincos, (SinCos<V>{__sinf(x), __cosf(x)}), own::moderate_sincos(x))

#undef STRATA_FAST

template <class V>
STRATA_INLINE V divide(V a, V b) {
#if STRATA_DEVICE_PASS
    if constexpr (sizeof(V) == 4) return __fdividef(a, b);
    else
#endif
        return a / b;
}

} // namespace strata::simd::fast
