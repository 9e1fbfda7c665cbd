// What each atomic operation computes, on every back-end.
#pragma once

#include <strata/core/config.hpp>

#include <cstdint>
#include <type_traits>

namespace strata::detail {

enum class AtomicOp : unsigned char { add, min, max, bit_and, bit_or, bit_xor, exchange };

template <class T>
STRATA_INLINE bool same_bits(T a, T b) {
    using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    if constexpr (std::is_integral_v<T>) return a == b;
    else return __builtin_bit_cast(Bits, a) == __builtin_bit_cast(Bits, b);
}

/// Sums of integers wrap, as they do in hardware. Min and max pass over NaN, and put -0 below +0.
template <AtomicOp Op, class T>
STRATA_INLINE T updated(T old, T value) {
    if constexpr (Op == AtomicOp::add && std::is_integral_v<T>) {
        using Unsigned = std::make_unsigned_t<T>;
        return static_cast<T>(static_cast<Unsigned>(old) + static_cast<Unsigned>(value));
    } else if constexpr (Op == AtomicOp::min || Op == AtomicOp::max) {
        const T low = Op == AtomicOp::min ? value : old;
        const T high = Op == AtomicOp::min ? old : value;
        if constexpr (std::is_floating_point_v<T>)
            if (old != old || (same_bits(low, -T{0}) && high == 0)) return value;
        return low < high ? value : old;
    } else if constexpr (Op == AtomicOp::add) return old + value;
    else if constexpr (Op == AtomicOp::bit_and) return old & value;
    else if constexpr (Op == AtomicOp::bit_or) return old | value;
    else if constexpr (Op == AtomicOp::bit_xor) return old ^ value;
    else return value;
}

} // namespace strata::detail
