// Comparisons of packs, and choices by their results. For scalars, a mask is a bool.
#pragma once

#include <strata/kernel/pack.hpp>

namespace strata {

/// One truth value for each lane. `Word` is the signed integer as large as the lanes that were compared.
template <class Word, int N>
struct BasicMask {
    using Words = Pack<Word, N>;
    /// All ones or all zeros.
    Words words;

    BasicMask() = default;
    STRATA_INLINE explicit BasicMask(const Words& ones_or_zeros) : words(ones_or_zeros) {}
    STRATA_INLINE BasicMask(bool value) : words(value ? -1 : 0) {}
    template <class Other>
    STRATA_INLINE BasicMask(const BasicMask<Other, N>& other) : words(convert<Word>(other.words)) {}

    template <class T = bool>
    explicit operator bool() const {
        static_assert(detail::never<T>, "strata: a mask has a value for each lane, so use select, any or all.");
        return false;
    }

    STRATA_INLINE bool operator[](int lane) const { return words[lane] != 0; }

    /// Bit k is lane k.
    STRATA_INLINE std::uint64_t bits() const {
        std::uint64_t all = 0;
        unrolled<Words::register_count>(
            [&](int r) { all |= simd::mask_bits(words.registers[r]) << (r * Words::per_register); });
        return all;
    }

    STRATA_INLINE friend BasicMask operator!(const BasicMask& a) { return BasicMask(a.words ^ Word{-1}); }
    template <class Other>
    STRATA_INLINE BasicMask operator&&(const Other& other) const {
        return BasicMask(words & BasicMask(other).words);
    }
    template <class Other>
    STRATA_INLINE BasicMask operator||(const Other& other) const {
        return BasicMask(words | BasicMask(other).words);
    }
    template <std::same_as<bool> Bool>
    STRATA_INLINE friend BasicMask operator&&(Bool a, const BasicMask& b) {
        return b && a;
    }
    template <std::same_as<bool> Bool>
    STRATA_INLINE friend BasicMask operator||(Bool a, const BasicMask& b) {
        return b || a;
    }
};

/// What comparing two Pack<T, N> gives. It converts to the mask of any other T.
template <class T, int N>
using Mask = BasicMask<std::make_signed_t<simd::Unsigned<sizeof(T)>>, N>;

namespace detail {

/// Applies a predicate of registers to operands of the type X.
template <class X, class F, class... Operands>
STRATA_INLINE auto compare(const F& predicate, const Operands&... operands) {
    if constexpr (PackType<X>) {
        using Result = Mask<Scalar<X>, X::size>;
        return Result(Result::Words::of_registers([&](int r) {
            const auto holds = predicate(X(operands).registers[r]...);
            if constexpr (X::per_register == 1) return holds ? -1 : 0;
            else return simd::bit_cast<typename Result::Words::Register>(holds);
        }));
    } else {
        return static_cast<bool>(predicate(static_cast<X>(operands)...));
    }
}

} // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define STRATA_PACK_COMPARISON(op)                                                                                     \
    template <Numeric A, Numeric B>                                                                                    \
    STRATA_INLINE auto operator op(A a, B b) {                                                                         \
        static_assert(std::is_arithmetic_v<Scalar<detail::Common<A, B>>>,                                              \
                      "strata: this type only stores values, so compare strata::convert<float>(values).");             \
        return detail::compare<detail::Common<A, B>>([](auto x, auto y) { return x op y; }, a, b);                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
STRATA_PACK_COMPARISON(==) STRATA_PACK_COMPARISON(!=) STRATA_PACK_COMPARISON(<) STRATA_PACK_COMPARISON(<=)
STRATA_PACK_COMPARISON(>) STRATA_PACK_COMPARISON(>=)
// clang-format on

#undef STRATA_PACK_COMPARISON

    /// `yes` where the mask holds and `no` elsewhere.
    template <Numeric A, Numeric B>
    STRATA_INLINE detail::Common<A, B> select(bool condition, A yes, B no) {
    using X = detail::Common<A, B>;
    return condition ? static_cast<X>(yes) : static_cast<X>(no);
}

template <class Word, int N, Numeric A, Numeric B>
STRATA_INLINE auto select(const BasicMask<Word, N>& mask, A yes, B no) {
    using X = detail::Common<Pack<Scalar<detail::Common<A, B>>, N>, A, B>;
    const Mask<Scalar<X>, N> sized = mask;
    return X::of_registers(
        [&](int r) { return sized.words.registers[r] != 0 ? X(yes).registers[r] : X(no).registers[r]; });
}

STRATA_INLINE bool any(bool value) { return value; }
STRATA_INLINE bool all(bool value) { return value; }

template <class Word, int N>
STRATA_INLINE bool any(const BasicMask<Word, N>& mask) {
    return mask.bits() != 0;
}

template <class Word, int N>
STRATA_INLINE bool all(const BasicMask<Word, N>& mask) {
    return mask.bits() == detail::first_lanes(N);
}

} // namespace strata
