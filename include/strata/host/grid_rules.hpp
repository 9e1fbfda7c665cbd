// Which grids are valid, and which is a good one.
#pragma once

#include <strata/core/error.hpp>
#include <strata/core/grid.hpp>

namespace strata::detail {

/// Returns the grid's number of threads, which may be zero; throws if no back-end could run it.
template <class Entry, int N>
Index checked_thread_count(Name kernel, const Grid<N>& grid) {
    const Vec<N> threads = grid.threads;
    const Index per_block = volume_if_valid(threads);
    if (per_block < 1 || per_block > max_threads_per_block)
        fail(kernel, {"a block has from 1 to ", max_threads_per_block, " threads, not ", threads});
    if (grid.elements < 1) fail(kernel, {"a thread takes at least 1 element at a time, not ", grid.elements});
    const Grid<N> stated = Entry::with_constants(grid);
    if (stated.threads != grid.threads || stated.elements != grid.elements)
        fail(kernel, {"the kernel states ", stated.threads, " threads and ", stated.elements,
                      " elements, but the grid has ", threads, " and ", grid.elements});
    const Index total = checked_volume(kernel, Vec<N>(grid.blocks), per_block);
    checked_volume(kernel, Vec<1>(total), grid.elements);
    return total;
}

/// A grid with a thread for every run of elements in `extent`.
template <class Entry, int N>
Grid<N> covering_grid(Name kernel, Vec<N> extent) {
    checked_volume(kernel, extent);
    Grid<N> grid = Entry::with_constants(Grid<N>{to_coord(extent), to_coord(Vec<N>::all(1))});
    const Vec<N> runs = Runs<N>{extent, grid.elements}.shape();
    if constexpr (Entry::stated_threads == 0) {
        // A GPU has the registers for this many threads of any kernel.
        constexpr Index wanted = 256;
        // Long rows first, since they coalesce on a GPU and vectorise on a CPU.
        Vec<N> threads = Vec<N>::all(1);
        for (int d = N - 1; d >= 0; --d)
            while (threads[d] < runs[d] && threads.product() < wanted) threads[d] *= 2;
        grid.threads = to_coord(threads);
    }
    grid.blocks = to_coord(ceil_div(runs, Vec<N>(grid.threads)));
    return grid;
}

} // namespace strata::detail
