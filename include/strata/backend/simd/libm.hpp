// The platform's scalar math library, for float and double, without the slow <cmath>.
#pragma once

#include <strata/backend/simd/register.hpp>

#include <cstdlib>

namespace strata::simd::libm {

#if STRATA_DEVICE_PASS
#define STRATA_LIBM_NAME(name) ::name
#else
#define STRATA_LIBM_NAME(name) __builtin_##name
#endif

#define STRATA_LIBM(name)                                                                                              \
    template <class T, class... More>                                                                                  \
    STRATA_INLINE auto name(T x, More... more) {                                                                       \
        if constexpr (sizeof(T) == 4) return STRATA_LIBM_NAME(name##f)(x, more...);                                    \
        else return STRATA_LIBM_NAME(name)(x, more...);                                                                \
    }

STRATA_LIBM(fabs)
STRATA_LIBM(fma)
STRATA_LIBM(sqrt)
STRATA_LIBM(cbrt)
STRATA_LIBM(hypot)
STRATA_LIBM(pow)
STRATA_LIBM(rint)
STRATA_LIBM(floor)
STRATA_LIBM(ceil)
STRATA_LIBM(trunc)
STRATA_LIBM(fmod)
STRATA_LIBM(remainder)
STRATA_LIBM(exp)
STRATA_LIBM(exp2)
STRATA_LIBM(expm1)
STRATA_LIBM(log)
STRATA_LIBM(log2)
STRATA_LIBM(log10)
STRATA_LIBM(log1p)
STRATA_LIBM(sin)
STRATA_LIBM(cos)
STRATA_LIBM(tan)
STRATA_LIBM(asin)
STRATA_LIBM(acos)
STRATA_LIBM(atan)
STRATA_LIBM(atan2)
STRATA_LIBM(sinh)
STRATA_LIBM(cosh)
STRATA_LIBM(tanh)
STRATA_LIBM(asinh)
STRATA_LIBM(acosh)
STRATA_LIBM(atanh)
STRATA_LIBM(erf)
STRATA_LIBM(erfc)
STRATA_LIBM(tgamma)
STRATA_LIBM(nextafter)
STRATA_LIBM(ldexp)
STRATA_LIBM(frexp)
STRATA_LIBM(ilogb)
STRATA_LIBM(logb)
// clang-format on

#if STRATA_DEVICE_PASS

STRATA_LIBM(exp10)
STRATA_LIBM(lgamma)
STRATA_LIBM(rsqrt)
STRATA_LIBM(sincos)
STRATA_LIBM(sincospi)

#else

extern "C" float reentrant_lgammaf(float, int*) noexcept __asm__("lgammaf_r");
extern "C" double reentrant_lgamma(double, int*) noexcept __asm__("lgamma_r");

/// The usual function writes the sign to a global variable.
template <class T>
T lgamma(T x) {
    int sign = 0;
    if constexpr (sizeof(T) == 4) return reentrant_lgammaf(x, &sign);
    else return reentrant_lgamma(x, &sign);
}

template <class T>
T exp10(T x) {
    return libm::pow(T{10}, x);
}

#endif

#undef STRATA_LIBM
#undef STRATA_LIBM_NAME

// Reducing a huge angle needs a branch, which keeps a loop scalar. glibc has vector versions with the branch inside;
// these declarations let g++ call them without -ffast-math.
#define STRATA_VECTOR_VERSION(name)                                                                                    \
    float vectorising_##name(float) noexcept __asm__(#name "f") __attribute__((const, simd("notinbranch")));           \
    double vectorising_##name(double) noexcept __asm__(#name) __attribute__((const, simd("notinbranch")));             \
    inline constexpr bool has_vector_##name = true;
#define STRATA_NO_VECTOR_VERSION(name)                                                                                 \
    template <class T>                                                                                                 \
    STRATA_INLINE T vectorising_##name(T x) {                                                                          \
        return libm::name(x);                                                                                          \
    }                                                                                                                  \
    inline constexpr bool has_vector_##name = false;

#if STRATA_X86 && !defined(__clang__) && !defined(STRATA_FLOATING_POINT_TRAPS) && defined(__GLIBC__)
#define STRATA_LIBMVEC_VERSION (__GLIBC__ * 100 + __GLIBC_MINOR__)
#else
#define STRATA_LIBMVEC_VERSION 0
#endif

#if STRATA_LIBMVEC_VERSION >= 222
STRATA_VECTOR_VERSION(sin)
STRATA_VECTOR_VERSION(cos)
#else
STRATA_NO_VECTOR_VERSION(sin)
STRATA_NO_VECTOR_VERSION(cos)
#endif

#if STRATA_LIBMVEC_VERSION >= 235
STRATA_VECTOR_VERSION(tan)
#else
STRATA_NO_VECTOR_VERSION(tan)
#endif

#undef STRATA_LIBMVEC_VERSION
#undef STRATA_NO_VECTOR_VERSION
#undef STRATA_VECTOR_VERSION

} // namespace strata::simd::libm
