// The work division of block and thread kernels.
#pragma once

#include <strata/core/vec.hpp>

#include <cstddef>

namespace strata {

/// No back-end allows more, so a grid that runs on a laptop also runs on a GPU.
inline constexpr Index max_threads_per_block = 1024;

/// A grid means the same on every back-end.
template <int N = 1>
struct Grid {
    /// nvcc mangles a braced Vec that initializes a member whose type is written as an alias template.
    using Coordinates = Coord<N>;

    Coordinates blocks;
    Coordinates threads;
    /// How many consecutive indices a thread takes at a time in for_grid_elements.
    Index elements = 1;
};

namespace detail {

/// Where a running block stands in its grid.
template <int N>
struct BlockPlace {
    Vec<N> blocks;
    Vec<N> threads;
    Index elements;
    Vec<N> block;
    Index linear_block;
    /// The block's shared memory, aligned to at least 16 bytes.
    std::byte* shared;
};

/// Where a running thread stands in its block.
template <int N>
struct ThreadPlace {
    Vec<N> thread;
    Index linear_thread;
};

/// Cuts each row of an extent into runs of consecutive indices, the units that for_grid_elements hands out.
template <int N>
struct Runs {
    Vec<N> extent;
    Index length;

    STRATA_INLINE constexpr Vec<N> shape() const { return with_last(extent, ceil_div(extent[N - 1], length)); }
    STRATA_INLINE constexpr Index count() const { return is_empty(extent) ? 0 : shape().product(); }
};

} // namespace detail
} // namespace strata
