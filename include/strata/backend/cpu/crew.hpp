// Threads that stay together from one job to the next, so that a job costs a few cache misses and no wake-up.
#pragma once

#include <strata/backend/cpu/team_job.hpp>

#include <sched.h>

#include <vector>

namespace strata::cpu {

/// One thread leads and the others help. The leader does the share of any helper that has not turned up, so helpers may
/// start late or never.
class Crew {
public:
    /// No thread may be in the crew.
    void reset(int members) {
        if (seats_.size() != static_cast<std::size_t>(members))
            seats_ = std::vector<Seat>(static_cast<std::size_t>(members));
        for (Seat& seat : seats_) seat.round = 0;
        round_ = 0;
    }

    int members() const { return static_cast<int>(seats_.size()); }

    /// Returns when all shares have finished.
    void lead(int member, TeamJob& job) {
        job_ = &job;
        const unsigned round = announce(step);
        for (int k = 0; k < members(); ++k) take_share((member + k) % members(), round);
        for (const Seat& seat : seats_)
            for (int spins = 0; seat.round.load(std::memory_order_acquire) != round; ++spins)
                if (spins > patience) sched_yield();
    }

    /// Returns when the crew is dismissed.
    void help(int member) {
        for (unsigned seen = 0;;) {
            for (int spins = 0; round_.load(std::memory_order_relaxed) == seen; ++spins)
                if (spins > patience) round_.wait(seen);
            seen = round_.load(std::memory_order_acquire);
            if (seen % step != 0) return;
            take_share(member, seen);
        }
    }

    /// Helps until no job has come for `idle_ticks`, or `is_wanted` is false.
    void visit(int member, Index idle_ticks, const std::atomic<bool>& is_wanted) {
        for (unsigned seen = 0;;) {
            for (const Index start = ticks(); round_.load(std::memory_order_relaxed) == seen; relax())
                if (!is_wanted.load(std::memory_order_relaxed) || ticks() - start > idle_ticks) return;
            seen = round_.load(std::memory_order_acquire);
            take_share(member, seen);
        }
    }

    void dismiss() { announce(1); }

private:
    /// Rounds are even. A seat is odd while its share runs, and the crew's round when it is dismissed.
    static constexpr unsigned step = 2;
    static constexpr int patience = 1 << 19;

    struct alignas(128) Seat {
        std::atomic<unsigned> round;
    };

    unsigned announce(unsigned increment) {
        const unsigned round = round_ += increment;
        round_.notify_all();
        return round;
    }

    void take_share(int member, unsigned round) {
        std::atomic<unsigned>& seat = seats_[static_cast<std::size_t>(member)].round;
        unsigned last = round - step;
        if (seat.load(std::memory_order_relaxed) != last || !seat.compare_exchange_strong(last, round - 1)) return;
        (*job_)(member, members());
        seat.store(round, std::memory_order_release);
    }

    alignas(128) std::atomic<unsigned> round_ = 0;
    TeamJob* job_ = nullptr;
    std::vector<Seat> seats_;
};

} // namespace strata::cpu
