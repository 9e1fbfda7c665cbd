// TBB workers that stay with a caller between short launches. Finding a task takes them longer than such a launch
// lasts.
#pragma once

#include <strata/backend/cpu/crew.hpp>
#include <strata/core/ref.hpp>

#include <oneapi/tbb/task_arena.h>

namespace strata::cpu {

/// It belongs to one calling thread, and lives until its last task has ended.
class TbbCrew final : public detail::Counted {
public:
    /// Runs the job and returns true if it is one of a burst of short jobs. Otherwise it frees the workers.
    static bool run_in_burst(int workers, TeamJob& job) {
        Burst& own = burst();
        const void* const arena = CurrentArena().get_address();
        const bool goes_on =
            !job.is_long() && workers == own.workers && arena == own.arena && ticks() - own.last_end < idle_ticks;
        own.arena = arena;
        own.jobs = goes_on ? (own.jobs + 1) % longest_burst : 0;
        own.workers = workers;
        if (own.jobs < shortest_burst) {
            if (own.crew != nullptr) own.crew->want_workers(false);
            return false;
        }
        if (own.crew == nullptr || own.crew->crew_.members() != workers || own.crew->arena_ != arena) renew(workers);
        own.crew->lead(job);
        return true;
    }

    /// Is called after every job.
    static void note_end() { burst().last_end = ticks(); }

private:
    /// A worker waits this long for the next job, and runs none of the program's own tasks meanwhile.
    static constexpr Index idle_ticks = 20'000;
    static constexpr int shortest_burst = 2;
    /// After so many jobs, the tasks of other threads get their turn.
    static constexpr int longest_burst = 256;

    /// oneTBB has no public way to tell whether two arenas are the same.
    struct CurrentArena : tbb::task_arena {
        CurrentArena() : tbb::task_arena(tbb::task_arena::attach()) {}
        const void* get_address() const { return my_arena.load(std::memory_order_relaxed); }
    };

    /// It has no destructor, since those of static objects may still launch.
    struct Burst {
        int jobs = 0;
        int workers = 0;
        const void* arena = nullptr;
        Index last_end = 0;
        TbbCrew* crew = nullptr;
    };

    static Burst& burst() {
        static thread_local Burst own;
        return own;
    }

    static void renew(int members) {
        struct AtThreadEnd {
            ~AtThreadEnd() { release(std::exchange(burst().crew, nullptr)); }
        };
        static thread_local const AtThreadEnd at_end;
        auto* const crew = new TbbCrew(members);
        retain(crew);
        release(std::exchange(burst().crew, crew));
    }

    explicit TbbCrew(int members) : is_taken_(static_cast<std::size_t>(members)) { crew_.reset(members); }

    void want_workers(bool wanted) {
        if (is_wanted_ != wanted) is_wanted_ = wanted;
    }

    void lead(TeamJob& job) {
        want_workers(true);
        if (const int missing = crew_.members() - 1 - invited_; missing > 0) invite(missing);
        crew_.lead(0, job);
    }

    void invite(int count) {
        tbb::task_arena arena{tbb::task_arena::attach()};
        for (; count > 0; --count) {
            ++invited_;
            arena.enqueue([self = detail::Ref(this)] { self->serve(); });
        }
    }

    /// A worker prefers the share of its slot in the arena, whose data it has from the last time.
    void serve() {
        auto member = static_cast<std::size_t>(tbb::this_task_arena::current_thread_index()) % is_taken_.size();
        while (member == 0 || is_taken_[member].exchange(true)) member = (member + 1) % is_taken_.size();
        crew_.visit(static_cast<int>(member), idle_ticks, is_wanted_);
        is_taken_[member] = false;
        --invited_;
    }

    const void* arena_ = burst().arena;
    Crew crew_;
    std::vector<std::atomic<bool>> is_taken_;
    std::atomic<bool> is_wanted_ = false;
    /// Tasks that wait for a worker or have one.
    std::atomic<int> invited_ = 0;
};

} // namespace strata::cpu
