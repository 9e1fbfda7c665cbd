// When a thread of an element kernel may take several indices, with its views declared not to alias.
#pragma once

#include <strata/core/aliasing.hpp>

#include <type_traits>

namespace strata::gpu {

template <class Arg>
inline constexpr bool holds_numbers = detail::NumberOrIndex<Arg>;
template <class T, int N>
inline constexpr bool holds_numbers<View<T, N>> = detail::NumberOrIndex<std::remove_const_t<T>>;

/// The launch sees every pointer of the kernel, and its loads are narrow enough for several to be in flight.
template <class Kernel, class... Args>
inline constexpr bool can_batch =
    std::is_empty_v<Kernel> && (holds_numbers<Args> && ...) && (detail::is_view<Args> || ...);

template <class Arg>
inline constexpr Index element_bytes = 1;
template <class T, int N>
inline constexpr Index element_bytes<View<T, N>> = sizeof(T);

/// Indices per thread: enough to keep 16 bytes of the widest view in flight.
template <int N, class... Args>
constexpr int batch_size() {
    Index widest = 1;
    ((widest = detail::greater(widest, element_bytes<Args>)), ...);
    return N > 1 ? 8 : static_cast<int>(detail::greater(2, 16 / widest));
}

} // namespace strata::gpu
