// A launch as the threads of a CPU scheduler see it.
#pragma once

#include <strata/core/clock.hpp>
#include <strata/core/failure.hpp>
#include <strata/core/memory_tools.hpp>

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <new>

namespace strata::cpu {

using detail::nanoseconds;

/// A cheap clock of roughly one tick per nanosecond. Only choices of speed depend on it.
inline Index ticks() noexcept {
#if defined(__x86_64__) && !STRATA_DEVICE_PASS
    return static_cast<Index>(__builtin_ia32_rdtsc() >> 3) * 3;
#else
    return nanoseconds();
#endif
}

/// Makes streaming stores, which x86 does not order, visible before what follows.
inline void finish_streaming() noexcept {
#if defined(__x86_64__) && !STRATA_DEVICE_PASS
    __builtin_ia32_sfence();
#endif
}

/// Lets the core's other hardware thread run while this one waits in a loop.
inline void relax() noexcept {
#if defined(__x86_64__) && !STRATA_DEVICE_PASS
    __builtin_ia32_pause();
#endif
}

inline constexpr Index line_bytes = 64;

/// Writes only the cache lines that differ, so other cores keep their copies of the rest. `to` starts a line.
STRATA_OUTLINED inline void* copy_changes(void* to, const void* from, Index bytes) noexcept {
    // Valgrind objects to comparing a struct's padding.
    static const bool compares = !detail::serves_memory_tools();
    for (Index at = 0; at < bytes; at += line_bytes) {
        std::byte* const line = static_cast<std::byte*>(to) + at;
        const auto length = static_cast<std::size_t>(detail::lesser(line_bytes, bytes - at));
        if (!compares || std::memcmp(line, static_cast<const std::byte*>(from) + at, length) != 0)
            std::memcpy(line, static_cast<const std::byte*>(from) + at, length);
    }
    return to;
}

/// A reference to a function that runs tasks [first, last).
class TaskRange {
public:
    TaskRange() = default;

    template <class F>
    explicit TaskRange(const F& function)
        : function_(&function), call_([](const void* erased, Index first, Index last) noexcept {
              (*static_cast<const F*>(erased))(first, last);
          }),
          bytes_(std::is_trivially_copyable_v<F> && alignof(F) <= 64 ? sizeof(F) : SIZE_MAX) {}

    /// The same range, with its function copied to `room` if it fits there.
    template <std::size_t Bytes>
    TaskRange moved_to(std::byte (&room)[Bytes]) const noexcept {
        TaskRange moved = *this;
        if (bytes_ <= Bytes) moved.function_ = copy_changes(room, function_, static_cast<Index>(bytes_));
        return moved;
    }

    bool has_code_of(const TaskRange& other) const noexcept { return call_ == other.call_; }

    void operator()(Index first, Index last) const noexcept {
        call_(function_, first, last);
        finish_streaming();
    }

private:
    const void* function_;
    void (*call_)(const void*, Index, Index) noexcept;
    std::size_t bytes_;
};

/// One launch, as a scheduler's threads see it. Each of `count` members calls `job(member, count)` once.
class alignas(64) TeamJob {
public:
    /// The next task of one member's share.
    struct alignas(64) Cursor {
        std::atomic<Index> next;
    };

    /// One of the calling thread's own, and if possible the one that last ran this code. The members then have most of
    /// it in their caches.
    static TeamJob& kept_for(const TaskRange& range) noexcept {
        constexpr unsigned count = 8;
        static constinit thread_local TeamJob kept[count];
        static thread_local unsigned replaced = 0;
        for (TeamJob& job : kept)
            if (job.plan_.range.has_code_of(range)) return job;
        return kept[replaced++ % count];
    }

    /// With `cursors`, one for each of `shares`, members that finish early take tasks from the others.
    void assign(const TaskRange& range, const detail::Work& work, Index first, Index last, Cursor* cursors,
                Index shares) noexcept {
        const Plan plan{range.moved_to(function_), work, first, last - first, cursors, shares};
        copy_changes(&plan_, &plan, sizeof plan);
        cost_.store(0, std::memory_order_relaxed);
        for (Index share = 0; cursors != nullptr && share < shares; ++share)
            new (cursors + share) Cursor{share_start(share, shares)};
    }

    STRATA_OUTLINED void operator()(int member, int count) noexcept {
        for (std::size_t at = 0; at < sizeof function_ + sizeof plan_; at += line_bytes)
            __builtin_prefetch(reinterpret_cast<const std::byte*>(this) + at);
        const detail::WorkScope scope(plan_.work);
        if (plan_.cursors != nullptr) return run_and_steal(member);
        const Index first = share_start(member, count);
        const Index last = share_start(member + 1, count);
        if (first == last) return;
        if (member != 0) return plan_.range(first, last);
        const Index start = ticks();
        plan_.range(first, last);
        cost_.store((ticks() - start) * plan_.tasks / (last - first), std::memory_order_relaxed);
    }

    /// Whether it is expected to last so long that waking a team costs nothing in comparison.
    bool is_long() const noexcept { return plan_.cursors != nullptr; }

    /// What one thread would have needed for all tasks.
    Index cost() const noexcept { return cost_.load(std::memory_order_relaxed); }

private:
    struct Plan {
        TaskRange range;
        detail::Work work;
        Index first;
        Index tasks;
        Cursor* cursors;
        Index shares;
    };

    STRATA_OUTLINED Index share_start(Index share, Index shares) const noexcept {
        // The first share, which is timed, is never empty.
        const Index nearest = plan_.tasks / shares * share + (plan_.tasks % shares * share + shares / 2) / shares;
        return plan_.first + (share > 0 && plan_.tasks > 0 ? detail::greater(1, nearest) : nearest);
    }

    void run_and_steal(int member) noexcept {
        constexpr Index steps_per_share = 32;
        const Index step = detail::greater(1, plan_.tasks / plan_.shares / steps_per_share);
        Index busy = 0;
        for (Index k = 0; k < plan_.shares; ++k) {
            const Index share = (member + k) % plan_.shares;
            const Index end = share_start(share + 1, plan_.shares);
            std::atomic<Index>& next = plan_.cursors[share].next;
            while (next.load(std::memory_order_relaxed) < end) {
                const Index first = next.fetch_add(step, std::memory_order_relaxed);
                if (first >= end) break;
                const Index start = ticks();
                plan_.range(first, detail::lesser(first + step, end));
                busy += ticks() - start;
            }
        }
        cost_.fetch_add(busy, std::memory_order_relaxed);
    }

    /// Here the members fetch it along with the job, and not by a chain of misses in the caller's cache.
    std::byte function_[256]{};
    Plan plan_{};
    alignas(64) std::atomic<Index> cost_ = 0;
};

/// All that sets one CPU back-end apart from another. `run` returns when every member has finished; it may use
/// fewer members than `workers`, and may run them one after another.
template <class S>
concept Scheduler = requires(int workers, TeamJob& job) {
    { S::workers() } -> std::same_as<int>;
    S::run(workers, job);
};

} // namespace strata::cpu
