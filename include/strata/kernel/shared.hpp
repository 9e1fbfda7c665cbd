// Shared memory: a kernel's nested Shared, and arrays whose size the launch gives.
#pragma once

#include <strata/core/error.hpp>
#include <strata/core/view.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace strata {

/// A launch argument that arrives as a View<T, N> of uninitialised shared memory.
template <class T, int N>
struct SharedArray {
    Vec<N> extent;
};

template <class T, Extent E>
SharedArray<T, detail::rank_of<E>> shared_array(E extent) {
    return {extent};
}

namespace detail {

template <class T>
consteval void require_shareable() {
    static_assert(std::is_trivially_default_constructible_v<T> && std::is_trivially_destructible_v<T>,
                  "strata: shared memory is never initialised, so its type can have no constructor, destructor or "
                  "default member value.");
}

/// Back-ends align shared memory this far; a type that needs more is given slack and aligned in the kernel.
inline constexpr Index shared_alignment = 16;

template <class T>
STRATA_INLINE T* shared_at(std::byte* shared, Index offset) {
    std::byte* start = shared + offset;
    if constexpr (alignof(T) > shared_alignment) start += (0 - reinterpret_cast<std::uintptr_t>(start)) % alignof(T);
    return reinterpret_cast<T*>(start);
}

/// Places one thing after another in a block's shared memory.
class SharedLayout {
public:
    /// Returns the offset for shared_at.
    template <class T, int N>
    Index add(Name kernel, Vec<N> extent) {
        require_shareable<T>();
        // Far past any limit, and far from overflow.
        const Index size = lesser(checked_volume(kernel, extent, sizeof(T)), Index{1} << 48);
        const Index slack = greater(0, Index{alignof(T)} - shared_alignment);
        return std::exchange(bytes_, bytes_ + round_up(size + slack, shared_alignment));
    }

    Index bytes() const { return bytes_; }

private:
    Index bytes_ = 0;
};

/// A SharedArray with its place in the layout.
template <class T, int N>
struct PlacedArray {
    Vec<N> extent;
    Index offset;
};

/// What a kernel receives for an argument.
template <class Arg>
STRATA_INLINE const Arg& resolve(const Arg& arg, std::byte* /*shared*/) {
    return arg;
}

template <class T, int N>
STRATA_INLINE View<T, N> resolve(const PlacedArray<T, N>& array, std::byte* shared) {
    return View<T, N>(shared_at<T>(shared, array.offset), to_coord(array.extent));
}

} // namespace detail
} // namespace strata
