// What a back-end provides. docs/adding-a-backend.md describes each member.
#pragma once

#include <strata/core/recorder.hpp>
#include <strata/core/vec.hpp>

#include <concepts>
#include <string>

namespace strata {

struct DeviceProperties {
    std::string name;
    Index memory_bytes = 0;
    /// Worker threads on a CPU; multiprocessors on a GPU.
    Index processors = 0;
    Index max_threads_per_block = 0;
    /// The most that a kernel's Shared and its shared arrays may take together.
    Index max_shared_bytes = 0;
    Index warp_width = 0;
};

struct DeviceCount {
    int count = 0;
    /// Why there is no device, if there is none.
    const char* reason = "";
};

/// Where a CPU queue runs its work. A GPU queue never makes the caller wait, whichever is asked for.
enum class Run : unsigned char { on_caller, on_own_thread };

/// How the host waits for a GPU. Sleeping frees the core, and takes some tens of microseconds longer.
enum class Waiting : unsigned char { busy, asleep };

/// A source of memory. `allocate` returns null when it has too little, and aligns to 256 bytes.
template <class M>
concept MemoryKind = requires(int device, Index bytes, void* block) {
    { M::name } -> std::convertible_to<const char*>;
    { M::host_accessible } -> std::convertible_to<bool>;
    { M::allocate(device, bytes) } -> std::same_as<void*>;
    M::deallocate(device, block, bytes);
    { M::free_bytes(device) } -> std::same_as<Index>;
    { M::total_bytes(device) } -> std::same_as<Index>;
};

template <class B>
concept Backend = requires(int device, typename B::Stream& stream) {
    { B::name } -> std::convertible_to<const char*>;
    { B::is_gpu } -> std::convertible_to<bool>;
    { B::count_devices() } -> std::same_as<DeviceCount>;
    { B::properties(device) } -> std::same_as<DeviceProperties>;
    { B::shared_limit(device) } -> std::same_as<Index>;
    requires MemoryKind<typename B::Memory> && MemoryKind<typename B::PinnedMemory> &&
                 MemoryKind<typename B::ManagedMemory>;
    typename B::Group;
    requires std::derived_from<typename B::Stream, detail::Timeline>;
    stream.wait();
    stream.record();
    { stream.idle() } -> std::same_as<bool>;
};

/// A GPU with a vendor's runtime and libraries, unlike Checked.
template <class B>
concept NativeGpu = Backend<B> && requires { typename B::Runtime; };

/// An extent that a launch reads from device memory when it runs; see extent_from.
template <class Count, int N>
struct DeviceExtent {
    const Count* counts;

    STRATA_INLINE Vec<N> read() const {
        return Vec<N>::generate([this](int d) { return counts[d]; });
    }
};

namespace detail {

/// Whose memory an address is, as seen from one GPU.
enum class Residence : unsigned char { device, pinned, elsewhere };

/// A kernel of the library's own whose calls cost next to nothing, so that small launches need no fine chunks.
template <class Kernel>
concept CheapKernel = requires { typename Kernel::is_cheap; };

/// `stated` is zero if the kernel leaves it to the device.
inline void require_warp_width(Name kernel, Index stated, Index width) {
    if (stated != 0 && stated != width)
        fail(kernel, {"the kernel states a warp width of ", stated, ", but the device has ", width});
}

} // namespace detail
} // namespace strata
