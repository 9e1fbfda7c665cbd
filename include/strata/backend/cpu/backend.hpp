// What all CPU back-ends share.
#pragma once

#include <strata/backend/cpu/memory.hpp>
#include <strata/backend/cpu/stream.hpp>
#include <strata/core/backend.hpp>

#include <cstdio>

namespace strata::cpu {

/// A CPU back-end derives from this and adds a `name` and the two functions of a Scheduler.
template <class Self>
struct BackendBase {
    static constexpr bool is_gpu = false;
    using Memory = HostMemory;
    using PinnedMemory = HostMemory;
    using ManagedMemory = HostMemory;
    using Stream = cpu::Stream<Self>;
    using Group = cpu::Group;

    static DeviceCount count_devices() { return {.count = 1}; }

    /// The same as properties(device).max_shared_bytes, but cheap.
    static Index shared_limit(int /*device*/) { return max_shared_bytes; }

    static DeviceProperties properties(int device) {
        char model[128] = "CPU";
        if (std::FILE* const file = std::fopen("/proc/cpuinfo", "re")) {
            char line[256];
            while (std::fgets(line, sizeof line, file) != nullptr &&
                   std::sscanf(line, "model name : %127[^\n]", model) != 1) {
            }
            std::fclose(file);
        }
        return {.name = model,
                .memory_bytes = HostMemory::total_bytes(device),
                .processors = Self::workers(),
                .max_threads_per_block = max_threads_per_block,
                .max_shared_bytes = max_shared_bytes,
                .warp_width = warp_width};
    }
};

} // namespace strata::cpu
