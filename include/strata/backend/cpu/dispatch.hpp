// Decides who runs a launch's tasks: the caller alone, a team in equal shares, or a team that steals.
#pragma once

#include <strata/backend/cpu/team_job.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace strata::cpu {

/// What one kernel cost when it last ran, in ticks on one thread, for each power of two of its size.
class CostHistory {
public:
    class Entry {
    public:
        /// A size not seen before counts as expensive: waking a team wastes microseconds, not waking it may waste
        /// hours.
        Index get() const noexcept {
            const Index stored = ticks_.load(std::memory_order_relaxed);
            return stored == 0 ? INT32_MAX : stored;
        }
        bool is_known() const noexcept { return ticks_.load(std::memory_order_relaxed) != 0; }

        void set(Index cost) noexcept {
            const Index stored = detail::greater(1, detail::lesser(cost, INT32_MAX));
            ticks_.store(static_cast<std::int32_t>(stored), std::memory_order_relaxed);
        }

        /// True for one call in sixteen. Reading the clock costs as much as a hundred cheap indices.
        bool is_due() noexcept {
            const std::uint32_t calls = calls_.load(std::memory_order_relaxed);
            calls_.store(calls + 1, std::memory_order_relaxed);
            return calls % 16 == 0;
        }

    private:
        std::atomic<std::int32_t> ticks_ = 0;
        std::atomic<std::uint32_t> calls_ = 0;
    };

    Entry& at(Index size) noexcept { return entries_[detail::lesser(detail::floor_log2(size | 1), classes - 1)]; }

private:
    static constexpr Index classes = 32;
    Entry entries_[classes];
};

/// Workers that a graph or a device keeps together.
class Team {
public:
    Team() = default;
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    virtual void run(TeamJob& job) = 0;

    /// Zero while the scheduler has to run the jobs.
    int workers = 0;
    /// The costs of the graph's node that runs next.
    CostHistory* history = nullptr;
    /// The ticks that a graph gains, or would gain, by keeping the workers together.
    Index saving = 0;

protected:
    virtual ~Team() = default;
};

template <Scheduler S>
int workers_for(const detail::Work& work) {
    if (detail::get_process_state().has_lost_threads) return 1;
    return work.team != nullptr && work.team->workers > 0 ? work.team->workers : S::workers();
}

/// About what a job costs beyond its work, with a scheduler and with a team.
inline Index waking_ticks(int workers) { return 2000 + 200 * detail::lesser(workers, 64); }
inline Index calling_ticks(int workers) { return waking_ticks(workers) / 2; }

/// The last launch of this thread that was worth a team. Its data now lies in the team's caches, and the next few
/// launches of the same size most likely use it.
struct SharedLately {
    Index size;
    int launches_left;
};
inline thread_local SharedLately shared_lately{};

/// Runs tasks [0, tasks) of a launch of `size` and returns when all have finished. `steady` promises that the cost
/// depends on the size alone.
template <Scheduler S>
STRATA_OUTLINED void dispatch(const detail::Work& work, Index tasks, CostHistory& costs, Index size, bool steady,
                              const TaskRange& range) {
    Team* const team = work.team;
    const bool replayed = team != nullptr && team->history != nullptr;
    CostHistory::Entry* entry = &costs.at(size);
    if (replayed && !steady) {
        // A graph's node always has the same arguments, so its own cost is steady once it has one.
        CostHistory::Entry& of_node = team->history->at(tasks);
        steady = of_node.is_known();
        if (steady) entry = &of_node;
        else of_node.set(entry->get());
    }
    CostHistory::Entry& history = *entry;
    Index expected = history.get();
    if (tasks <= 1 || (steady && expected < calling_ticks(1) && !history.is_due())) {
        const detail::WorkScope scope(work);
        return range(0, tasks);
    }

    const int workers = workers_for<S>(work);
    const bool assembled = team != nullptr && team->workers > 0;
    const Index worth_waking = assembled ? calling_ticks(workers) : waking_ticks(workers);
    if (replayed)
        team->saving += detail::greater(0, detail::lesser(expected, waking_ticks(workers)) - calling_ticks(workers));

    // Fetching an index's data from another core takes about a tick.
    const bool is_spread = expected < worth_waking && size >= worth_waking && shared_lately.size == size &&
                           shared_lately.launches_left > 0;
    const bool stays = expected < worth_waking && !is_spread;
    const bool due = (steady && expected < calling_ticks(1)) || (stays && history.is_due());
    if (workers <= 1 || (steady && stays && !due)) {
        const detail::WorkScope scope(work);
        return range(0, tasks);
    }

    Index done = 0;
    if (stays) {
        // The arguments may have changed the cost, so a sample comes first.
        const detail::WorkScope scope(work);
        const Index start = ticks();
        done = ceil_div(tasks, 32);
        range(0, done);
        expected = (ticks() - start) * detail::lesser(tasks, 32);
        if (expected < 8 * worth_waking) {
            range(done, tasks);
            if (due) history.set(ticks() - start);
            return;
        }
    }

    shared_lately = {size, is_spread ? shared_lately.launches_left - 1 : 6};

    // Stealing costs each member a few microseconds and its cached data.
    const Index worth_stealing = Index{50'000} * workers;
    const auto cursor_bytes = sizeof(TeamJob::Cursor) * static_cast<std::size_t>(workers);
    void* const cursors = __builtin_alloca_with_align(cursor_bytes, 8 * alignof(TeamJob::Cursor));
    const bool steal = expected > worth_stealing;
    TeamJob& job = TeamJob::kept_for(range);
    job.assign(range, work, done, tasks, steal ? static_cast<TeamJob::Cursor*>(cursors) : nullptr, workers);
    const Index start = ticks();
    if (assembled) team->run(job);
    else S::run(workers, job);
    const Index elapsed = ticks() - start;
    // Equal shares time only the first. A long launch may hide an uneven load, which stealing measures and cures.
    const bool suspect = !steal && elapsed * workers > worth_stealing;
    history.set(suspect ? elapsed * workers : job.cost());
}

} // namespace strata::cpu
