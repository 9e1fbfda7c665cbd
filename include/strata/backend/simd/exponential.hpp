// Exponentials, logarithms and powers for CPUs. They have no branch, table or call, so that a loop around a scalar call
// vectorises under any compiler, inside a condition too.
#pragma once

#include <strata/backend/simd/arithmetic.hpp>
#include <strata/backend/simd/polynomials.hpp>

namespace strata::simd::own {

template <class V>
struct Constants : Format<V>, Polynomials<Lane<V>> {
    using T = Lane<V>;
    static constexpr Split<T> ln2{6.931471805599453094e-01, 2.319046813846299558e-17};
    static constexpr Split<T> log2_e{1.442695040888963387e+00, 2.035527374093103311e-17};
    static constexpr Split<T> log10_e{4.342944819032518167e-01, 1.098319650216765073e-17};
    static constexpr Split<T> log10_2{3.010299956639811980e-01, -2.803728127785170394e-18};
    static constexpr Split<T> third{3.333333333333333148e-01, 1.850371707708594234e-17};
    static constexpr Split<T> half_pi{1.570796326794896558e+00, 6.123233995736766036e-17};
    /// Beyond 2 to this power and its inverse, a result has overflowed or underflowed for certain.
    static constexpr T octaves = Format<V>::bias + Format<V>::mantissa + 3;
};

/// A number as 2^n e^r, with an integer n and |r| <= ln(2) / 2.
template <class V>
struct Octaves {
    using C = Constants<V>;
    using T = Lane<V>;
    static constexpr T offset = C::rounder + 2 * C::bias;

    /// Its low bits hold n plus twice the bias.
    V biased;
    V r;

    /// Of base^x, given log2(base) and its inverse.
    STRATA_INLINE static Octaves of(V x, T per_unit, Split<T> octave) {
        const V biased = simd::fma(x, per_unit, offset);
        const V n = biased - offset;
        return {biased, simd::fma(n, -octave.low, simd::fma(n, -octave.high, x))};
    }

    STRATA_INLINE static Octaves of_exp(V x) { return of(x, C::log2_e.high, C::ln2); }

    STRATA_INLINE static Octaves of_any_exp(V x) {
        return of_exp(simd::clamp(x, -C::octaves * C::ln2.high, C::octaves * C::ln2.high));
    }

    template <const auto& Coefficients = C::expm1>
    STRATA_INLINE V fraction_minus_one() const {
        return simd::fma(polynomial<Coefficients>(r), r * r, r);
    }

    /// 2^(n - less), which is a normal number.
    STRATA_INLINE V power(unsigned less = 0) const {
        return simd::bit_cast<V>((to_bits(biased) - (C::bias + less)) << C::mantissa);
    }

    /// factor * 2^n, in two steps so that it overflows and underflows as it should.
    STRATA_INLINE V scale(V factor) const {
        const Bits<V> half = to_bits(biased) >> 1;
        return factor * simd::bit_cast<V>(half << C::mantissa) *
               simd::bit_cast<V>((to_bits(biased) - half) << C::mantissa);
    }

    STRATA_INLINE V value() const { return scale(fraction_minus_one() + T{1}); }
};

template <class V>
STRATA_INLINE V exp(V x) {
    return Octaves<V>::of_any_exp(x).value();
}

template <class V>
STRATA_INLINE V exp2(V x) {
    using C = Constants<V>;
    x = simd::clamp(x, -C::octaves, C::octaves);
    const V biased = x + Octaves<V>::offset;
    return Octaves<V>{biased, (x - (biased - Octaves<V>::offset)) * C::ln2.high}.value();
}

template <class V>
STRATA_INLINE V exp10(V x) {
    using C = Constants<V>;
    x = simd::clamp(x, -C::octaves * C::log10_2.high, C::octaves * C::log10_2.high);
    auto octaves = Octaves<V>::of(x, 1 / C::log10_2.high, C::log10_2);
    octaves.r *= Lane<V>(2.302585092994045684);
    return octaves.value();
}

template <class V>
STRATA_INLINE V expm1(V x) {
    using T = Lane<V>;
    using C = Constants<V>;
    const auto octaves = Octaves<V>::of_exp(simd::clamp(x, T{-40}, (C::bias + T(1.25)) * C::ln2.high));
    const V half = octaves.power(1);
    const V result = T{2} * simd::fma(half, octaves.fraction_minus_one(), half - T(0.5));
    return simd::abs(x) < 4 * C::least_normal ? x : result;
}

/// A positive number as 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
template <class V>
struct Decomposed {
    using C = Constants<V>;
    using T = Lane<V>;

