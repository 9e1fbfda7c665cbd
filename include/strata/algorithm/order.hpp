// The usual orders. Sorts recognise them, and use radix sort for numbers.
#pragma once

#include <strata/core/reduction.hpp>

namespace strata {

/// Rising. NaN comes last.
struct Less {
    template <class T>
    STRATA_INLINE constexpr bool operator()(const T& a, const T& b) const {
        if constexpr (detail::FloatingPoint<T>) return a < b || (a == a && b != b);
        else return a < b;
    }
};

/// Falling. NaN comes last here too.
struct Greater {
    template <class T>
    STRATA_INLINE constexpr bool operator()(const T& a, const T& b) const {
        if constexpr (detail::FloatingPoint<T>) return b < a || (a == a && b != b);
        else return b < a;
    }
};

} // namespace strata
