#include "member_overrun.hpp"

#include "report.hpp"

#include <array>
#include <bit>

namespace strata::checked {
namespace {

/// The accesses to one byte of shared memory since the last barrier.
std::vector<Record> get_recent_records(const Allocation& shared, Index offset) {
    if (offset < 0 || offset >= shared.bytes) return {};
    const Page& page = arena.page_of(shared.data + offset);
    if (page.cells == nullptr) return {};
    const Cell& cell = page.cells[offset % Page::bytes / page.cell_bytes];
    std::vector<Record> records;
    for (const Record record : {cell.write, cell.seen[0], cell.seen[1]})
        if (record.tick() >= launch.block.since_barrier) records.push_back(record);
    return records;
}

/// The number of consecutive bytes from `offset` on, in the direction `step`, that the instruction has touched.
Index count_touched_bytes(const Allocation& shared, std::uint32_t code, Index offset, Index step) {
    Index count = 0;
    while (std::ranges::contains(get_recent_records(shared, offset + count * step), code, &Record::code)) ++count;
    return count;
}

/// `outside` is the offset of the first byte beyond the edge of `array` in the direction `step`.
void check_edge(const Allocation& shared, detail::ByteRange array, Index outside, Index step) {
    const Index base = address_of(shared.data);
    for (const Record record : get_recent_records(shared, outside)) {
        const Index inner_bytes = count_touched_bytes(shared, record.code, outside - step, -step);
        if (inner_bytes == 0) continue;
        const Index outer_bytes = count_touched_bytes(shared, record.code, outside, step);
        const Index far_edge = base + (step > 0 ? outside + outer_bytes : outside + 1 - outer_bytes);
        const bool covers_neighbour = std::ranges::any_of(machine().log.shared_arrays, [&](detail::ByteRange other) {
            return far_edge == (step > 0 ? other.end : other.begin);
        });
        // Code that clears or copies all of Shared is correct.
        if (outer_bytes >= inner_bytes || covers_neighbour || inner_bytes + outer_bytes == shared.bytes) continue;
        void* const code = restore_code_address(record.code, launch.code);
        const auto text = [&] {
            return "overrun of a Shared member: " + who_has(record.thread()) + " touches " +
                   describe(shared.data + outside, 1) + at_line({&code, 1}) + ", next to the array in bytes " +
                   std::to_string(array.begin - base) + " to " + std::to_string(array.end - base) +
                   " that the same code accesses";
        };
        if (is_suppressed(code, 0, text)) continue;
        report(text());
        launch.failed = true;
        return;
    }
}

} // namespace

void note_shared_array(const void* array, std::size_t bytes) noexcept {
    machine().log.shared_arrays.push_back({address_of(array), address_of(array) + static_cast<Index>(bytes)});
}

void check_member_overruns() {
    for (const detail::ByteRange array : machine().log.shared_arrays) {
        const Allocation& shared = *arena.page_of(std::bit_cast<const void*>(array.begin)).owner;
        const Index base = address_of(shared.data);
        if (!launch.failed) check_edge(shared, array, array.end - base, 1);
        if (!launch.failed) check_edge(shared, array, array.begin - base - 1, -1);
    }
}

} // namespace strata::checked
