// Hyperbolic and error functions for CPUs, in the manner of exponential.hpp.
#pragma once

#include <strata/backend/simd/exponential.hpp>

namespace strata::simd::own {

/// e^x / 2, which is finite a little longer than e^x.
template <class V>
STRATA_INLINE V half_exp(V x) {
    const auto octaves = Octaves<V>::of_any_exp(x);
    return octaves.scale(simd::fma(octaves.fraction_minus_one(), 0.5, 0.5));
}

template <class V>
STRATA_INLINE V sinh(V x) {
    using T = Lane<V>;
    const V size = simd::abs(x);
    const V half = half_exp(size);
    return times_sign(size < T{1} ? odd_series<Constants<V>::sinh>(size, x * x) : half - T(0.25) / half, x);
}

template <class V>
STRATA_INLINE V cosh(V x) {
    const V half = half_exp(simd::abs(x));
    return half + Lane<V>(0.25) / half;
}

template <class V>
STRATA_INLINE V tanh(V x) {
    using T = Lane<V>;
    const V grown = own::expm1(simd::clamp(T{2} * simd::abs(x), T{0}, T{40}));
    return times_sign(grown / (grown + T{2}), x);
}

/// ln(1 + excess); or ln(2x) where x is too large for `excess` to have been computed.
template <class V>
STRATA_INLINE V area(V x, V excess) {
    using C = Constants<V>;
    const auto large = x > C::integers;
    return own::log1p(large ? x : excess) + (large ? C::ln2.high : V{});
}

template <class V>
STRATA_INLINE V asinh(V x) {
    const V size = simd::abs(x);
    return times_sign(area(size, simd::fma(size, size / (simd::sqrt(simd::fma(x, x, 1)) + Lane<V>{1}), size)), x);
}

template <class V>
STRATA_INLINE V acosh(V x) {
    const V above = x - Lane<V>{1};
    return above < Lane<V>{0} ? Constants<V>::nan : area(x, above + simd::sqrt(simd::fma(above, above, above + above)));
}

template <class V>
STRATA_INLINE V atanh(V x) {
    using T = Lane<V>;
    const V size = simd::abs(x);
    return size > T{1} ? Constants<V>::nan : times_sign(T(0.5) * own::log1p((size + size) / (T{1} - size)), x);
}

template <class V>
STRATA_INLINE V erf(V x) {
    using T = Lane<V>;
    using C = Constants<V>;
    constexpr T border = T(15) / 16;
    constexpr T end = C::single ? 4 : 6;
    const V size = simd::abs(x);
    const auto rest = Octaves<V>::of_exp(polynomial<C::large_erf>((end < size ? end : size) - border));
    const V large = simd::fma(-rest.power(), rest.fraction_minus_one(), T{1} - rest.power());
    return size < border ? simd::fma(polynomial<C::small_erf>(x * x), x, x) : times_sign(large, x);
}

template <class V>
STRATA_INLINE V erfc(V x) {
    using T = Lane<V>;
    using C = Constants<V>;
    const V size = simd::clamp(simd::abs(x), T{0}, C::single ? T(10.1) : T(27.3));
    const V inverse = T{1} / (size + T{2});
    V q = (size - T{2}) * inverse;
    q = simd::fma(simd::fma(-q, size, simd::fma(q + T{1}, -2, size)), inverse, q);
    const auto square = Pair<V>::product(size, size);
    auto decay = Octaves<V>::of_exp(-square.high);
    decay.r -= square.low;
    const V factor = (polynomial<C::erfc>(q) + T{1}) / simd::fma(size, 2, 1);
    const V tail = decay.scale(simd::fma(factor, decay.fraction_minus_one(), factor));
    return x < T{0} ? T{2} - tail : tail;
}

} // namespace strata::simd::own
