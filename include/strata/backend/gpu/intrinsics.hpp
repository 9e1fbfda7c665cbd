// What differs between NVIDIA's and AMD's device code. It follows the compiler, not the runtime: HIP on an NVIDIA
// card uses the NVIDIA half.
#pragma once

#include <strata/core/grid.hpp>
#include <strata/core/reduction.hpp>
#include <strata/core/shuffle.hpp>

#include <cstring>
#include <new>

#define STRATA_DEVICE __device__ __forceinline__

namespace strata::gpu {

/// Lanes that do not exist or have returned count as arrived.
inline constexpr LaneMask all_lanes = ~LaneMask{0};

/// The same in both compiler passes, for sizing arrays.
inline constexpr unsigned narrowest_warp = 32;

#if defined(__HIP__)

#if STRATA_DEVICE_PASS && !defined(__GFX8__) && !defined(__GFX9__)
inline constexpr unsigned warp_width = 32;
#else
inline constexpr unsigned warp_width = 64;
#endif

/// Orders the memory accesses of a warp's lanes.
STRATA_DEVICE void sync_warp(LaneMask /*members*/ = all_lanes) {
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
    __builtin_amdgcn_wave_barrier();
}

STRATA_DEVICE LaneMask ballot(LaneMask members, bool holds) { return __ballot(holds ? 1 : 0) & members; }

#define STRATA_SHUFFLE(kind, members, ...) (static_cast<void>(members), __shfl##kind(__VA_ARGS__))

#else

inline constexpr unsigned warp_width = 32;

STRATA_DEVICE void sync_warp(LaneMask members = all_lanes) { __syncwarp(static_cast<unsigned>(members)); }

STRATA_DEVICE LaneMask ballot(LaneMask members, bool holds) {
    return __ballot_sync(static_cast<unsigned>(members), holds);
}

#define STRATA_SHUFFLE(kind, members, ...) __shfl##kind##_sync(static_cast<unsigned>(members), __VA_ARGS__)
#endif

/// Asks for registers to be left for `Blocks` blocks, or for none in particular if that is zero. AMD counts the warps
/// on each of a unit's four SIMDs instead.
template <int Threads, int Blocks>
inline constexpr int second_launch_bound =
#if defined(__HIP__)
    Blocks == 0 ? 1 : (Blocks * Threads + 255) / 256;
#else
    Blocks;
#endif

template <class Op, class T>
inline constexpr bool reduces_in_hardware =
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    (std::is_same_v<T, int> || std::is_same_v<T, unsigned>) &&
    (std::is_same_v<Op, Sum> || std::is_same_v<Op, Min> || std::is_same_v<Op, Max>);
#else
    false;
#endif

/// Over a whole warp.
template <class Op, class T>
STRATA_DEVICE T reduce_in_hardware(Op /*op*/, T value) {
    if constexpr (std::is_same_v<Op, Sum>) return __reduce_add_sync(~0U, value);
    else if constexpr (std::is_same_v<Op, Min>) return __reduce_min_sync(~0U, value);
    else return __reduce_max_sync(~0U, value);
}

/// From compute capability 9 on, a kernel is set up while the one before it ends, and waits here for its writes.
STRATA_DEVICE void await_previous_kernel([[maybe_unused]] const void* not_null) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    // The compiler moves loads that it takes for read-only across the wait, but not across a branch.
    if (not_null == nullptr) __trap();
#endif
}

/// Lets the next kernel come as far as its await_previous_kernel.
STRATA_DEVICE void admit_next_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

STRATA_DEVICE unsigned linear_thread() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }

/// Whether `warp_width` is the one that the code was compiled for, which -mwavefrontsize64 changes.
STRATA_DEVICE bool has_expected_warp_width() {
#if defined(__HIP__)
    return __builtin_amdgcn_wavefrontsize() == warp_width;
#else
    return true;
#endif
}

/// The bits of any trivially copyable value, as 32-bit words.
template <class T>
struct Words {
    static constexpr int count = (sizeof(T) + 3) / 4;
    unsigned at[count];

    STRATA_INLINE static Words of(const T& value) {
        Words words{};
        memcpy(words.at, &value, sizeof(T));
        return words;
    }

