// Conversions between float and the 16-bit formats, which are held in 32-bit lanes. Rounding is to nearest even.
#pragma once

#include <strata/backend/simd/arithmetic.hpp>

namespace strata::simd {

struct Binary16 {
    template <class U>
    STRATA_INLINE static Like<float, U> widen(U bits) {
        using V = Like<float, U>;
#if defined(__CUDA_ARCH__)
        V value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(static_cast<std::uint16_t>(bits)));
        return value;
#else
        const U size = (bits & 0x7fffU) << 13;
        const U normal = size + (size >= (0x7c00U << 13) ? splat<U>(224U << 23) : splat<U>(112U << 23));
        const V denormal = simd::bit_cast<V>(size + (113U << 23)) - 0x1p-14F;
        return simd::bit_cast<V>((size < (1U << 23) ? to_bits(denormal) : normal) | (bits & 0x8000U) << 16);
#endif
    }

    template <class V>
    STRATA_INLINE static Bits<V> narrow(V value) {
#if defined(__CUDA_ARCH__)
        std::uint16_t bits;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
        return bits;
#else
        const V size = simd::abs(value);
        const Bits<V> bits = to_bits(size);
        const Bits<V> normal = (bits - (112U << 23) + 0xfffU + (bits >> 13 & 1U)) >> 13;
        // The sum's last place is that of a denormal half.
        const Bits<V> finite = size < 0x1p-14F ? to_bits(size + 0.5F) - 0x3f000000U : normal;
        const Bits<V> beyond = size == size ? splat<Bits<V>>(0x7c00U) : splat<Bits<V>>(0x7e00U);
        return (size < 0x1p16F ? finite : beyond) | (to_bits(value) >> 16 & 0x8000U);
#endif
    }
};

struct Brain16 {
    template <class U>
    STRATA_INLINE static Like<float, U> widen(U bits) {
        return simd::bit_cast<Like<float, U>>(bits << 16);
    }

    template <class V>
    STRATA_INLINE static Bits<V> narrow(V value) {
        const Bits<V> bits = to_bits(value);
        return (value == value ? bits + 0x7fffU + (bits >> 16 & 1U) : bits | 0x400000U) >> 16;
    }
};

} // namespace strata::simd
