// Loading and storing packs through pointers. No function here needs more alignment than that of one lane.
#pragma once

#include <strata/kernel/mask.hpp>

namespace strata {
namespace detail {

/// The address of a register's lanes in an array of the pack's elements.
template <class P, class T>
STRATA_INLINE auto* lanes_at(T* first, int r) {
    using Storage = std::conditional_t<std::is_const_v<T>, const typename P::Storage, typename P::Storage>;
    return reinterpret_cast<Storage*>(first) + r * P::per_register;
}

/// A pack's lanes, aligned so that a GPU moves up to 16 bytes of them at a time.
template <class P>
struct alignas(lesser(16, sizeof(P))) WideAccess {
    typename P::Storage lanes[static_cast<unsigned>(P::size)];

    STRATA_INLINE static bool serves(const void* address) {
        return simd::on_device && reinterpret_cast<std::uintptr_t>(address) % alignof(WideAccess) == 0;
    }
};

template <class T, int N>
STRATA_INLINE Pack<T, N> load_lanes(const T* from, LaneMask mask, const Pack<T, N>& fill) {
    using P = Pack<T, N>;
    return P::of_registers([&](int r) {
        return simd::load_masked(lanes_at<P>(from, r), mask >> (r * P::per_register), fill.registers[r]);
    });
}

template <class T, int N>
STRATA_INLINE void store_lanes(T* to, LaneMask mask, const Pack<T, N>& values) {
    using P = Pack<T, N>;
    unrolled<P::register_count>(
        [&](int r) { simd::store_masked(lanes_at<P>(to, r), mask >> (r * P::per_register), values.registers[r]); });
}

template <class T, class Idx, int N>
STRATA_INLINE Pack<T, N> gather_lanes(const T* base, const Pack<Idx, N>& indices, LaneMask mask,
                                      const Pack<T, N>& fill) {
    static_assert(std::is_integral_v<Idx>, "strata: indices must be integers.");
    using P = Pack<T, N>;
    if constexpr (P::register_count == 1 && Pack<Idx, N>::register_count == 1) {
        return P::of_registers(
            [&](int) { return simd::gather(lanes_at<P>(base, 0), indices.registers[0], mask, fill.registers[0]); });
    } else {
        constexpr int half = N / 2;
        return concatenate(
            gather_lanes(base, indices.template part<0, half>(), mask, fill.template part<0, half>()),
            gather_lanes(base, indices.template part<half, half>(), mask >> half, fill.template part<half, half>()));
    }
}

template <class T, class Idx, int N>
STRATA_INLINE void scatter_lanes(T* base, const Pack<Idx, N>& indices, LaneMask mask, const Pack<T, N>& values) {
    static_assert(std::is_integral_v<Idx>, "strata: indices must be integers.");
    using P = Pack<T, N>;
    if constexpr (P::register_count == 1 && Pack<Idx, N>::register_count == 1) {
        simd::scatter(lanes_at<P>(base, 0), indices.registers[0], mask, values.registers[0]);
    } else {
        constexpr int half = N / 2;
        scatter_lanes(base, indices.template part<0, half>(), mask, values.template part<0, half>());
        scatter_lanes(base, indices.template part<half, half>(), mask >> half, values.template part<half, half>());
    }
}

} // namespace detail

template <int N, class T>
STRATA_INLINE Pack<T, N> load(const T* from) {
    using P = Pack<T, N>;
    using Wide = detail::WideAccess<P>;
    if constexpr (simd::on_device) {
        if (Wide::serves(from)) {
            const Wide wide = reinterpret_cast<const Wide*>(from)[simd::opaque_zero()];
            return P::of_registers([&](int r) { return wide.lanes[r]; });
        }
    }
    return P::of_registers([&](int r) { return simd::load<typename P::Register>(detail::lanes_at<P>(from, r)); });
}

template <class T, int N>
STRATA_INLINE void store(T* to, const Pack<T, N>& values) {
    using P = Pack<T, N>;
    using Wide = detail::WideAccess<P>;
    if constexpr (simd::on_device) {
        if (Wide::serves(to)) {
            reinterpret_cast<Wide*>(to)[simd::opaque_zero()] = simd::bit_cast<Wide>(values);
            return;
        }
    }
    unrolled<P::register_count>([&](int r) { simd::store(detail::lanes_at<P>(to, r), values.registers[r]); });
}

/// On x86, writes past the caches where `to` is aligned to a register. That is faster for output larger than the
/// caches.
template <class T, int N>
STRATA_INLINE void store_streaming(T* to, const Pack<T, N>& values) {
    using P = Pack<T, N>;
    if constexpr (simd::on_device) strata::store(to, values);
    else
        unrolled<P::register_count>(
            [&](int r) { simd::store_streaming(detail::lanes_at<P>(to, r), values.registers[r]); });
}

// With a mask, the other lanes touch no memory, and load as zero.

template <class T, class Word, int N>
STRATA_INLINE Pack<T, N> load(const T* from, const BasicMask<Word, N>& mask) {
    return detail::load_lanes(from, mask.bits(), Pack<T, N>{});
}

template <class T, class Word, int N>
STRATA_INLINE void store(T* to, const Pack<T, N>& values, const BasicMask<Word, N>& mask) {
    detail::store_lanes(to, mask.bits(), values);
}

template <class T, class Idx, int N, class Word>
STRATA_INLINE Pack<T, N> gather(const T* base, const Pack<Idx, N>& indices, const BasicMask<Word, N>& mask) {
    return detail::gather_lanes(base, indices, mask.bits(), Pack<T, N>{});
}

template <class T, class Idx, int N>
STRATA_INLINE Pack<T, N> gather(const T* base, const Pack<Idx, N>& indices) {
    return detail::gather_lanes(base, indices, detail::first_lanes(N), Pack<T, N>{});
}

/// Of lanes with the same index, the last wins.
template <class T, class Idx, int N, class Word>
STRATA_INLINE void scatter(T* base, const Pack<Idx, N>& indices, const Pack<T, N>& values,
                           const BasicMask<Word, N>& mask) {
    detail::scatter_lanes(base, indices, mask.bits(), values);
}

template <class T, class Idx, int N>
STRATA_INLINE void scatter(T* base, const Pack<Idx, N>& indices, const Pack<T, N>& values) {
    detail::scatter_lanes(base, indices, detail::first_lanes(N), values);
}

} // namespace strata
