// Arrays in the user's own memory, marked with what a device does to them.
#pragma once

#include <strata/host/buffer.hpp>

namespace strata {

enum class Access : unsigned char { reads, writes, updates };

/// It owns nothing: the memory must outlive the work on it.
template <Access How, class T, int N>
struct HostArray {
    static constexpr bool goes_in = How != Access::writes;

    View<T, N> view;
};

namespace detail {

template <class T>
inline constexpr bool is_host_array = false;
template <Access How, class T, int N>
inline constexpr bool is_host_array<HostArray<How, T, N>> = true;

template <class A>
auto lasting_host_view(A&& array) {
    using Plain = std::remove_cvref_t<A>;
    static_assert(std::is_lvalue_reference_v<A> || std::is_trivially_copyable_v<Plain>,
                  "strata: this array would die before the work on it, so keep it in a variable.");
    if constexpr (is_buffer<Plain>)
        static_assert(Plain::Memory::host_accessible, "strata: this buffer is on a device, and not on the host.");
    return view_of(array);
}

struct ReadFirstByte {
    static constexpr const char* name = "an array marked `writes` has an element that nothing wrote; use `updates`";

    template <class Position, class T, int N>
    STRATA_INLINE void operator()(Position position, View<T, N> values) const {
        STRATA_WITH_CHECKED(const checked::Watching strictly(checked::Watch::discarded_reads_too);)
        static_cast<void>(*reinterpret_cast<const volatile unsigned char*>(&values[position]));
    }
};

/// Lets a back-end that tracks initialization report the elements whose host values a copy back would destroy.
template <Access How, class Queue, class T, int N>
void check_all_written([[maybe_unused]] const Queue& queue, [[maybe_unused]] const View<T, N>& on_device) {
    if constexpr (How == Access::writes && requires { typename Queue::Backend::tracks_initialization; }) {
        queue.for_elements(on_device.extent(), ReadFirstByte{}, on_device);
        queue.wait();
    }
}

template <Access How, class T, int N>
auto mark(const View<T, N>& view) {
    static_assert(How == Access::reads || !std::is_const_v<T>, "strata: a const array can only be read.");
    return HostArray<How, std::conditional_t<How == Access::reads, const T, T>, N>{view};
}

} // namespace detail

// Each takes a container, a pinned buffer, or a view of host memory.

template <class A>
    requires Array<A> || HostRange<A>
auto reads(A&& array) {
    return detail::mark<Access::reads>(detail::lasting_host_view(std::forward<A>(array)));
}

/// The work sets every element, and reads none before it has.
template <class A>
    requires Array<A> || HostRange<A>
auto writes(A&& array) {
    return detail::mark<Access::writes>(detail::lasting_host_view(std::forward<A>(array)));
}

template <class A>
    requires Array<A> || HostRange<A>
auto updates(A&& array) {
    return detail::mark<Access::updates>(detail::lasting_host_view(std::forward<A>(array)));
}

} // namespace strata
