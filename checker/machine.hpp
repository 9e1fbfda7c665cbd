// The state of the emulated GPU: its memory, and the task, block and thread that are running.
#pragma once

#include "shadow.hpp"

#include <strata/core/overlap.hpp>

#include <atomic>
#include <csetjmp>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace strata::checked {

/// A thread or a call of a kernel, or a task itself.
struct Actor {
    static constexpr Tick never = ~Tick{0};

    /// As in a Record.
    std::uint64_t stamp = 0;
    /// Its own stack ends here, and from `captured` on it is read-only. A task may touch all host memory.
    std::uintptr_t stack_end = UINTPTR_MAX;
    std::uintptr_t captured = UINTPTR_MAX;
    Watch watch = Watch::everything;
    bool in_kernel = false;
    bool between_phases = false;
    bool has_used_atomics = false;
    bool returned = false;
    /// The first tick of the independent calls that it is making.
    Tick calls_from = never;
    /// The extent of those calls, and the place of the running one in it.
    std::span<const Index> extent{};
    Index call = 0;
    Index barriers = 0;
    /// Of the barrier that it is about to meet, if the user wrote it.
    const char* file = "";
    int line = 0;
    std::vector<detail::ByteRange> permitted{};
    std::jmp_buf exit{};

    Tick tick() const { return stamp >> Record::tick_shift; }
    int thread() const { return Record{stamp, 0}.thread(); }

    void set_tick(Tick now, bool anonymous = false) {
        stamp = now << Record::tick_shift | (anonymous ? Record::anonymous : 0) |
                static_cast<std::uint64_t>(thread()) << Record::thread_shift;
    }
};

/// An index of an element kernel counts as a block of one thread.
struct RunningBlock {
    Index linear = 0;
    Tick first = 0;
    /// The first tick after the last barrier.
    Tick since_barrier = 0;
    /// A thread has ended early, so the others cannot go past a barrier.
    bool broken = false;
    /// Whether a thread has passed a fence after an atomic operation, at block and at device scope.
    bool acquired[2]{};
};

struct WarpSync {
    Tick tick;
    int warp;
    LaneMask lanes;
};

/// The task that is running, and its kernel.
struct Launch {
    const Step* step = nullptr;
    const Clock* clock = nullptr;
    detail::FailureSlot* failures = nullptr;
    std::uint64_t seed = 0;
    /// All earlier ticks are ordered before it.
    Tick settled = 0;
    Tick first = 0;
    /// The host's step that queued it.
    Index queued_in = 0;
    detail::ByteRange closure{};
    /// The indices of an element kernel, or the blocks of a grid.
    std::span<const Index> outer{};
    /// Empty for an element kernel.
    std::span<const Index> threads{};
    int warp_width = 0;
    RunningBlock block{};
    /// Warps have synchronised, or threads have passed fences.
    bool has_subtle_order = false;
    bool failed = false;
    /// Atomic and volatile reads since one has seen a new value, or a new thread or call has started.
    Index unchanged_reads = 0;
    /// The entry of a grid's kernel.
    const void* code = nullptr;
};

/// What only reports and rare cases need of a launch.
struct LaunchLog {
    /// The first tick and the linear index of each block of a grid so far.
    std::vector<std::pair<Tick, Index>> blocks;
    /// Of the running block, since its last barrier.
    std::vector<WarpSync> warp_syncs;
    /// For each thread of the running block that has passed a fence, the tick of its last.
    std::map<int, Tick> block_fences;
    /// The same at device scope, by the first tick of the block.
    std::map<Tick, Tick> device_fences;
    /// A read of uninitialised memory, which stands unless a racing write turns up.
    std::string suspicion;
    /// The array members of the kernel's Shared.
    std::vector<detail::ByteRange> shared_arrays;
};

/// It is never destroyed, since instrumented code runs before and after main.
struct Machine {
    /// Held by a running task, and by host code while it touches the arena.
    std::mutex mutex;
    History history;
    LaunchLog log;
    /// Buffers up to this number may have been written by another library.
    Index foreign_buffers = 0;
    Tick settled_for_host = 0;

    /// Guards the members below, and is taken after `mutex`.
    std::mutex host_mutex;
    Clock host_clock;
    std::vector<detail::ByteRange> mapped;

    /// What host code has done wrong, for the next wait on any queue.
    detail::FailureSlot host_failures;
};

inline Machine& machine() {
    static Machine& only = *new Machine;
    return only;
}

// What every access needs lies at fixed addresses.
inline constinit Arena arena;
inline constinit Launch launch;
inline constinit std::atomic<bool> has_instrumented_code = false;
/// Null in host code.
inline constinit thread_local Actor* running __attribute__((tls_model("initial-exec"))) = nullptr;

inline Index address_of(const void* pointer) { return static_cast<Index>(reinterpret_cast<std::intptr_t>(pointer)); }

inline bool covers(detail::ByteRange range, const void* address) {
    return address_of(address) >= range.begin && address_of(address) < range.end;
}

inline bool is_mapped(const void* address) {
    const std::lock_guard lock(machine().host_mutex);
    return std::ranges::any_of(machine().mapped, [&](detail::ByteRange range) { return covers(range, address); });
}

} // namespace strata::checked
