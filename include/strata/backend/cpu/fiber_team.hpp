// Runs the threads of one block as fibers on one worker, so that they can meet at barriers.
#pragma once

#include <strata/backend/cpu/fiber.hpp>
#include <strata/backend/cpu/warp.hpp>
#include <strata/core/failure.hpp>
#include <strata/core/grid.hpp>

#include <cstdint>
#include <cstdlib>

namespace strata::cpu {

class FiberTeam;

/// What a fiber needs to run any thread of one block.
struct BlockJob {
    void (*run_thread)(const BlockJob& job, FiberTeam& team, int thread);
    const void* launch;
    Index linear_block;
    std::byte* shared;
    int threads;
    int warp_width;
    /// The caller reports threads that fail to meet.
    bool silent;
};

#if STRATA_HAS_FIBERS

/// The first thread to meet a barrier stays on the worker's stack and calls `begin`; the threads after it become
/// fibers. Each runs until it waits or returns. A warp's lanes take turns until all of them wait for the block.
class FiberTeam {
public:
    /// Borrows a team with enough stacks, waiting while too many stacks are in use. The calling thread of the kernel
    /// has used its own stack from `frame_start` down to here, and each fiber gets that much and a reserve.
    __attribute__((noinline)) static FiberTeam& acquire(int threads, const void* frame_start) noexcept {
        // The team that this thread used last is still in its cache.
        static thread_local const FiberTeam* favourite = nullptr;
        FiberTeam* team = nullptr;
        {
            const detail::Lock lock(get_pool().mutex);
            while ((team = get_pool().take(threads, favourite)) == nullptr) get_pool().returned.wait(get_pool().mutex);
        }
        favourite = team;
        const auto frame_bytes =
            static_cast<const std::byte*>(frame_start) - static_cast<const std::byte*>(__builtin_frame_address(0));
        team->grow(threads,
                   detail::round_up(detail::greater(1, 2 * frame_bytes), Index{64} << 10) + reserve_stack_bytes);
        return *team;
    }

    __attribute__((noinline)) void release() noexcept {
        const detail::Lock lock(get_pool().mutex);
        in_use_ = false;
        get_pool().returned.notify_all();
    }

    /// `first` is the running thread. The threads before it have returned.
    __attribute__((noinline)) void begin(BlockJob job, int first) noexcept {
        if (fiber_count_ < job.threads) {
            detail::report_failure("sync_block", {"mmap has no memory for ", job.threads, " stacks of ", stack_bytes_,
                                                  " bytes, only for ", fiber_count_});
            job.threads = first + 1;
        }
        job_ = job;
        first_ = running_ = first;
        warp_shift_ = detail::floor_log2(job.warp_width);
        warp_count_ = static_cast<int>(ceil_div(job.threads, job.warp_width));
        posted_ = counted_ = 0;
        for (int w = 0; w < warp_count_; ++w) {
            const int before = w * job.warp_width;
            const LaneMask lanes = detail::first_lanes(job.warp_width) & detail::first_lanes(job.threads - before);
            warps_[w] = {.ready = lanes & ~detail::first_lanes(first - before), .at_warp = 0, .at_block = 0};
        }
    }

    /// Inline, as all waits are: a context switch leaves the processor's return stack unbalanced, so the next return
    /// from a function that was entered before it is mispredicted.
    STRATA_HOST_INLINE void sync_block() noexcept {
        running_warp().at_block |= running_lane();
        yield();
    }

    STRATA_HOST_INLINE int sync_block_and_count(bool holds) noexcept {
        counted_ += holds ? 1 : 0;
        sync_block();
        return count_;
    }

    /// Returns true to one thread, which may use all posts before any other thread goes on. `call` tells collectives
    /// apart.
    STRATA_HOST_INLINE bool sync_block_and_post(void* post, const void* call) noexcept {
        posts_[running_] = post;
        if (posted_ == 0) call_ = call;
        posted_ += call == call_ ? 1 : 0;
        sync_block();
        return std::exchange(all_posted_, false);
    }

    void* post_of(Index thread) const noexcept { return posts_[thread]; }

    /// Returns when the request has been answered.
    STRATA_HOST_INLINE void meet_warp(WarpRequest& request) noexcept {
        posts_[running_] = &request;
        running_warp().at_warp |= running_lane();
        yield();
    }

    /// Called by the first thread when it has returned; comes back when all have.
    __attribute__((noinline)) void finish() noexcept { yield(); }

private:
    /// For functions that are not inlined into the kernel. It is the most local memory that a CUDA thread can have.
    static constexpr Index reserve_stack_bytes = Index{512} * 1024;

    struct TeamPool {
        /// A guarded stack takes two of the 65,530 mappings that Linux grants a process by default.
        static constexpr int most_stacks = 24 * 1024;

