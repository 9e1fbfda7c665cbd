// Moving registers to and from memory. A mask is a word with one bit for each lane.
#pragma once

#include <strata/backend/simd/register.hpp>
#include <strata/core/shuffle.hpp>

namespace strata::simd {

#if STRATA_X86
// The types that the compilers' x86 built-ins take. <immintrin.h> would double a small program's compile time.
template <class V>
using X86Lane = std::conditional_t<
    sizeof(Lane<V>) == 1, char,
    std::conditional_t<sizeof(Lane<V>) == 2, short, std::conditional_t<sizeof(Lane<V>) == 4, int, long long>>>;
template <class V>
using X86Mask = Unsigned<(lane_count<V> + 7) / 8>;

#if defined(__clang__)
template <class V>
using X86IndexMask = X86Mask<V>;
template <class V>
using X86Element = std::conditional_t<(sizeof(Lane<V>) < 4), Like<X86Lane<V>, V>, X86Lane<V>>;
#else
template <class V>
using X86IndexMask = std::conditional_t<lane_count<V> == 16, short, char>;
template <class V>
using X86Element = X86Lane<V>;
#endif

template <class V>
STRATA_INLINE Like<X86Lane<V>, V> x86(V value) {
    return simd::bit_cast<Like<X86Lane<V>, V>>(value);
}
#endif

// `with(builtin)` for the built-in whose name has the letter of V's lane size between `before` and `after`.
#if STRATA_X86 && defined(__AVX512BW__)
#define STRATA_AVX512(with, before, after, b, w, d, q)                                                                 \
    if constexpr (sizeof(V) == 64 && sizeof(Lane<V>) == 1) with(before##b##after);                                     \
    else if constexpr (sizeof(V) == 64 && sizeof(Lane<V>) == 2) with(before##w##after);                                \
    else if constexpr (sizeof(V) == 64 && sizeof(Lane<V>) == 4) with(before##d##after);                                \
    else if constexpr (sizeof(V) == 64) with(before##q##after);                                                        \
    else
#elif STRATA_X86 && defined(__AVX512F__)
#define STRATA_AVX512(with, before, after, b, w, d, q)                                                                 \
    if constexpr (sizeof(V) == 64 && sizeof(Lane<V>) == 4) with(before##d##after);                                     \
    else if constexpr (sizeof(V) == 64) with(before##q##after);                                                        \
    else
#else
#define STRATA_AVX512(with, before, after, b, w, d, q)
#endif

#if STRATA_X86 && defined(__AVX2__)
#define STRATA_AVX2(with, before, after, d, q)                                                                         \
    if constexpr (sizeof(V) == 32 && sizeof(Lane<V>) == 4) with(before##d##after);                                     \
    else if constexpr (sizeof(V) == 32 && sizeof(Lane<V>) == 8) with(before##q##after);                                \
    else
#else
#define STRATA_AVX2(with, before, after, d, q)
#endif

// Each function below tries the instruction sets from the widest down, and ends with a loop over lanes.
// clang-format off

/// Of the result of a comparison.
template <class V>
STRATA_INLINE LaneMask mask_bits(V mask) {
#define STRATA_WIDE(builtin) return builtin(x86(mask), x86(V{}), 4, static_cast<X86Mask<V>>(-1))
#define STRATA_NARROW(builtin) \
    return static_cast<unsigned>(builtin(simd::bit_cast<Like<std::conditional_t<sizeof(Lane<V>) == 4, float, double>, V>>(mask)))
    STRATA_AVX512(STRATA_WIDE, __builtin_ia32_cmp, 512_mask, b, w, d, q)
    STRATA_AVX2(STRATA_NARROW, __builtin_ia32_movmskp, 256, s, d) {
        LaneMask bits = 0;
        for (int k = 0; k < lane_count<V>; ++k) bits |= LaneMask{lane(mask, k) != 0} << k;
        return bits;
    }
#undef STRATA_WIDE
#undef STRATA_NARROW
}

/// The inverse, with lanes as large as those of V, which are 4 bytes or more.
template <class V>
STRATA_INLINE auto mask_lanes(LaneMask bits) {
    return (splat<Bits<V>>(bits) & simd::generate<Bits<V>>([](int k) { return 1U << k; })) != 0U;
}

/// Lanes outside the mask touch no memory, and come from `fill`.
template <class V>
STRATA_INLINE V load_masked(const Lane<V>* from, LaneMask mask, V fill) {
#define STRATA_WIDE(builtin) \
    return simd::bit_cast<V>(builtin(reinterpret_cast<const X86Element<V>*>(from), x86(fill), static_cast<X86Mask<V>>(mask)))
#define STRATA_NARROW(builtin) \
    return mask_lanes<V>(mask) \
        ? simd::bit_cast<V>(builtin(reinterpret_cast<const decltype(x86(fill))*>(from), x86(mask_lanes<V>(mask)))) : fill
    STRATA_AVX512(STRATA_WIDE, __builtin_ia32_loaddqu, i512_mask, q, h, s, d)
    STRATA_AVX2(STRATA_NARROW, __builtin_ia32_maskload, 256, d, q)
    return simd::generate<V>([&](int k) { return (mask >> k & 1) != 0 ? from[k] : lane(fill, k); });
#undef STRATA_WIDE
#undef STRATA_NARROW
}

template <class V>
STRATA_INLINE void store_masked(Lane<V>* to, LaneMask mask, V value) {
#define STRATA_WIDE(builtin) builtin(reinterpret_cast<X86Element<V>*>(to), x86(value), static_cast<X86Mask<V>>(mask))
#define STRATA_NARROW(builtin) builtin(reinterpret_cast<decltype(x86(value))*>(to), x86(mask_lanes<V>(mask)), x86(value))
    STRATA_AVX512(STRATA_WIDE, __builtin_ia32_storedqu, i512_mask, q, h, s, d)
    STRATA_AVX2(STRATA_NARROW, __builtin_ia32_maskstore, 256, d, q)
    for (int k = 0; k < lane_count<V>; ++k) if ((mask >> k & 1) != 0) to[k] = lane(value, k);
#undef STRATA_WIDE
#undef STRATA_NARROW
}

// `with(builtin)` for AVX-512's gather or scatter of V with the signed indices Idx.
#if STRATA_X86 && defined(__AVX512F__)
#define STRATA_INDEXED(with, verb) \
    constexpr bool fits = (sizeof(V) == 64 || sizeof(Idx) == 64) && std::is_signed_v<Lane<Idx>>; \
    constexpr int sizes = fits ? 10 * sizeof(Lane<V>) + sizeof(Lane<Idx>) : 0; \
    if constexpr (sizes == 44) with(verb##siv16si); \
    else if constexpr (sizes == 48) with(verb##div16si); \
    else if constexpr (sizes == 84) with(verb##siv8di); \
    else if constexpr (sizes == 88) with(verb##div8di); \
    else
#else
#define STRATA_INDEXED(with, verb)
#endif

template <class V, class Idx>
STRATA_INLINE V gather(const Lane<V>* base, Idx indices, LaneMask mask, V fill) {
#define STRATA_WIDE(builtin) \
    return simd::bit_cast<V>(builtin(x86(fill), base, x86(indices), static_cast<X86IndexMask<V>>(mask), sizeof(Lane<V>)))
    STRATA_INDEXED(STRATA_WIDE, __builtin_ia32_gather)
    return simd::generate<V>([&](int k) { return (mask >> k & 1) != 0 ? base[lane(indices, k)] : lane(fill, k); });
#undef STRATA_WIDE
}

/// Of lanes with the same index, the last wins.
template <class V, class Idx>
STRATA_INLINE void scatter(Lane<V>* base, Idx indices, LaneMask mask, V value) {
#define STRATA_WIDE(builtin) builtin(base, static_cast<X86IndexMask<V>>(mask), x86(indices), x86(value), sizeof(Lane<V>))
    STRATA_INDEXED(STRATA_WIDE, __builtin_ia32_scatter)
    for (int k = 0; k < lane_count<V>; ++k) if ((mask >> k & 1) != 0) base[lane(indices, k)] = lane(value, k);
#undef STRATA_WIDE
}

// clang-format on

#undef STRATA_INDEXED
#undef STRATA_AVX2
#undef STRATA_AVX512

/// An index for a wide access, which nvcc would split if it saw the same address in a narrow one. It costs nothing.
STRATA_INLINE int opaque_zero() {
    int zero = 0;
#if defined(__CUDA_ARCH__)
    asm("" : "+r"(zero));
#endif
    return zero;
}

/// Lanes at any address of their own type.
template <class V>
struct Unaligned {
    // NOLINTNEXTLINE(modernize-use-using): g++ needs a typedef
    typedef V Type __attribute__((aligned(alignof(Lane<V>)), may_alias));
};

template <class V>
STRATA_INLINE V load(const Lane<V>* from) {
    return *reinterpret_cast<const typename Unaligned<V>::Type*>(from);
}

template <class V>
STRATA_INLINE void store(Lane<V>* to, V value) {
    *reinterpret_cast<typename Unaligned<V>::Type*>(to) = value;
}

inline constexpr bool can_stream = STRATA_X86;

#if STRATA_X86 && defined(__AVX512F__)
template <std::size_t Bytes>
inline constexpr bool can_compress = Bytes == 4 || Bytes == 8;

/// Of a register's worth of elements, writes those that the mask names side by side, and returns how many they are.
template <std::size_t Bytes>
__attribute__((always_inline)) inline int compress(const void* from, LaneMask mask, void* to) {
    using V = Vector<Unsigned<Bytes>, 64 / Bytes>;
    const auto values = x86(load_masked(static_cast<const Lane<V>*>(from), mask, V{}));
    const auto chosen = static_cast<X86Mask<V>>(mask);
    const int count = __builtin_popcountll(mask);
    // In two steps, since compressing straight to memory is slow on AMD.
    V packed;
    if constexpr (Bytes == 4) packed = simd::bit_cast<V>(__builtin_ia32_compresssi512_mask(values, values, chosen));
    else packed = simd::bit_cast<V>(__builtin_ia32_compressdi512_mask(values, values, chosen));
    store_masked(static_cast<Lane<V>*>(to), (LaneMask{1} << count) - 1, packed);
    return count;
}
#else
template <std::size_t Bytes>
inline constexpr bool can_compress = false;

template <std::size_t Bytes>
int compress(const void* from, LaneMask mask, void* to);
#endif

/// Writes past the caches, if `to` is aligned to the register. The end of the launch orders such stores.
template <class V>
STRATA_INLINE void store_streaming(Lane<V>* to, V value) {
#if STRATA_X86 && !defined(__SANITIZE_ADDRESS__)
    if constexpr (sizeof(V) >= 16) {
        if (reinterpret_cast<std::uintptr_t>(to) % sizeof(V) == 0) [[likely]] {
            auto& target = *reinterpret_cast<typename Unaligned<V>::Type*>(to);
#if defined(__AVX__)
            if constexpr (sizeof(V) == 64) asm("vmovntps %1, %0" : "=m"(target) : "v"(value));
            else asm("vmovntps %1, %0" : "=m"(target) : "x"(value));
#else
            asm("movntps %1, %0" : "=m"(target) : "x"(value));
#endif
            return;
        }
    }
#endif
    simd::store(to, value);
}

/// Asks a CPU to bring the line at `address`, which need not exist, into its second-level cache.
STRATA_INLINE void prefetch([[maybe_unused]] const void* address) {
    // g++ drops the call of a function that does nothing but prefetch.
    STRATA_ON_HOST(__builtin_prefetch(address, 0, 2); asm volatile("");)
}

} // namespace strata::simd
