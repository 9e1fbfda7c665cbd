// What may be passed to a launch, and what it turns into.
#pragma once

#include <strata/core/backend.hpp>
#include <strata/host/buffer.hpp>
#include <strata/host/observer.hpp>
#include <strata/kernel/entry.hpp>

#include <array>
#include <type_traits>

namespace strata {

/// A kernel with the name that errors and observers show. It refers to the kernel, so make it in the launch.
template <class Kernel>
struct Named {
    Name name;
    const Kernel& kernel;
};

template <class Kernel>
Named<Kernel> named(Name name, const Kernel& kernel) {
    return {name, kernel};
}

/// The extent of a launch that reads it from N integers in device memory when it runs, so that a kernel can size the
/// next without a wait.
template <int N = 1, Array A>
    requires(detail::ViewOf<A>::rank == 1 && std::is_integral_v<typename detail::ViewOf<A>::value_type>)
DeviceExtent<typename detail::ViewOf<A>::value_type, N> extent_from(const A& counts) {
    if (counts.size() != N) detail::fail("extent_from", {"rank ", N, " needs as many counts, not ", counts.size()});
    return {counts.data()};
}

namespace detail {

/// A kernel's name is the one given to `named`, its static member `name`, or that of its type.
template <class Kernel>
Name name_of(const Kernel& /*kernel*/) {
    if constexpr (requires { typename std::bool_constant<(Name(Kernel::name), true)>; }) return Kernel::name;
    else return Name::of<Kernel>();
}

template <class Kernel>
Name name_of(const Named<Kernel>& kernel) {
    return kernel.name;
}

template <class Kernel>
const Kernel& kernel_of(const Kernel& kernel) {
    return kernel;
}

template <class Kernel>
const Kernel& kernel_of(const Named<Kernel>& kernel) {
    return kernel.kernel;
}

template <class K>
using KernelOf = std::remove_cvref_t<decltype(kernel_of(std::declval<const K&>()))>;

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t Size>
inline constexpr bool is_std_array<std::array<T, Size>> = true;

template <class T>
inline constexpr bool is_shared_array = false;
template <class T, int N>
inline constexpr bool is_shared_array<SharedArray<T, N>> = true;

/// It refers to host memory, unlike a fixed-size container that holds its elements itself.
template <class T>
concept HostContainer =
    HostRange<T> && !is_std_array<T> && (std::is_array_v<T> || !std::is_trivially_default_constructible_v<T>);

template <class T>
inline constexpr bool travels = std::is_trivially_copyable_v<T> || is_wrapped_lambda<T>;

/// Whether Acc's kernels can reach memory of this kind.
template <class Acc, class Memory>
inline constexpr bool reaches =
    std::is_same_v<Memory, typename Acc::Memory> || std::is_same_v<Memory, typename Acc::PinnedMemory> ||
    std::is_same_v<Memory, typename Acc::ManagedMemory> || (!Acc::is_gpu && Memory::host_accessible);

/// Whether Acc's queues can copy from and to such an array.
template <class Acc, class A>
inline constexpr bool can_copy = true;
template <class Acc, class Memory, class T, int N>
inline constexpr bool can_copy<Acc, BasicBuffer<Memory, T, N>> = Memory::host_accessible || reaches<Acc, Memory>;

template <class Acc, class Arg>
consteval bool is_valid_argument() {
    if constexpr (owns_memory<Arg>) {
        static_assert(reaches<Acc, typename Arg::Memory>,
                      "strata: this buffer belongs to another back-end, so copy it to one from this queue.");
        return reaches<Acc, typename Arg::Memory>;
    } else if constexpr (HostContainer<Arg>) {
        static_assert(never<Arg>, "strata: a kernel cannot take a host container, so pass queue.upload(container).");
        return false;
    } else {
        static_assert(travels<Arg>,
                      "strata: a kernel argument must be trivially copyable, so that it can go to a device.");
        return travels<Arg>;
    }
}

/// A buffer becomes a view.
template <class Arg>
decltype(auto) bind(Arg& arg) {
    if constexpr (owns_memory<std::remove_const_t<Arg>>) return arg.view();
    else return static_cast<const Arg&>(arg);
}

template <class T, int N>
PlacedArray<T, N> bind_shared(SharedArray<T, N> array, Name kernel, SharedLayout& layout) {
    return {array.extent, layout.add<T>(kernel, array.extent)};
}

/// In a grid, a shared array also gets its place.
template <class Arg>
decltype(auto) bind_in_grid(Arg& arg, [[maybe_unused]] Name kernel, [[maybe_unused]] SharedLayout& layout) {
    if constexpr (is_shared_array<std::remove_const_t<Arg>>) return bind_shared(arg, kernel, layout);
    else return detail::bind(arg);
}

template <class Arg>
using Bound = std::remove_cvref_t<decltype(bind_in_grid(std::declval<Arg&>(), Name(), std::declval<SharedLayout&>()))>;

/// A kernel's `cost` takes the launch's size, and its arguments if it wants them. Without one, the result is void.
template <class Kernel, class... Args>
auto cost_of([[maybe_unused]] const Kernel& kernel, [[maybe_unused]] Index size, [[maybe_unused]] Args&... args) {
    if constexpr (requires {
                      { kernel.cost(size, detail::bind(args)...) } -> std::same_as<Cost>;
                  })
        return kernel.cost(size, detail::bind(args)...);
    else if constexpr (requires {
                           { kernel.cost(size) } -> std::same_as<Cost>;
                       })
        return kernel.cost(size);
}

/// Keep the result during the launch.
template <class Kernel, class... Args>
auto declare_cost([[maybe_unused]] const Kernel& kernel, [[maybe_unused]] Index size, [[maybe_unused]] Args&... args) {
    if constexpr (std::is_same_v<decltype(cost_of(kernel, size, args...)), Cost>)
        return CostScope(cost_of(kernel, size, args...));
    else return false;
}

/// CUDA's limit, less what the library adds.
inline constexpr std::size_t max_argument_bytes = 32000;

/// Explains in one sentence why these cannot go to a device, if they cannot.
template <class Acc, class Kernel, class... Args>
consteval bool can_travel() {
    constexpr bool object = std::is_class_v<Kernel> && travels<Kernel>;
    static_assert(object, "strata: a kernel must be a functor or lambda whose members are trivially copyable.");
    if constexpr (object && (is_valid_argument<Acc, std::remove_cvref_t<Args>>() && ...)) {
        static_assert(
            (sizeof(Kernel) + ... + sizeof(Bound<Args>)) <= max_argument_bytes,
            "strata: a kernel and its arguments may take at most 32000 bytes, so put large data in a buffer.");
        return true;
    } else {
        return false;
    }
}

/// The same for a kernel that is called once for each index of rank N.
template <class Acc, int N, class Kernel, class... Args>
consteval bool is_element_launch() {
    if constexpr (!can_travel<Acc, Kernel, Args...>()) {
        return false;
    } else if constexpr ((HasShared<Kernel> || ... || is_shared_array<std::remove_cvref_t<Args>>)) {
        static_assert(never<Kernel>,
                      "strata: an element kernel has no shared memory, so use for_blocks or for_threads.");
        return false;
    } else {
        constexpr bool fits = std::is_invocable_v<const Kernel&, Coord<N>, const Bound<Args>&...>;
        static_assert(fits, "strata: the kernel's call operator must be const and take an index of the extent's rank "
                            "and then the launch's arguments.");
        return fits;
    }
}

/// The same for a block or thread kernel.
template <class Acc, class Entry, class Kernel, class... Args>
consteval bool is_grid_launch() {
    if constexpr (can_travel<Acc, Kernel, Args...>()) return Entry::template accepts<Bound<Args>...>();
    else return false;
}

} // namespace detail
} // namespace strata
