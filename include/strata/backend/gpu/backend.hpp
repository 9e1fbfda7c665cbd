// What both GPU back-ends share: everything but the names of the runtime's functions.
#pragma once

#include <strata/backend/cpu/memory.hpp>
#include <strata/backend/gpu/stream.hpp>

namespace strata::gpu {

/// Null if the runtime is out of memory; any other failure throws.
template <class Api, class Allocate>
void* try_allocate(int device, Index bytes, const Allocate& allocate) {
    const Selected<Api> selected(device);
    void* block = nullptr;
    const auto status = allocate(&block, static_cast<std::size_t>(bytes));
    if (status != Api::out_of_memory) require<Api>("alloc", status);
    return succeeded<Api>(status) ? block : nullptr;
}

template <class Api>
struct DeviceMemory {
    static constexpr const char* name = Api::name;
    static constexpr bool host_accessible = false;

    STRATA_COLD static void* allocate(int device, Index bytes) {
        return try_allocate<Api>(device, bytes, Api::allocate);
    }

    STRATA_COLD static void deallocate(int device, void* block, Index /*bytes*/) noexcept {
        const Selected<Api> selected(device);
        succeeded<Api>(Api::free(block));
    }

    static Index get_context_id(int device) { return Api::activate_context(device); }
    static Index free_bytes(int device) { return sizes(device)[0]; }
    static Index total_bytes(int device) { return sizes(device)[1]; }

private:
    STRATA_COLD static Vec<2> sizes(int device) {
        const Selected<Api> selected(device);
        std::size_t free = 0;
        std::size_t total = 0;
        require<Api>("Device", Api::memory_info(&free, &total));
        return {free, total};
    }
};

template <class Api>
struct PinnedMemory : cpu::HostMemory {
    static constexpr const char* name = Api::pinned_name;

    STRATA_COLD static void* allocate(int device, Index bytes) {
        return try_allocate<Api>(device, bytes, Api::allocate_pinned);
    }

    STRATA_COLD static void deallocate(int device, void* block, Index /*bytes*/) noexcept {
        const Selected<Api> selected(device);
        succeeded<Api>(Api::free_pinned(block));
    }

    static Index get_context_id(int device) { return Api::activate_context(device); }

    static bool holds(int device, const void* address) {
        const Selected<Api> selected(device);
        return Api::residence(address, device) == Residence::pinned;
    }

    /// Pins the user's memory, and returns its address on the device.
    STRATA_COLD static void* map(int device, const void* block, Index bytes, bool is_read_only) {
        const Selected<Api> selected(device);
        return MappedRanges<Api>::get_instance().acquire(get_range(block, bytes), is_read_only);
    }

    STRATA_COLD static void unmap(int device, const void* block, Index bytes) noexcept {
        const Selected<Api> selected(device);
        MappedRanges<Api>::get_instance().release(get_range(block, bytes));
    }

private:
    static detail::ByteRange get_range(const void* block, Index bytes) {
        return detail::byte_range(View(static_cast<const std::byte*>(block), bytes));
    }
};

template <class Api>
struct ManagedMemory : DeviceMemory<Api> {
    static constexpr const char* name = Api::managed_name;
    static constexpr bool host_accessible = true;

    STRATA_COLD static void* allocate(int device, Index bytes) {
        return try_allocate<Api>(device, bytes, Api::allocate_managed);
    }
};

template <class Api>
struct BackendBase {
    static constexpr const char* name = Api::name;
    static constexpr bool is_gpu = true;
    using Runtime = Api;
    using Memory = DeviceMemory<Api>;
    using PinnedMemory = gpu::PinnedMemory<Api>;
    using ManagedMemory = gpu::ManagedMemory<Api>;
    using Stream = gpu::Stream<Api>;
    using Group = gpu::Group;

    STRATA_COLD static DeviceCount count_devices() {
        int count = 0;
        const auto status = Api::count_devices(&count);
        if (succeeded<Api>(status)) return {.count = count, .reason = count > 0 ? "" : "there is no GPU"};
        return {.count = 0, .reason = Api::error_text(status)};
    }

    static Index shared_limit(int device) {
        return DeviceState<Api>::of(device).shared_bytes - DeviceState<Api>::reserved_shared;
    }

    static Index processors(int device) { return DeviceState<Api>::of(device).processors; }
    static Index warp_width(int device) { return DeviceState<Api>::of(device).warp_width; }

    /// As "0000:3b:00.0".
    STRATA_COLD static std::string bus_id(int device) {
        char text[32] = "";
        require<Api>("Device", Api::bus_id(text, sizeof text, device));
        return text;
    }

    STRATA_COLD static DeviceProperties properties(int device) {
        typename Api::Properties native{};
        require<Api>("Device", Api::properties(&native, device));
        return {.name = native.name,
                .memory_bytes = static_cast<Index>(native.totalGlobalMem),
                .processors = processors(device),
                .max_threads_per_block = max_threads_per_block,
                .max_shared_bytes = shared_limit(device),
                .warp_width = warp_width(device)};
    }
};

} // namespace strata::gpu
