// A fixed-point number that holds any sum of doubles exactly (Kulisch's accumulator).
#pragma once

#include <strata/kernel/atomic.hpp>
#include <strata/kernel/bits.hpp>
#include <strata/kernel/math.hpp>

#include <limits>

namespace strata::detail {

/// Digit k counts 2^(32 k - 1074). Digits have room for 2^31 additions before they must carry, and adding integers
/// gives the same in any order.
struct ExactNumber {
    static constexpr int digits = 68;
    /// After the digits come counts of the values that have none.
    enum Special : unsigned char { not_a_number = digits, plus_infinity, minus_infinity, words };

    std::int64_t at[words];

    /// Any thread of the block may call it.
    STRATA_FN void add(double value) {
        const auto bits = strata::bit_cast<std::uint64_t>(value);
        const auto exponent = static_cast<int>(bits >> 52 & 0x7ff);
        if (exponent == 0x7ff) {
            atomic_add(at[value != value ? not_a_number : value > 0 ? plus_infinity : minus_infinity], 1, block_scope);
            return;
        }
        const std::uint64_t mantissa = (bits & ~std::uint64_t{0} >> 12) | (exponent > 0 ? std::uint64_t{1} << 52 : 0);
        const int place = exponent > 0 ? exponent - 1 : 0;
        const std::uint64_t above = mantissa >> (32 - place % 32);
        const std::uint64_t parts[] = {mantissa << place % 32 & 0xffffffff, above & 0xffffffff, above >> 32};
        unrolled<3>([&](int k) {
            const auto part = static_cast<std::int64_t>(parts[k]);
            if (part != 0) atomic_add(at[place / 32 + k], value < 0 ? -part : part, block_scope);
        });
    }

    /// Adds one word to a number that other blocks add to, with its carry.
    STRATA_FN void add_word_to(ExactNumber& total, Index word) const {
        const std::int64_t carry = word + 1 < digits ? at[word] >> 32 : 0;
        const std::int64_t rest = at[word] - carry * (std::int64_t{1} << 32);
        if (rest != 0) atomic_add(total.at[word], rest);
        if (carry != 0) atomic_add(total.at[word + 1], carry);
    }

    /// To nearest even. Zero is positive. The number is spent afterwards.
    template <class T>
    STRATA_FN T rounded() {
        using Limits = std::numeric_limits<T>;
        if (at[not_a_number] != 0 || (at[plus_infinity] != 0 && at[minus_infinity] != 0)) return Limits::quiet_NaN();
        if (at[plus_infinity] != 0 || at[minus_infinity] != 0)
            return at[plus_infinity] != 0 ? Limits::infinity() : -Limits::infinity();
        const bool negative = carry_through(1) < 0;
        if (negative) carry_through(-1);
        int top = digits - 1;
        while (top > 0 && at[top] == 0) --top;
        const int length = 32 * top + 64 - static_cast<int>(strata::countl_zero(static_cast<std::uint64_t>(at[top])));
        // The last place of the result. A sum of T has no bits below those of T's denormals.
        const int last = static_cast<int>(greater(0, length - Limits::digits));
        std::uint64_t mantissa = 0;
        for (int place = length - 1; place >= last; --place) mantissa = 2 * mantissa + bit(place);
        if (last > 0 && bit(last - 1) != 0 && (mantissa % 2 != 0 || has_bits_below(last - 1))) ++mantissa;
        return strata::ldexp(negative ? -static_cast<T>(mantissa) : static_cast<T>(mantissa), last - 1074);
    }

private:
    /// Multiplies by `sign` and leaves all digits but the top one below 2^32 and not negative. Returns the top one.
    STRATA_FN std::int64_t carry_through(int sign) {
        std::int64_t carry = 0;
        for (int k = 0; k + 1 < digits; ++k) {
            carry += sign * at[k];
            at[k] = carry & 0xffffffff;
            carry >>= 32;
        }
        return at[digits - 1] = sign * at[digits - 1] + carry;
    }

    STRATA_FN std::uint64_t bit(int place) const {
        return static_cast<std::uint64_t>(at[place / 32]) >> place % 32 & 1;
    }

    STRATA_FN bool has_bits_below(int place) const {
        std::int64_t below = at[place / 32] & ((std::int64_t{1} << place % 32) - 1);
        for (int k = 0; k < place / 32; ++k) below |= at[k];
        return below != 0;
    }
};

} // namespace strata::detail
