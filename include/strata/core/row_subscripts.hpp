// Element access in the form from which GCC can tell that different rows of a view do not overlap.
//
// In `p[row * stride + column]` the dependence analysis sees one subscript with an unknown stride. Stores to
// `out(0, i)` and `out(1, i)` then need a run-time check for each pair of rows, which no outer loop gets. In
// `array[row][column]` it compares the subscripts one by one.
//
// GCC takes two such accesses through the same base pointer for accesses to one array. So this form is valid only for a
// base pointer that is constant in all loops and has one stride: that of a launch's argument, not of a derived view.
#pragma once

#include <strata/core/vec.hpp>

#include <cstddef>

namespace strata::detail {

/// Added to both subscripts. GCC warns of negative ones, and assumes that no access precedes the array's base pointer.
inline constexpr Index subscript_bias = 4096;

/// Returns the base pointer of the array in which `origin` has the subscripts (subscript_bias, subscript_bias).
template <class T>
STRATA_UNSANITIZED STRATA_HOST_INLINE T* get_biased_base(T* origin, Index row_stride) {
    return origin - subscript_bias * (row_stride + 1);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wvla"

/// Returns `origin[row * row_stride + column]`. The valid columns of the view span less than `row_stride`.
template <class T>
STRATA_UNSANITIZED STRATA_HOST_INLINE T& subscript_rows(T* origin, Index row_stride, Index row, Index column) {
    STRATA_WITH_GCC(typedef T Rows[][static_cast<std::size_t>(row_stride)];
                    Rows& rows = *reinterpret_cast<Rows*>(get_biased_base(origin, row_stride));
                    return rows[row + subscript_bias][column + subscript_bias];)
    return origin[row * row_stride + column];
}

#pragma GCC diagnostic pop

} // namespace strata::detail