    /// `like` only spares T a default constructor.
    STRATA_INLINE T value(T like) const {
        memcpy(static_cast<void*>(&like), at, sizeof(T));
        return like;
    }
};

template <detail::ShuffleKind Kind, class T>
STRATA_DEVICE T shuffle(LaneMask members, const T& value, int operand, int segment = warp_width) {
    using detail::ShuffleKind;
    [[maybe_unused]] const auto distance = static_cast<unsigned>(operand);
    auto words = Words<T>::of(value);
    for (unsigned& word : words.at) {
        if constexpr (Kind == ShuffleKind::from)
            word = STRATA_SHUFFLE(, members, word, operand & (segment - 1), segment);
        else if constexpr (Kind == ShuffleKind::up) word = STRATA_SHUFFLE(_up, members, word, distance, segment);
        else if constexpr (Kind == ShuffleKind::down) word = STRATA_SHUFFLE(_down, members, word, distance, segment);
        else word = STRATA_SHUFFLE(_xor, members, word, operand, segment);
    }
    return words.value(value);
}
#undef STRATA_SHUFFLE

/// Over the first `count` lanes of a warp. Lane 0 holds the result.
template <class R, class T>
STRATA_DEVICE T reduce_warp(const R& reduction, T value, unsigned lane, unsigned count) {
    if constexpr (reduces_in_hardware<decltype(R::combine), T>)
        if (count == warp_width) return reduce_in_hardware(reduction.combine, value);
#pragma unroll
    for (unsigned distance = warp_width / 2; distance > 0; distance /= 2) {
        const T other = shuffle<detail::ShuffleKind::down>(all_lanes, value, static_cast<int>(distance));
        if (count == warp_width || lane + distance < count) value = reduction.combine(value, other);
    }
    return value;
}

/// The inclusive prefix within a warp.
template <class R, class T>
STRATA_DEVICE T scan_warp(const R& reduction, T value, unsigned lane) {
#pragma unroll
    for (unsigned distance = 1; distance < warp_width; distance *= 2) {
        const T before = shuffle<detail::ShuffleKind::up>(all_lanes, value, static_cast<int>(distance));
        if (lane >= distance) value = reduction.combine(before, value);
    }
    return value;
}

/// Uninitialised shared memory for `Count` values. Equal template arguments name the same memory.
template <class T, unsigned Count = 1, class Purpose = void>
STRATA_DEVICE T* shared_scratch() {
    struct alignas(T) Storage {
        unsigned char bytes[sizeof(T) * Count];
    };
    __shared__ Storage storage;
    return reinterpret_cast<T*>(&storage);
}

/// A barrier that returns for how many of the block's threads `predicate` is true. Some threads may have returned.
STRATA_DEVICE int sync_block_and_count(bool predicate) {
#if defined(__HIP__)
    // __syncthreads_count reads lane 0 of each wavefront, even if it has returned.
    struct BlockCount;
    int* const total = shared_scratch<int, 1, BlockCount>();
    const int count = __builtin_popcountll(ballot(all_lanes, predicate));
    const bool is_first_lane =
        linear_thread() % warp_width == static_cast<unsigned>(__builtin_ctzll(ballot(all_lanes, true)));
    if (is_first_lane) *total = 0;
    __syncthreads();
    if (is_first_lane) atomicAdd(total, count);
    __syncthreads();
    const int result = *total;
    __syncthreads();
    return result;
#else
    return __syncthreads_count(predicate ? 1 : 0);
#endif
}

/// Each thread's value for kernel/tail_lanes.hpp. The compiler drops the array from a translation unit that never reads
/// it, provided that it has internal linkage and that no reference to it is formed.
#if defined(__CUDACC_RDC__) || defined(__CLANG_RDC__)
inline __shared__ unsigned char tail_lanes[max_threads_per_block];
#else
[[maybe_unused]] static __shared__ unsigned char tail_lanes[max_threads_per_block];
#endif

STRATA_DEVICE int get_tail_lanes() { return tail_lanes[linear_thread()]; }
STRATA_DEVICE void set_tail_lanes(int value) { tail_lanes[linear_thread()] = static_cast<unsigned char>(value); }

} // namespace strata::gpu
