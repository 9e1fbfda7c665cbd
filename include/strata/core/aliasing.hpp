// What a launch can establish about the memory that a kernel accesses, so that its views can become __restrict.
#pragma once

#include <strata/core/overlap.hpp>

#include <cstddef>
#include <type_traits>

namespace strata::detail {

template <std::size_t Size>
struct ZeroBytes {
    unsigned char bytes[Size]{};
};

template <class T>
constexpr bool discard_value(const T& /*value*/) {
    return true;
}

/// A bit_cast is no constant expression if T has a pointer, a reference or a union at any depth.
template <class T>
concept ConstantBitCastTarget = std::is_trivially_copyable_v<T> && !std::is_array_v<T> && requires {
    typename std::bool_constant<detail::discard_value(__builtin_bit_cast(T, ZeroBytes<sizeof(T)>{}))>;
};

/// GCC 13 overlooks the pointer in this type, so its answer for a user's struct proves nothing.
struct NestedPointerProbe {
    struct {
        void* pointer;
    } elements[2];
};

template <class T>
concept NumberOrIndex = std::is_arithmetic_v<T> || std::is_enum_v<T> || Extent<T>;

/// T provably holds no pointer. A lambda qualifies if it captures only such types, by value.
template <class T>
concept PointerFree =
    NumberOrIndex<T> || std::is_empty_v<T> || (!ConstantBitCastTarget<NestedPointerProbe> && ConstantBitCastTarget<T>);

/// The pointer of one kernel argument. An argument that is not a View has a null one.
template <class Arg>
struct ArgumentPointer {
    using Pointee = const char;
    /// The argument leads to no memory other than its byte range.
    static constexpr bool is_complete = PointerFree<Arg>;

    static ByteRange get_byte_range(const Arg& /*arg*/) { return {}; }
    static Pointee* get_pointer(const Arg& /*arg*/) { return nullptr; }
    STRATA_INLINE static const Arg& replace_pointer(const Arg& arg, Pointee* /*pointer*/) { return arg; }
    STRATA_HOST_INLINE static const Arg& mark_as_launch_argument(const Arg& arg) { return arg; }
};

template <class T, int N>
struct ArgumentPointer<View<T, N>> {
    using Pointee = T;
    static constexpr bool is_complete = PointerFree<std::remove_const_t<T>>;

    static ByteRange get_byte_range(const View<T, N>& view) { return byte_range(view); }
    static T* get_pointer(const View<T, N>& view) { return view.zero(); }
    STRATA_INLINE static View<T, N> replace_pointer(const View<T, N>& view, T* pointer) {
        return view.rebased(pointer);
    }

    /// Call this once, at the start of the function that runs a kernel on a CPU.
    STRATA_HOST_INLINE static View<T, N> mark_as_launch_argument(View<T, N> view) {
        // Other workers access the same memory. An escaped pointer keeps the kernel's accesses on their side of a
        // fence, even if it is __restrict. The base is computed here because GCC forgets that qualifier when it hoists
        // pointer arithmetic out of a loop.
        T* base = view.zero_;
        if constexpr (View<T, N>::can_subscript_rows) {
            view.strides_[N - 1] = View<T, N>::launch_argument_mark;
            base = get_biased_base(view.zero_, view.strides_[0]);
        }
        STRATA_ON_HOST(asm volatile("" : : "g"(base));)
        return view;
    }
};

template <class Arg>
using PointeeOf = typename ArgumentPointer<Arg>::Pointee;

/// The views among Args are the only pointers that the kernel receives.
template <class Kernel, class... Args>
inline constexpr bool has_only_view_pointers = PointerFree<Kernel> && (ArgumentPointer<Args>::is_complete && ...);

struct ArgumentAccess {
    ByteRange range;
    bool is_writable;
};

inline bool are_writes_disjoint(const ArgumentAccess* accesses, std::size_t count) {
    for (std::size_t a = 0; a < count; ++a)
        for (std::size_t b = 0; b < count && accesses[a].is_writable; ++b)
            if (a != b && accesses[a].range.meets(accesses[b].range)) return false;
    return true;
}

/// Returns whether the byte range of each writable view among `args` overlaps that of no other view.
template <class... Args>
bool are_views_disjoint(const Args&... args) {
    if constexpr (sizeof...(Args) < 2) {
        return true;
    } else {
        const ArgumentAccess accesses[] = {
            {ArgumentPointer<Args>::get_byte_range(args), !std::is_const_v<PointeeOf<Args>>}...};
        return are_writes_disjoint(accesses, sizeof...(Args));
    }
}

} // namespace strata::detail
