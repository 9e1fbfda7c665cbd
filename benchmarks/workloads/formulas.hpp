// The arithmetic that strata's workloads and their twins have in common. `Math` supplies the elementary functions.
#pragma once

#include <strata/core/vec.hpp>

#include <cmath>
#include <cstdint>

namespace bench {

#define BENCH_FUNCTION(space, name)                                                                                    \
    STRATA_INLINE static auto name(auto x) { return space::name(x); }
// clang-format off
#define BENCH_MATH(Name, space) struct Name { \
    BENCH_FUNCTION(space, exp) BENCH_FUNCTION(space, expm1) BENCH_FUNCTION(space, log) BENCH_FUNCTION(space, log1p) \
    BENCH_FUNCTION(space, sin) BENCH_FUNCTION(space, cos) BENCH_FUNCTION(space, asin) BENCH_FUNCTION(space, sqrt) \
    BENCH_FUNCTION(space, erf) }
// clang-format on
BENCH_MATH(StandardMath, std);

/// A European call, for a float or a pack of them.
template <class Math>
STRATA_INLINE auto call_price(auto spot, auto strike, auto years) {
    constexpr float rate = 0.02F, volatility = 0.3F, root_half = 0.70710678F;
    const auto spread = Math::sqrt(years) * volatility;
    const auto d1 = (Math::log(spot / strike) + years * (rate + 0.5F * volatility * volatility)) / spread;
    const auto n1 = Math::erf(d1 * root_half) * 0.5F + 0.5F;
    const auto n2 = Math::erf((d1 - spread) * root_half) * 0.5F + 0.5F;
    return spot * n1 - strike * Math::exp(years * -rate) * n2;
}

inline constexpr float softening = 1e-2F;
inline constexpr float cut_off_squared = 9;

/// The Lennard-Jones force over the distance.
STRATA_INLINE auto pair_force(auto squared) {
    const auto inverse = 1 / squared;
    const auto sixth = inverse * inverse * inverse;
    return inverse * sixth * (48 * sixth - 24);
}

struct Digest {
    std::uint32_t words[4];
};

/// The integer part of 2^32 |sin(step + 1)|, from the sine's recurrence.
consteval std::uint32_t md5_constant(int step) {
    long double before = 0;
    long double sine = 0.8414709848078965066525L;
    for (int k = 0; k < step; ++k) {
        const long double next = 2 * 0.5403023058681397174009L * sine - before;
        before = sine;
        sine = next;
    }
    return static_cast<std::uint32_t>((sine < 0 ? -sine : sine) * 0x1p32L);
}

template <int Step>
inline constexpr std::uint32_t md5_constant_of = md5_constant(Step);

/// The steps of RFC 1321 from `Step` on, for a message of six bytes.
template <int Step = 0>
STRATA_INLINE Digest md5_steps(std::uint32_t a, std::uint32_t b, std::uint32_t c, std::uint32_t d, std::uint32_t low,
                               std::uint32_t high) {
    if constexpr (Step == 64) {
        return {{a, b, c, d}};
    } else {
        constexpr int round = Step / 16;
        constexpr int word = (round == 0   ? Step
                              : round == 1 ? 5 * Step + 1
                              : round == 2 ? 3 * Step + 5
                                           : 7 * Step) %
                             16;
        constexpr int turns[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
        constexpr int turn = turns[round][Step % 4];
        const std::uint32_t mixed = round == 0   ? (b & c) | (~b & d)
                                    : round == 1 ? (d & b) | (~d & c)
                                    : round == 2 ? b ^ c ^ d
                                                 : c ^ (b | ~d);
        const std::uint32_t sum = a + mixed + md5_constant_of<Step> +
                                  (word == 0    ? low
                                   : word == 1  ? high
                                   : word == 14 ? 48
                                                : 0);
        return md5_steps<Step + 1>(d, b + (sum << turn | sum >> (32 - turn)), b, c, low, high);
    }
}

/// Whether this is the digest of the six letters that `key` names, with five bits each from 'a' on.
STRATA_INLINE bool has_digest(std::uint32_t key, const Digest& wanted) {
    const auto letter = [key](int k) { return ('a' + (key >> 5 * k & 31)) << 8 * (k % 4); };
    constexpr std::uint32_t a = 0x67452301, b = 0xefcdab89, c = 0x98badcfe, d = 0x10325476;
    const Digest found =
        md5_steps(a, b, c, d, letter(0) | letter(1) | letter(2) | letter(3), letter(4) | letter(5) | 0x800000);
    return (((found.words[0] + a) ^ wanted.words[0]) | ((found.words[1] + b) ^ wanted.words[1]) |
            ((found.words[2] + c) ^ wanted.words[2]) | ((found.words[3] + d) ^ wanted.words[3])) == 0;
}

/// A made-up mechanism of reversible reactions A + B = C + D, of the size of one for ethylene.
struct Mechanism {
    static constexpr int species = 22;
    static constexpr int reactions = 206;

    STRATA_INLINE static constexpr int partner(int reaction, int place) {
        return (reaction * (2 * place + 1) + reaction / species * place * place + 5 * place) % species;
    }

    /// Arrhenius's law: the rate is exp(log_factor) T^power exp(-barrier / T).
    STRATA_INLINE static constexpr double log_factor(int reaction) { return 2 + reaction % 7; }
    STRATA_INLINE static constexpr double power(int reaction) { return 0.25 * (reaction % 5) - 0.5; }
    STRATA_INLINE static constexpr double barrier(int reaction) { return 40.0 * reaction; }

    /// Gibbs's energy over RT, in the form of NASA's polynomials.
    STRATA_INLINE static auto gibbs(int which, auto kelvin, auto log_kelvin, auto inverse) {
        return (2.5 + 0.01 * which) * (1 - log_kelvin) - kelvin * (1e-5 * which + 1e-9 * kelvin) +
               90.0 * which * inverse;
    }

    /// `concentration(k)` is a species', and `store(k, rate)` takes its net rate of production.
    template <class Math, class Real, class Concentration, class Store>
    STRATA_INLINE static void rates(Real kelvin, const Concentration& concentration, const Store& store) {
        const Real log_kelvin = Math::log(kelvin);
        const Real inverse = 1 / kelvin;
        Real amount[species], weight[species], rate[species];
        for (int k = 0; k < species; ++k) {
            amount[k] = concentration(k);
            weight[k] = Math::exp(gibbs(k, kelvin, log_kelvin, inverse));
            rate[k] = 0;
        }
        for (int r = 0; r < reactions; ++r) {
            const int a = partner(r, 0), b = partner(r, 1), c = partner(r, 2), d = partner(r, 3);
            const Real forward = Math::exp(log_factor(r) + power(r) * log_kelvin - barrier(r) * inverse);
            const Real net = forward * (amount[a] * amount[b] -
                                        amount[c] * amount[d] * weight[c] * weight[d] / (weight[a] * weight[b]));
            rate[a] -= net, rate[b] -= net, rate[c] += net, rate[d] += net;
        }
        for (int k = 0; k < species; ++k) store(k, rate[k]);
    }
};

} // namespace bench
