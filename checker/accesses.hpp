// The check of one access. The usual cases are inline, since the program makes nothing else as often.
#pragma once

#include "report.hpp"

namespace strata::checked {

/// Checks any access. `needs_value` says that uninitialised bytes are a mistake.
void check(const void* address, std::size_t bytes, unsigned use, const void* code, bool needs_value) noexcept;

/// Counts an atomic or volatile read, to end a loop that waits for another thread.
void note_poll(const Access& access) noexcept;

/// Whether an earlier access is plainly ordered before what the actor does now.
__attribute__((always_inline)) inline bool is_settled(std::uint64_t stamp, const Actor& actor) {
    const Tick tick = stamp >> Record::tick_shift;
    return tick < launch.settled || tick == actor.tick() ||
           (tick >= launch.block.first && tick < launch.block.since_barrier);
}

/// Does what `check` does for a plain access that is plainly right, or else returns false. It calls nothing, and so
/// saves no registers.
template <std::size_t Bytes, unsigned How>
__attribute__((always_inline)) inline bool check_quickly(const void* address, const void* code) {
    const Actor* const actor = running;
    if (actor == nullptr) return !arena.holds(address);
    if (!arena.holds(address)) {
        const auto place = reinterpret_cast<std::uintptr_t>(address);
        if (How == Use::read && covers(launch.closure, address)) return true;
        return place < (How == Use::write ? actor->captured : actor->stack_end) &&
               place >= reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa());
    }
    const Page& page = arena.page_of(address);
    const std::size_t offset = arena.offset(address) % Page::bytes;
    if (page.cell_bytes != Bytes || offset % Bytes != 0 || offset + Bytes > page.ready_bytes ||
        actor->watch == Watch::nothing || actor->between_phases)
        return false;

    Cell& cell = page.cells[offset / Bytes];
    __builtin_prefetch(&cell + 4, 1);
    const auto low_code = static_cast<std::uint32_t>(address_of(code));
    Record& seen = cell.seen[0];
    if (!is_settled(cell.write.stamp, *actor) || cell.seen[1].tick() >= launch.settled) return false;
    if constexpr (How == Use::write) {
        if (!is_settled(seen.stamp, *actor)) return false;
        cell.write = {actor->stamp | Use::write | Record::initialised, low_code};
    } else {
        if ((cell.write.stamp & Record::initialised) == 0) return false;
        if (seen.tick() >= launch.settled && seen.use() != Use::read) return false;
        if (is_settled(seen.stamp, *actor)) seen = {actor->stamp, low_code};
        // An earlier read of this launch stands for this one too, if nothing can have ordered the two.
        else if (seen.tick() < launch.first || launch.has_subtle_order) return false;
        else
            return seen.tick() < launch.block.first || seen.thread() != actor->thread() ||
                   (seen.stamp & Record::anonymous) != 0;
    }
    return true;
}

} // namespace strata::checked
