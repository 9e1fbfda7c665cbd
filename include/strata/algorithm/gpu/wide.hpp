// Moving several elements in one access, which a GPU needs to fill its memory bus.
#pragma once

#include <strata/backend/simd/memory.hpp>
#include <strata/core/view.hpp>

namespace strata::detail {

/// How many elements of each type a thread takes, so that the widest make 16 bytes; 1 if a type does not allow it.
template <class... T>
consteval int wide_count() {
    Index widest = 1;
    ((widest = greater(widest, sizeof(T))), ...);
    const bool fits = ((16 % sizeof(T) == 0 && std::is_trivially_default_constructible_v<T>) && ...);
    return fits ? static_cast<int>(16 / widest) : 1;
}

template <class T, int Count>
struct alignas(Count * sizeof(T)) Wide {
    std::remove_const_t<T> at[static_cast<unsigned>(Count)];

    /// How many elements lie before `element` in its aligned group; negative if it straddles two places.
    STRATA_INLINE static int phase_of(const T* element) {
        const auto bytes = reinterpret_cast<std::uintptr_t>(element) % sizeof(Wide);
        return bytes % sizeof(T) == 0 ? static_cast<int>(bytes / sizeof(T)) : -1;
    }

    STRATA_INLINE static Wide load(const T* from) { return *reinterpret_cast<const Wide*>(from); }
    STRATA_INLINE void store(T* to) const { reinterpret_cast<Wide*>(to)[simd::opaque_zero()] = *this; }
};

} // namespace strata::detail
