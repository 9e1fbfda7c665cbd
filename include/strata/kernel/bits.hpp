// Bit operations on unsigned integers and packs of them. A count has the type of its argument.
#pragma once

#include <strata/backend/simd/integer.hpp>
#include <strata/kernel/pack.hpp>

namespace strata {
namespace detail {

template <class X, class F, class... Operands>
STRATA_INLINE X bitwise(const F& function, const Operands&... operands) {
    static_assert(std::is_unsigned_v<Scalar<X>>, "strata: bit operations take unsigned integers or packs of them.");
    return lanewise<X>(function, operands...);
}

} // namespace detail

#define STRATA_BITWISE(name, expression)                                                                               \
    template <Numeric A>                                                                                               \
    STRATA_INLINE auto name(A a) {                                                                                     \
        return detail::bitwise<detail::Common<A>>([]<class V>(V x) { return expression; }, a);                         \
    }

STRATA_BITWISE(popcount, simd::popcount(x))
STRATA_BITWISE(countl_zero, simd::countl_zero(x))
STRATA_BITWISE(countr_zero, simd::popcount(static_cast<V>(static_cast<V>(~x) & static_cast<V>(x - 1U))))
STRATA_BITWISE(reverse_bits, simd::reverse_bits(x))
STRATA_BITWISE(byteswap, simd::swap_groups<3>(x))

#undef STRATA_BITWISE

/// `places` may be negative or exceed the width.
template <Numeric A>
STRATA_INLINE auto rotl(A a, int places) {
    constexpr unsigned width = 8 * sizeof(Scalar<A>);
    const auto left = static_cast<int>(static_cast<unsigned>(places) % width);
    const auto right = static_cast<int>((0U - static_cast<unsigned>(places)) % width);
    return detail::bitwise<detail::Common<A>>([&](auto x) { return x << left | x >> right; }, a);
}

template <Numeric A>
STRATA_INLINE auto rotr(A a, int places) {
    return strata::rotl(a, -(places % 64));
}

/// The upper half of the full product.
template <Numeric A, Numeric B>
STRATA_INLINE auto multiply_high(A a, B b) {
    return detail::bitwise<detail::Common<A, B>>([](auto x, auto y) { return simd::multiply_high(x, y); }, a, b);
}

} // namespace strata