    V n;
    V f;

    STRATA_INLINE static Decomposed of_normal(V x) {
        using Word = typename C::Word;
        constexpr auto root_half = __builtin_bit_cast(Word, T(0.70710678118654752));
        const Bits<V> shifted = to_bits(x) + (__builtin_bit_cast(Word, T{1}) - root_half);
        const V biased = simd::bit_cast<V>(shifted >> C::mantissa | __builtin_bit_cast(Word, C::integers));
        const V mantissa = simd::bit_cast<V>((shifted & ((Word{1} << C::mantissa) - 1)) + root_half);
        return {biased - (C::integers + C::bias), mantissa - T{1}};
    }

    STRATA_INLINE static Decomposed of(V x) {
        const auto tiny = x < C::least_normal;
        const Decomposed scaled = of_normal(tiny ? x * C::integers : x);
        return {tiny ? scaled.n - T{C::mantissa} : scaled.n, scaled.f};
    }

    /// ln(1 + f) - f, from ln(1 + f) = 2 atanh(s) and 2s = f - s f.
    STRATA_INLINE V beyond_f() const {
        const V s = f / (f + T{2});
        return s * simd::fma(polynomial<C::atanh>(s * s), (s + s) * s, -f);
    }

    /// `correction` is far smaller than the result.
    STRATA_INLINE V natural(V correction) const {
        return simd::fma(n, C::ln2.high, f + simd::fma(n, C::ln2.low, correction));
    }
};

/// `regular` where `x` is positive and finite, and otherwise what any logarithm gives.
template <class V>
STRATA_INLINE V with_log_limits(V x, V regular) {
    using C = Constants<V>;
    const V irregular = x == Lane<V>{0} ? -C::infinity : splat<V>(C::nan);
    regular = x < C::infinity ? regular : x;
    return x > Lane<V>{0} ? regular : irregular;
}

template <class V>
STRATA_INLINE V log(V x) {
    const auto parts = Decomposed<V>::of(x);
    return with_log_limits(x, parts.natural(parts.beyond_f()));
}

template <class V>
STRATA_INLINE V log2(V x) {
    using C = Constants<V>;
    const auto parts = Decomposed<V>::of(x);
    const V small = simd::fma(parts.beyond_f(), C::log2_e.high, parts.f * C::log2_e.low);
    return with_log_limits(x, parts.n + simd::fma(parts.f, C::log2_e.high, small));
}

template <class V>
STRATA_INLINE V log10(V x) {
    using C = Constants<V>;
    const auto parts = Decomposed<V>::of(x);
    const V small =
        simd::fma(parts.beyond_f(), C::log10_e.high, simd::fma(parts.f, C::log10_e.low, parts.n * C::log10_2.low));
    return with_log_limits(x, simd::fma(parts.n, C::log10_2.high, simd::fma(parts.f, C::log10_e.high, small)));
}

template <class V>
STRATA_INLINE V log1p(V x) {
    using T = Lane<V>;
    const V sum = x + T{1};
    const auto parts = Decomposed<V>::of_normal(sum);
    // What the sum lost. Where the sum is exactly 1, the result is x, with its sign.
    const V lost = (x - (sum - T{1})) / sum;
    return sum == T{1} ? x : with_log_limits(sum, parts.natural(parts.beyond_f() + lost));
}

/// An unevaluated sum, of which `high` is the larger part.
template <class V>
struct Pair {
    V high;
    V low;

