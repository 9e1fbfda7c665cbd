// The interface of the checker, the one compiled part of strata. Its sources are in checker/. The compiler's
// instrumentation calls it for every access, so it cannot be compiled with the user's code.
#pragma once

#include <strata/backend/cpu/warp.hpp>
#include <strata/core/backend.hpp>
#include <strata/core/checking.hpp>
#include <strata/core/timeline.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace strata::checked {

struct Settings {
    /// Chooses the order of the blocks of each launch.
    std::uint64_t seed = 0;
    int warp_width = 32;
    /// Texts, separated by semicolons. A finding whose message contains one is not reported.
    std::string suppress{};
};

/// At first those of STRATA_CHECKED_SEED, STRATA_CHECKED_WARP and STRATA_CHECKED_SUPPRESS.
STRATA_EXPORT Settings settings();
STRATA_EXPORT void configure(const Settings& settings);

// Memory

enum class Space : unsigned char { device, pinned, managed, shared };

inline constexpr Index memory_bytes = Index{16} << 30;

/// Null if there is too little memory. An address comes back only after tens of gigabytes of other allocations.
STRATA_EXPORT void* allocate(Space space, Index bytes) noexcept;
/// The program has freed the block. Only work that is already queued may still use it.
STRATA_EXPORT void expire(void* block) noexcept;
STRATA_EXPORT void deallocate(void* block) noexcept;
STRATA_EXPORT Index allocated_bytes() noexcept;

/// Lets kernels reach memory of the user's.
STRATA_EXPORT void map(const void* block, Index bytes);
STRATA_EXPORT void unmap(const void* block) noexcept;

using detail::Residence;
STRATA_EXPORT Residence residence(const void* address) noexcept;

// Queues

class Task : public detail::Counted {
public:
    enum class Kind : unsigned char {
        /// Work of the library's. It calls run_elements or run_grid, or touches any memory itself.
        on_device,
        /// The same, but it may write memory unseen.
        foreign,
        on_host
    };

    Task(Name its_name, Kind its_kind) : name(its_name), kind(its_kind) {}
    virtual void run(const detail::Work& work) noexcept = 0;

    const Name name;
    const Kind kind;
};

class Point : public detail::Marker {
public:
    /// Both points have passed.
    virtual double seconds_since(const Point& start) const = 0;
};

/// Holds tasks back until someone asks for their results, and then runs them on a thread of its own.
class Channel : public detail::Counted {
public:
    virtual void push(const detail::Ref<Task>& task) = 0;
    /// Lets the tasks so far start.
    virtual void release() = 0;
    virtual detail::Ref<Point> record() = 0;
    virtual void wait_for(const detail::Ref<detail::Marker>& marker) = 0;
    virtual void wait() = 0;
    virtual bool idle() = 0;
    virtual void close() = 0;
    /// As for a Timeline. Waiting for it orders no access.
    virtual detail::Ref<detail::Marker> pending() = 0;
    virtual detail::FailureSlot& failures() = 0;
    virtual void report_failure() = 0;
};

STRATA_EXPORT detail::Ref<Channel> open_channel();

// What tasks call

/// A function object that kernels may read.
struct Closure {
    const void* address;
    std::size_t bytes;
};

/// The indices of an element kernel run in groups of this many.
inline constexpr Index element_block = 256;

struct ElementLaunch {
    std::span<const Index> extent;
    Closure closure;
    /// Runs the indices [first, last) of one group, and calls next_element before each.
    void (*run)(const void* closure, Index first, Index last);
};

struct GridLaunch {
    std::span<const Index> blocks;
    std::span<const Index> threads;
    Index shared_bytes;
    bool has_phases;
    int warp_width;
    Closure closure;
    void (*run)(const void* closure, Index block, Index thread, std::byte* shared);
    /// Calls note_shared_array for each array among the members of the kernel's Shared.
    void (*list_arrays)(const std::byte* shared);
};

template <int N>
std::span<const Index> components(const Vec<N>& vector) {
    return {vector.data(), std::size_t{N}};
}

STRATA_EXPORT void run_elements(const ElementLaunch& launch) noexcept;
STRATA_EXPORT void run_grid(const GridLaunch& launch) noexcept;
STRATA_EXPORT void note_shared_array(const void* array, std::size_t bytes) noexcept;

/// What is uninitialised stays so. Returns whether any byte was initialised.
STRATA_EXPORT bool copy_bytes(void* to, const void* from, Index bytes) noexcept;
STRATA_EXPORT void fill_bytes(void* to, Index count, const void* value, Index value_bytes) noexcept;
STRATA_EXPORT void report_unwritten_copy(const void* source) noexcept;

// What kernels call. A failure ends the calling thread, and the launch.

STRATA_EXPORT void next_element() noexcept;

/// Declares a value as a result of the launch that is in no buffer.
STRATA_EXPORT void note_result(const void* value, std::size_t bytes) noexcept;

/// The stack from `captured` upwards holds the locals of the code around the phase.
STRATA_EXPORT void enter_phase(const void* captured) noexcept;
STRATA_EXPORT void leave_phase() noexcept;
/// Lets the running phase write one of those locals.
STRATA_EXPORT void permit(const void* local, std::size_t bytes) noexcept;

enum class Calls : unsigned char {
    /// Independent, and any thread of the block might have made them.
    of_any_thread,
    /// Independent, but always the same thread's.
    of_own_thread,
    in_order
};

/// A call for each of some indices of the extent.
STRATA_EXPORT void begin_calls(Calls kind, std::span<const Index> extent) noexcept;
STRATA_EXPORT void next_call(Index linear) noexcept;
STRATA_EXPORT void end_calls() noexcept;

STRATA_EXPORT void sync_block() noexcept;
STRATA_EXPORT void meet_warp(cpu::WarpRequest& request, bool orders_memory) noexcept;

/// The members of cpu::FiberTeam that collectives need.
struct STRATA_EXPORT Fibers {
    static int sync_block_and_count(bool holds) noexcept;
    static bool sync_block_and_post(void* post, const void* call) noexcept;
    static void* post_of(Index thread) noexcept;
};

} // namespace strata::checked
