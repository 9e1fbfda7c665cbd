// What a generated kernel, its strata launch and its serial reference have in common.
#pragma once

#include <strata/core/config.hpp>

#include <array>
#include <cstdint>
#include <vector>

namespace differential {

using Index = std::int64_t;

/// How a kernel is launched.
enum class Form : unsigned char {
    elements,
    elements_2d,
    /// The views are members of the kernel, as a lambda's captures are.
    captured_views,
    block_elements,
    block_grid_elements,
    /// Two phases that exchange values through shared memory.
    block_shared,
    threads,
    /// The same exchange across a barrier.
    thread_shared,
    transform_reduce,
    block_reduce,
    max_reduce,
    generate,
    generate_captured,
    transform,
    stencil,
    select
};

/// Each index owns this many elements of each writable array, and of shared memory.
inline constexpr int slot_count = 8;
inline constexpr Index block_size = 64;
inline constexpr Index counter_count = 16;
/// Inputs are longer than the launch by this many elements.
inline constexpr Index input_padding = 32;
/// Of the rank-2 forms. It divides the size of every launch.
inline constexpr Index row_length = 83;

/// The integer arguments of a launch, and whether two of its views share a buffer.
struct Setting {
    Index size;
    int trip_count;
    int axis;
    bool is_aliased;
};

/// All arrays of one launch. Values are small integers, so every operation is exact in any order.
template <class T>
struct Arrays {
    std::vector<T> first_input, second_input;
    /// Random slots; a permutation of the indices.
    std::vector<int> selectors, permutation;
    /// Of extent (size, slot_count), (slot_count, size), (2, slot_count / 2, size) and size * slot_count.
    std::vector<T> rows, planes, volume, flat;
    /// Unused if the setting is aliased; that view then refers to `flat`.
    std::vector<T> alias;
    std::vector<T> scattered, results;
    std::vector<std::uint32_t> counters;
    double total = 0;
};

/// Returns the seeded initial state. It is defined in reference.cpp, as is the next function.
template <class T>
Arrays<T> make_arrays(Index size, unsigned seed);

/// Runs the kernel in a serial loop compiled at -O0. Throws if it indexes out of bounds or rounds a result.
template <class Kernel>
void run_reference(const Setting& setting, Arrays<typename Kernel::T>& arrays);

// Functions that generated kernels call. They have internal linkage, so the reference uses unoptimized copies.
namespace {

template <class T>
STRATA_FN T limit(T value) {
    return value > T{1000} ? T{1000} : value + T{1000} < T{0} ? T{0} : value;
}

/// Returns a temporary that is filled at run-time indices.
template <class T>
STRATA_FN std::array<T, slot_count> make_ring(int head, T first) {
    std::array<T, slot_count> ring;
    for (int k = 0; k < slot_count; ++k) ring[static_cast<unsigned>(head + k) % slot_count] = first + static_cast<T>(k);
    return ring;
}

template <class T>
STRATA_FN void add_to(T& target, T value) {
    target += value;
}

} // namespace
} // namespace differential
