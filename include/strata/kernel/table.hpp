// Constant arrays in kernels.
#pragma once

#include <strata/core/view.hpp>

#include <array>

namespace strata {
namespace detail {

template <const auto& Values>
struct TableOf {
    using T = std::remove_cvref_t<decltype(Values[0])>;
    static constexpr std::size_t size = std::size(Values);

    struct Copy {
        T at[size];
    };

    static constexpr Copy copy = [] {
        Copy made{};
        for (std::size_t k = 0; k < size; ++k) made.at[k] = Values[k];
        return made;
    }();
};

} // namespace detail

/// A view of a constexpr array or std::array, in memory that the running kernel can read. GPU code cannot index the
/// array itself.
template <const auto& Values>
STRATA_INLINE View<const typename detail::TableOf<Values>::T> table() {
    using Table = detail::TableOf<Values>;
    static constexpr typename Table::Copy local = Table::copy;
    return {local.at, static_cast<Index>(Table::size)};
}

} // namespace strata
