// 16-bit floating-point numbers, for storage. Arithmetic on them is done in float.
#pragma once

#include <strata/backend/simd/narrow_float.hpp>
#include <strata/kernel/math.hpp>

namespace strata {

/// Conversions round to nearest even, once. It has the bits of CUDA's and HIP's type of the same format.
template <class Format>
struct NarrowFloat {
    using Bits = std::uint16_t;
    using is_narrow_float = void;
    Bits bits;

    NarrowFloat() = default;

    template <class T>
        requires std::is_arithmetic_v<T>
    STRATA_INLINE NarrowFloat(T value) : bits(narrow(value).bits) {}

    STRATA_INLINE operator float() const { return widen(*this); }

    // For scalars and packs; strata::convert calls them.

    template <class X>
    STRATA_INLINE static Like<float, X> widen(const X& x) {
        const auto words = convert<std::uint32_t>(strata::bit_cast<Bits>(x));
        return strata::bit_cast<float>(detail::lanewise<Like<std::uint32_t, X>>(
            [](auto word) { return simd::to_bits(Format::widen(word)); }, words));
    }

    template <class X>
    STRATA_INLINE static Like<NarrowFloat, X> narrow(const X& x) {
        const auto words = detail::lanewise<Like<std::uint32_t, X>>(
            []<class U>(U word) { return Format::narrow(simd::bit_cast<simd::Like<float, U>>(word)); },
            odd_float_bits(x));
        return strata::bit_cast<NarrowFloat>(convert<Bits>(words));
    }

private:
    /// Rounding to the neighbouring float whose last bit is set keeps a second rounding from seeing a false tie.
    template <class X>
    STRATA_INLINE static Like<std::uint32_t, X> odd_float_bits(const X& x) {
        if constexpr (std::is_same_v<Scalar<X>, float>) {
            return strata::bit_cast<std::uint32_t>(x);
        } else {
            const auto exact = strata::fabs(convert<double>(x));
            const auto rounded = strata::fabs(convert<double>(convert<float>(convert<double>(x))));
            const auto nearest = strata::bit_cast<std::uint32_t>(convert<float>(convert<double>(x)));
            return select(rounded > exact, (nearest - 1U) | 1U, select(rounded < exact, nearest | 1U, nearest));
        }
    }
};

/// IEEE 754 binary16: 11 significant bits, up to 65,504.
using Half = NarrowFloat<simd::Binary16>;
/// The upper half of a float: 8 significant bits.
using BFloat16 = NarrowFloat<simd::Brain16>;

} // namespace strata
