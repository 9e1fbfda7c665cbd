// When two accesses race.
#pragma once

#include "accesses.hpp"

namespace strata::checked {

/// Whether the two lanes have met in warp.sync(), directly or through others, since the tick.
inline bool have_synced(Tick tick, int first, int second) {
    const int width = launch.warp_width;
    const std::vector<WarpSync>& syncs = machine().log.warp_syncs;
    if (first / width != second / width) return false;
    LaneMask reached = LaneMask{1} << first % width;
    for (auto sync = std::ranges::upper_bound(syncs, tick, {}, &WarpSync::tick); sync != syncs.end(); ++sync) {
        if (sync->warp == first / width && (sync->lanes & reached) != 0) reached |= sync->lanes;
        if ((reached >> second % width & 1) != 0) return true;
    }
    return false;
}

/// A fence after the earlier access, and one after an atomic operation in the running block, count as a handover.
inline bool is_handed_over(Record earlier, bool same_block) {
    const LaunchLog& log = machine().log;
    if (same_block) {
        const auto fence = log.block_fences.find(earlier.thread());
        return fence != log.block_fences.end() && fence->second >= earlier.tick();
    }
    const auto after = log.device_fences.upper_bound(earlier.tick());
    return after != log.device_fences.begin() && std::prev(after)->second >= earlier.tick();
}

inline bool step_precedes(Tick tick, const Clock& clock) {
    const Step* const step = machine().history.step_at(tick);
    return step == nullptr || step->precedes(clock);
}

/// Whether the earlier access is ordered before what the actor does now.
inline bool precedes(Record earlier, const Actor& actor) {
    if (is_settled(earlier.stamp, actor)) return true;
    const Tick tick = earlier.tick();
    if (tick < launch.first) return step_precedes(tick, *launch.clock);
    if (!actor.in_kernel) return true;
    const bool same_block = tick >= launch.block.first && !launch.threads.empty();
    if (same_block && earlier.thread() == actor.thread())
        return ((earlier.stamp | actor.stamp) & Record::anonymous) == 0 && tick < actor.calls_from;
    if (same_block && !machine().log.warp_syncs.empty() && have_synced(tick, earlier.thread(), actor.thread()))
        return true;
    return launch.block.acquired[same_block ? 0 : 1] && is_handed_over(earlier, same_block);
}

/// Whether two accesses that are no plain writes need an order.
inline bool clash(Record earlier, unsigned use) {
    if (((earlier.use() | use) & Use::write) == 0) return false;
    if ((earlier.use() & use & Use::atomic) == 0) return true;
    const bool same_block = earlier.tick() >= launch.block.first && earlier.tick() <= running->tick();
    return ((earlier.use() | use) & Use::narrow) != 0 && !same_block;
}

/// Notes the access in the cell, or returns the earlier one that it races with.
template <class Precedes>
const Record* visit(Cell& cell, Record now, Tick first_of_step, const Precedes& is_before) {
    if (!is_before(cell.write)) return &cell.write;
    const bool plain_write = now.use() == Use::write;
    for (const Record& seen : cell.seen)
        if ((plain_write || clash(seen, now.use())) && !is_before(seen)) return &seen;
    if (plain_write) {
        cell.write = {now.stamp | Record::initialised, now.code};
        return nullptr;
    }
    for (Record& seen : cell.seen) {
        const bool is_own = seen.tick() >= first_of_step;
        if (is_own && seen.use() != now.use()) continue;
        if (is_before(seen)) seen = now;
        else if (!is_own) continue;
        return nullptr;
    }
    cell.seen[1] = now;
    return nullptr;
}

} // namespace strata::checked
