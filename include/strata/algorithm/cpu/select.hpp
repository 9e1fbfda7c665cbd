// Selection and partition on a CPU. The predicate runs in a SIMD loop and leaves one bit for each element.
#pragma once

#include <strata/algorithm/cpu/chain.hpp>
#include <strata/backend/cpu/loops.hpp>
#include <strata/kernel/pack_memory.hpp>

#include <cstring>

namespace strata::cpu {

/// Of up to 64 elements.
template <class T, class Predicate>
__attribute__((always_inline)) inline LaneMask test_group(const T* from, Index count, const Predicate& predicate) {
    using Flag = simd::Unsigned<sizeof(T) == 8 ? 8 : sizeof(T) <= 2 ? sizeof(T) : 4>;
    LaneMask mask = 0;
    if (count < 64) {
        for (Index k = 0; k < count; ++k) mask |= LaneMask{static_cast<bool>(predicate(from[k]))} << k;
        return mask;
    }
    alignas(64) Flag flags[64];
    for (Index k = 0; k < 64; ++k) flags[k] = predicate(from[k]) ? 1 : 0;
    return (load<64>(flags) != Flag{0}).bits();
}

/// Copies the elements of a group that the mask names, and returns the end. `to` may lie before `from` in one array.
template <class T>
__attribute__((always_inline)) inline T* copy_chosen(const T* from, LaneMask mask, T* to) {
    if (mask == 0) return to;
    if constexpr (simd::can_compress<sizeof(T)>) {
        constexpr int width = 64 / sizeof(T);
        for (int k = 0; k < 64; k += width)
            to += simd::compress<sizeof(T)>(from + k, mask >> k & detail::first_lanes(width), to);
    } else if (mask == ~LaneMask{0}) {
        to = static_cast<T*>(std::memmove(static_cast<void*>(to), from, 64 * sizeof(T))) + 64;
    } else {
        for (; mask != 0; mask &= mask - 1) *to++ = from[__builtin_ctzll(mask)];
    }
    return to;
}

/// The chosen elements go to `to`, and with `rejects` the others go there. Returns how many are chosen. Only a single
/// worker may work in place.
template <Scheduler S, class T, class Predicate>
Index select(detail::Work work, const T* from, T* to, T* rejects, Index size, const Predicate& predicate) {
    static CostHistory history;
    constexpr Index most_groups = 512;
    const Index length = detail::lesser(64 * most_groups, chunk_length<T>(size));
    Chain<Index> chain(0);
    const auto range = [&chain, from, to, rejects, size, length, &predicate](Index begin,
                                                                             Index end) STRATA_INLINE_LAMBDA {
        const Predicate test = predicate;
        for (; begin < end; ++begin) {
            const Index chunk = size <= length ? 0 : chain.take();
            const T* const first = from + chunk * length;
            const Index count = detail::lesser(length, size - chunk * length);
            LaneMask masks[most_groups];
            Index chosen = 0;
            for (Index i = 0; i < count; i += 64)
                chosen += __builtin_popcountll(masks[i / 64] = test_group(first + i, count - i, test));
            const Index before = chain.pass(chunk, [&](Index sum) { return sum + chosen; });
            T* next = to + before;
            for (Index i = 0; i < count; i += 64) next = copy_chosen(first + i, masks[i / 64], next);
            if (rejects == nullptr) continue;
            next = rejects + (chunk * length - before);
            for (Index i = 0; i < count; i += 64)
                next = copy_chosen(first + i, ~masks[i / 64] & detail::first_lanes(static_cast<int>(count - i)), next);
        }
    };
    dispatch<S>(work, ceil_div(size, length), history, size, false, TaskRange(range));
    return chain.total();
}

} // namespace strata::cpu
