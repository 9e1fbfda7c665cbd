#pragma once

#include <strata/backend/checked/stream.hpp>

#if !defined(__SANITIZE_THREAD__) && !STRATA_HAS_FEATURE(thread_sanitizer)
#error "strata: the Checked back-end needs instrumentation, so use strata_target(<target> BACKEND checked)."
#endif

namespace strata {
namespace checked {

template <Space Where>
struct Memory {
    static constexpr const char* name = Where == Space::device   ? "checked"
                                        : Where == Space::pinned ? "checked pinned"
                                                                 : "checked managed";
    static constexpr bool host_accessible = Where != Space::device;

    static void* allocate(int /*device*/, Index bytes) { return checked::allocate(Where, bytes); }
    static void expire(void* block) noexcept { checked::expire(block); }
    static void deallocate(int /*device*/, void* block, Index /*bytes*/) noexcept { checked::deallocate(block); }
    static Index free_bytes(int /*device*/) { return memory_bytes - allocated_bytes(); }
    static Index total_bytes(int /*device*/) { return memory_bytes; }

    static bool holds(int /*device*/, const void* address) { return residence(address) == Residence::pinned; }

    static void* map(int /*device*/, const void* block, Index bytes, bool /*is_read_only*/) {
        checked::map(block, bytes);
        return const_cast<void*>(block);
    }
    static void unmap(int /*device*/, const void* block, Index /*bytes*/) noexcept { checked::unmap(block); }
};

} // namespace checked

/// A GPU emulated on one CPU thread, which reports the mistakes that a real one would hide.
struct Checked {
    static constexpr const char* name = "checked";
    static constexpr bool is_gpu = true;

    using Memory = checked::Memory<checked::Space::device>;
    using PinnedMemory = checked::Memory<checked::Space::pinned>;
    using ManagedMemory = checked::Memory<checked::Space::managed>;
    using Stream = checked::Stream;
    using Group = checked::Group;
    using Settings = checked::Settings;
    using tracks_initialization = void;

    static Settings settings() { return checked::settings(); }
    /// The seed holds for queues made afterwards, and the warp width for launches.
    static void configure(const Settings& settings) { checked::configure(settings); }

    static DeviceCount count_devices() { return {.count = 1}; }
    /// What an H100 leaves to a kernel.
    static Index shared_limit(int /*device*/) { return Index{225} * 1024; }
    static Index processors(int /*device*/) { return 4; }
    static Index warp_width(int /*device*/) { return settings().warp_width; }

    static DeviceProperties properties(int device) {
        return {.name = "emulated GPU",
                .memory_bytes = checked::memory_bytes,
                .processors = processors(device),
                .max_threads_per_block = max_threads_per_block,
                .max_shared_bytes = shared_limit(device),
                .warp_width = warp_width(device)};
    }

    // A CPU scheduler, for the algorithms that a real GPU takes from its vendor.
    static int workers() { return 1; }
    static void run(int /*workers*/, cpu::TeamJob& job) { job(0, 1); }
};

} // namespace strata