    STRATA_INLINE static Pair sum(V larger, V smaller) {
        const V high = larger + smaller;
        return {high, smaller - (high - larger)};
    }

    STRATA_INLINE static Pair product(V a, V b) {
        const V high = a * b;
        return {high, simd::fma(a, b, -high)};
    }
};

/// ln(x) with enough further bits to be multiplied by the largest exponent. `x` is positive and finite.
template <class V>
STRATA_INLINE Pair<V> fine_log(V x) {
    using T = Lane<V>;
    using C = Constants<V>;
    using P = Pair<V>;
    const auto [n, f] = Decomposed<V>::of(x);
    const V inverse = T{1} / (f + T{2});
    const V s = simd::fma(f, inverse, 0);
    const V s_low = simd::fma(-s, f, simd::fma(s, -2, f)) * inverse;
    const P square = P::product(s, s);
    const P cube = P::product(square.high, s);
    const P third = P::product(cube.high, splat<V>(C::third.high));
    V low = simd::fma(simd::fma(square.low, s, cube.low), C::third.high, simd::fma(cube.high, C::third.low, third.low));
    low = simd::fma(polynomial<C::fine_atanh>(square.high), cube.high * square.high,
                    low + simd::fma(square.high, s_low, s_low));
    const P atanh = P::sum(s, third.high);
    const P octaves = P::product(n, splat<V>(C::ln2.high));
    const P total = P::sum(octaves.high, atanh.high + atanh.high);
    return P::sum(total.high, simd::fma(atanh.low + low, 2, total.low + simd::fma(n, C::ln2.low, octaves.low)));
}

template <class V>
STRATA_INLINE V pow(V x, V y) {
    using T = Lane<V>;
    using C = Constants<V>;
    const V size = simd::abs(x);
    const Pair<V> log = fine_log(size);
    const auto exponent = Pair<V>::product(y, with_log_limits(size, log.high));
    auto octaves = Octaves<V>::of_any_exp(exponent.high);
    const V low = simd::fma(y, log.low, exponent.low);
    octaves.r += simd::abs(exponent.high) < C::octaves ? low : T{0};
    V result = size == T{1} ? (y == y ? T{1} : y) : octaves.value();
    // A negative base keeps its sign for an odd exponent, and has no real power for a fractional one.
    const V fractional = ((x < T{0}) & (x > -C::infinity)) ? C::nan : result;
    const V whole = simd::rint(y * T(0.5)) == y * T(0.5) ? result : times_sign(result, x);
    result = simd::rint(y) == y ? whole : fractional;
    return ((y == T{0}) | (x == T{1})) ? T{1} : result;
}

template <class V>
STRATA_INLINE V cbrt(V x) {
    using T = Lane<V>;
    using C = Constants<V>;
    const V size = simd::abs(x);
    const auto parts = Decomposed<V>::of(size);
    const V root = Octaves<V>::of_exp(parts.natural(parts.beyond_f()) * C::third.high).value();
    const V inverse = T{1} / (root * root);
    const V refined = simd::fma(simd::fma(size, inverse, -root), C::third.high, root);
    return ((size > T{0}) & (size < C::infinity)) ? times_sign(refined, x) : x;
}

template <class V>
STRATA_INLINE V hypot(V x, V y) {
    using T = Lane<V>;
    using C = Constants<V>;
    constexpr T far = C::single ? T(0x1p90) : static_cast<T>(C::single ? 1 : 0x1p600);
    constexpr T edge = C::single ? T(0x1p50) : static_cast<T>(C::single ? 1 : 0x1p450);
    x = simd::abs(x);
    y = simd::abs(y);
    const V larger = x < y ? y : x;
    const V scale = larger > edge ? 1 / far : larger < 1 / edge ? far : splat<V>(1);
    const V undo = larger > edge ? far : larger < 1 / edge ? 1 / far : splat<V>(1);
    const V length = simd::sqrt(simd::fma(x * scale, x * scale, (y * scale) * (y * scale))) * undo;
    return ((x == C::infinity) | (y == C::infinity)) ? C::infinity : length;
}

} // namespace strata::simd::own
