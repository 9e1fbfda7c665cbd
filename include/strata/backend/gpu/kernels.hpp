// The __global__ functions behind the three kernel forms.
#pragma once

#include <strata/backend/gpu/failure.hpp>
#include <strata/backend/gpu/group.hpp>
#include <strata/core/aliasing.hpp>
#include <strata/core/backend.hpp>

namespace strata::gpu {

inline constexpr int element_block = 256;

/// A range too large for one native grid takes several launches, each with its own `first_block`.
struct LaunchHeader {
    FailureSink sink;
    Index first_block;
    /// The grid leaves room for the next kernel to be set up beside it.
    bool leaves_room;

    /// All threads call this first.
    STRATA_DEVICE void enter() const {
        if (leaves_room) admit_next_kernel();
        enter_kernel(sink);
    }

    STRATA_DEVICE Index block() const { return first_block + blockIdx.x; }
};

/// One index per thread.
template <int N, class Kernel, class... Args>
__global__ void __launch_bounds__(element_block)
    each_element(const LaunchHeader header, const Shape<N> shape, const Index size, const Kernel kernel, Args... args) {
    header.enter();
    const Index linear = header.block() * blockDim.x + threadIdx.x;
    if (linear < size) kernel(detail::to_coord(shape.unravel(linear)), args...);
}

template <class Count, int N, class Kernel, class... Args>
__global__ void __launch_bounds__(element_block)
    each_counted_element(const LaunchHeader header, const DeviceExtent<Count, N> source, const Kernel kernel,
                         Args... args) {
    header.enter();
    const Vec<N> extent = source.read();
    const Index size = detail::volume_if_valid(extent);
    const Index own = header.block() * element_block + threadIdx.x;
    if (size < 0 && own == 0) {
        Index least = extent[0];
        for (int d = 1; d < N; ++d) least = detail::lesser(least, extent[d]);
        write_failure(header.sink, FailureRecord::Kind::bad_extent, "", least);
    }
    for (Index linear = own; linear < size; linear += Index{gridDim.x} * element_block)
        kernel(detail::to_coord(unravel_in_kernel(linear, extent)), args...);
}

/// Several indices per thread, with the views declared not to alias. The compiler can then start all of a thread's
/// loads before its first store, and that many loads in flight is what fills the memory bus.
///
/// At rank 1 a thread's indices lie a block apart. At higher ranks they follow one another in the first dimension,
/// which lets a stencil keep values in registers; `shape` and `size` then count such columns. `length` is the first
/// dimension's.
template <int Batch, int N, class Kernel, class... Args>
__global__ void __launch_bounds__(element_block)
    each_batch(const LaunchHeader header, const Shape<N> shape, const Index size, const Index length,
               const Kernel kernel, Args... args, detail::PointeeOf<Args>* __restrict__... pointers) {
    header.enter();
    constexpr Index step = N == 1 ? element_block : 1;
    const Index linear = header.block() * element_block * (N == 1 ? Batch : 1) + threadIdx.x;
    if (linear >= size) return;
    Vec<N> position = shape.unravel(linear);
    if constexpr (N > 1) position[0] *= Batch;
    if (position[0] + (Batch - 1) * step < length) {
        for (int k = 0; k < Batch; ++k, position[0] += step)
            kernel(detail::to_coord(position), detail::ArgumentPointer<Args>::replace_pointer(args, pointers)...);
    } else {
#pragma unroll 1
        for (; position[0] < length; position[0] += step)
            kernel(detail::to_coord(position), detail::ArgumentPointer<Args>::replace_pointer(args, pointers)...);
    }
}

template <class Entry, int N, class... Args>
STRATA_DEVICE void run_block(const LaunchHeader& header, const Shape<N>& blocks, const Grid<N>& launched,
                             const Args&... args) {
    extern __shared__ __attribute__((aligned(16))) std::byte dynamic_shared[];
    header.enter();
    const Grid<N> grid = Entry::with_constants(launched);
    Index block = header.block();
    if constexpr (N > 1) block += Index{gridDim.x} * (blockIdx.y + (N > 2 ? gridDim.y * blockIdx.z : 0));
    const detail::BlockPlace<N> place{grid.blocks,           grid.threads, grid.elements,
                                      blocks.unravel(block), block,        dynamic_shared};
    TeamState team = TeamState::of<Entry::stated_threads>();
    if constexpr (Entry::per_thread) Entry::run(Group(team), place, Group::self(place.threads), args...);
    else Entry::run(Group(team), place, args...);
}

template <class Entry, int N, class... Args>
__global__ void each_block(const LaunchHeader header, const Shape<N> blocks, const Grid<N> grid, Args... args) {
    run_block<Entry>(header, blocks, grid, args...);
}

/// For kernels that state their thread count.
template <class Entry, int N, class... Args>
__global__ void __launch_bounds__(Entry::stated_threads,
                                  (second_launch_bound<Entry::stated_threads, Entry::stated_resident_blocks>))
    each_bounded_block(const LaunchHeader header, const Shape<N> blocks, const Grid<N> grid, Args... args) {
    run_block<Entry>(header, blocks, grid, args...);
}

} // namespace strata::gpu
