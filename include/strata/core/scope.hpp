// Among whom an atomic operation is atomic.
#pragma once

#include <strata/core/config.hpp>

#include <type_traits>

namespace strata {

enum class Scope : unsigned char { block, device, system };

/// A scope as an argument. It is an enumeration because device code may use constants of scalar type only.
template <Scope S>
struct ScopeTag {
    enum Type : unsigned char { value };
};

/// The threads of one block.
inline constexpr auto block_scope = ScopeTag<Scope::block>::value;
/// All threads of all queues on one device. The default.
inline constexpr auto device_scope = ScopeTag<Scope::device>::value;
/// Also the host and other devices, where the memory allows it.
inline constexpr auto system_scope = ScopeTag<Scope::system>::value;

template <class T>
concept ScopeArgument =
    std::is_same_v<T, ScopeTag<Scope::block>::Type> || std::is_same_v<T, ScopeTag<Scope::device>::Type> ||
    std::is_same_v<T, ScopeTag<Scope::system>::Type>;

namespace detail {

using DefaultScope = ScopeTag<Scope::device>::Type;

template <ScopeArgument T>
inline constexpr Scope scope_of = std::is_same_v<T, ScopeTag<Scope::block>::Type> ? Scope::block
                                  : std::is_same_v<T, DefaultScope>               ? Scope::device
                                                                                  : Scope::system;

} // namespace detail
} // namespace strata