        FiberTeam* take(int threads, const FiberTeam* favourite) {
            FiberTeam* best = nullptr;
            bool any_large_enough = false;
            for (FiberTeam* team = teams; team != nullptr; team = team->next_) {
                any_large_enough |= team->reserved_ >= threads;
                const bool fits = team->reserved_ >= threads || stacks + threads - team->reserved_ <= most_stacks;
                if (!team->in_use_ && fits && (best == nullptr || team == favourite)) best = team;
            }
            if (best == nullptr && any_large_enough && stacks + threads > most_stacks) return nullptr;
            if (best == nullptr) {
                best = new FiberTeam;
                best->next_ = std::exchange(teams, best);
            }
            if (threads > best->reserved_) stacks += threads - std::exchange(best->reserved_, threads);
            best->in_use_ = true;
            return best;
        }

        detail::Mutex mutex;
        detail::Condition returned;
        FiberTeam* teams = nullptr;
        int stacks = 0;
    };

    static TeamPool& get_pool() {
        static TeamPool pool;
        constexpr auto unlock = [] { pool.mutex.unlock(); };
        [[maybe_unused]] static const int status = pthread_atfork([] { pool.mutex.lock(); }, unlock, unlock);
        return pool;
    }

    void grow(int threads, Index stack_bytes) noexcept {
        if (stack_bytes > stack_bytes_) {
            stack_bytes_ = stack_bytes;
            fiber_count_ = 0;
        }
        while (fiber_count_ < threads &&
               fibers_[fiber_count_].create(run_threads, this, static_cast<std::size_t>(stack_bytes_),
                                            static_cast<std::size_t>(fiber_count_)))
            ++fiber_count_;
    }

    static void run_threads(void* erased) noexcept {
        FiberTeam& team = *static_cast<FiberTeam*>(erased);
        for (;;) {
            team.job_.run_thread(team.job_, team, team.running_);
            team.yield();
        }
    }

    WarpState& running_warp() { return warps_[running_ >> warp_shift_]; }
    LaneMask running_lane() const { return LaneMask{1} << (running_ & (job_.warp_width - 1)); }
    Fiber& fiber_of(int thread) { return thread == first_ ? worker_ : fibers_[thread]; }

    /// The next thread to run; the first thread if all have returned.
    int next_thread() noexcept {
        for (int w = running_ >> warp_shift_; w < warp_count_; ++w) {
            WarpState& warp = warps_[w];
            if (warp.ready == 0 && warp.at_warp != 0) warp.answer(posts_ + (w << warp_shift_), job_.silent);
            if (warp.ready != 0) return (w << warp_shift_) + __builtin_ctzll(warp.ready);
        }
        return open_barrier();
    }

    __attribute__((noinline)) int open_barrier() noexcept {
        count_ = std::exchange(counted_, 0);
        all_posted_ = posted_ == job_.threads;
        if (posted_ != 0 && !all_posted_ && !job_.silent)
            detail::report_failure("collective",
                                   {"only ", posted_, " of the block's ", job_.threads, " threads make this call"});
        posted_ = 0;
        int next = first_;
        for (int w = warp_count_ - 1; w >= 0; --w) {
            WarpState& warp = warps_[w];
            warp.ready = std::exchange(warp.at_block, 0);
            if (warp.ready != 0) next = (w << warp_shift_) + __builtin_ctzll(warp.ready);
        }
        return next;
    }

    struct ContextSwitch {
        Fiber* from;
        Fiber* to;
    };

    /// Takes the running thread off the ready list and chooses its successor, which may be itself.
    __attribute__((noinline)) ContextSwitch schedule_next() noexcept {
        running_warp().ready &= ~running_lane();
        Fiber& from = fiber_of(running_);
        running_ = next_thread();
        return {&from, &fiber_of(running_)};
    }

    STRATA_HOST_INLINE void yield() noexcept {
        const ContextSwitch next = schedule_next();
        if (next.from != next.to) next.from->switch_to(*next.to);
    }

    // Guarded by the pool's mutex.
    FiberTeam* next_ = nullptr;
    bool in_use_ = false;
    int reserved_ = 0;

    BlockJob job_{};
    int first_ = 0;
    int running_ = 0;
    int warp_count_ = 0;
    int fiber_count_ = 0;
    Index stack_bytes_ = 0;
    int warp_shift_ = 0;
    WarpState warps_[max_threads_per_block / warp_width]{};

    // Of the barrier that threads are arriving at, and of the one that opened last.
    int counted_ = 0;
    int count_ = 0;
    int posted_ = 0;
    bool all_posted_ = false;
    const void* call_ = nullptr;
    /// What each waiting thread has left on its stack for the others.
    void* posts_[max_threads_per_block]{};

    Fiber worker_;
    Fiber fibers_[max_threads_per_block];
};

#endif

} // namespace strata::cpu
