// Integer operations on registers with unsigned lanes.
#pragma once

#include <strata/backend/simd/memory.hpp>

namespace strata::simd {

/// A word of V's lane type in which groups of `width` ones and zeros alternate, starting with ones.
template <class V>
constexpr Lane<V> alternating(int width) {
    return static_cast<Lane<V>>(~std::uint64_t{0} / ((std::uint64_t{1} << width) + 1));
}

template <class V>
inline constexpr int lane_bits = 8 * sizeof(Lane<V>);
template <class V>
inline constexpr int doublings = detail::floor_log2(lane_bits<V>);

/// Swaps neighbouring groups of bits, of each width from 2^First up.
template <int First, class V>
STRATA_INLINE V swap_groups(V x) {
    if constexpr (First >= doublings<V>) {
        return x;
    } else {
        constexpr int width = 1 << First;
        constexpr Lane<V> even = alternating<V>(width);
        return swap_groups<First + 1>(static_cast<V>((x >> width & even) | (x & even) << width));
    }
}

template <class V>
STRATA_INLINE V reverse_bits(V x) {
#if STRATA_DEVICE_PASS
    return static_cast<V>(__brevll(x) >> (64 - lane_bits<V>));
#else
    return swap_groups<0>(x);
#endif
}

template <int Step = 0, class V>
STRATA_INLINE V popcount(V x) {
#if STRATA_DEVICE_PASS
    return static_cast<V>(__popcll(x));
#else
    if constexpr (lane_count<V> == 1) {
        return static_cast<V>(__builtin_popcountll(x));
    } else if constexpr (Step == doublings<V>) {
        return x;
    } else {
        constexpr Lane<V> even = alternating<V>(1 << Step);
        return popcount<Step + 1>((x & even) + (x >> (1 << Step) & even));
    }
#endif
}

template <class V>
STRATA_INLINE V countl_zero(V x) {
#if STRATA_DEVICE_PASS
    return static_cast<V>(__clzll(static_cast<long long>(x)) - (64 - lane_bits<V>));
#else
    if constexpr (lane_count<V> == 1) {
        return static_cast<V>(x == 0 ? lane_bits<V> : __builtin_clzll(x) - (64 - lane_bits<V>));
    } else {
        unrolled<doublings<V>>([&](int step) { x |= x >> (1 << step); });
        return popcount(~x);
    }
#endif
}

/// The upper half of the product.
template <class V>
STRATA_INLINE V multiply_high(V a, V b) {
    if constexpr (lane_count<V> == 1 && sizeof(V) < 8) {
#if STRATA_X86 && defined(__AVX512DQ__) && !defined(__clang__)
        // GCC has no 512-bit widening multiplication, and would vectorize the whole loop at 256 bits. A factor of 33
        // bits makes it use the 64-bit one.
        if constexpr (sizeof(V) == 4) return static_cast<V>(a * (std::uint64_t{1} << 32 | b) >> 32) - a;
#endif
        return static_cast<V>(std::uint64_t{a} * b >> lane_bits<V>);
    } else if constexpr (lane_count<V> == 1) {
#if STRATA_DEVICE_PASS
        return __umul64hi(a, b);
#else
        return static_cast<V>(__uint128_t{a} * b >> 64);
#endif
#if STRATA_X86 && defined(__AVX2__)
    } else if constexpr (sizeof(Lane<V>) == 4 && sizeof(V) >= 32) {
        using Wide = Vector<std::uint64_t, lane_count<V> / 2>;
        const auto product = [](Wide x, Wide y) {
            if constexpr (sizeof(V) == 64) asm("vpmuludq %2, %1, %0" : "=v"(x) : "v"(x), "v"(y));
            else asm("vpmuludq %2, %1, %0" : "=x"(x) : "x"(x), "x"(y));
            return x;
        };
        const auto x = simd::bit_cast<Wide>(a);
        const auto y = simd::bit_cast<Wide>(b);
        return simd::bit_cast<V>(product(x, y) >> 32 | (product(x >> 32, y >> 32) & 0xffffffff00000000U));
#endif
    } else {
        return each_lane([](auto x, auto y) { return multiply_high(x, y); }, a, b);
    }
}

} // namespace strata::simd
