#include "poison.hpp"
#include "races.hpp"

#include <link.h>

#include <array>
#include <cstring>

namespace strata::checked {
namespace {

/// Constants of the program, such as tables and string literals, which a GPU has copies of.
bool is_constant(const void* address) {
    static std::vector<detail::ByteRange>& ranges = *new std::vector<detail::ByteRange>;
    const auto is_known = [&] {
        return std::ranges::any_of(ranges, [&](detail::ByteRange range) { return covers(range, address); });
    };
    if (is_known()) return true;
    ranges.clear();
    dl_iterate_phdr(
        [](dl_phdr_info* module, std::size_t, void*) {
            for (const auto& part : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
                const auto start = static_cast<Index>(module->dlpi_addr + part.p_vaddr);
                if (part.p_type == PT_GNU_RELRO || (part.p_type == PT_LOAD && (part.p_flags & PF_W) == 0))
                    ranges.push_back({start, start + static_cast<Index>(part.p_memsz)});
            }
            return 0;
        },
        nullptr);
    return is_known();
}

/// Calls `use(cell)` for the cells of bytes that lie in the buffer, as long as it returns true.
template <class UseCell>
void for_cells(const Allocation& owner, const void* address, std::size_t bytes, const UseCell& use) {
    const Index first = static_cast<const std::byte*>(address) - owner.data;
    const Index last = first + static_cast<Index>(bytes);
    for (Index start = first / Page::bytes * Page::bytes; start < last; start += Page::bytes) {
        Page& page = arena.page_of(owner.data + start);
        const Index low = detail::greater(first - start, 0);
        const Index high = detail::lesser(last - start, Page::bytes);
        // The last cell may reach past the end of the buffer.
        const Index edges = low | (last == owner.bytes && bytes > 16 ? 0 : high) | Page::bytes;
        page.split(static_cast<std::uint32_t>(edges & -edges));
        if (owner.expired == 0)
            page.ready_bytes = static_cast<std::uint32_t>(detail::lesser(owner.bytes - start, Page::bytes));
        for (Index at = low; at < high; at += page.cell_bytes)
            if (!use(page.cells[at / page.cell_bytes], owner.data + start + at,
                     detail::lesser(page.cell_bytes, high - at)))
                return;
    }
}

/// The buffer that holds the bytes; null, after a report, if the running code may not touch them.
const Allocation* buffer_for(const Access& access) {
    const Allocation* const owner = arena.page_of(access.address).owner;
    const auto* const first = static_cast<const std::byte*>(access.address);
    const char* fault = nullptr;
    if (owner == nullptr || first < owner->data || first + access.bytes > owner->data + owner->bytes)
        fault = "access out of bounds: ";
    else if (owner->returned || (owner->expired != 0 && (running == nullptr || launch.queued_in >= owner->expired)))
        fault = "use after free: ";
    else if (running == nullptr && (owner->space == Space::device || owner->space == Space::shared))
        fault = "host code touches device memory: ";
    if (fault == nullptr) return owner;
    fail([&] { return fault + describe(access, describe(access.address, access.bytes)); });
    return nullptr;
}

void check_phase_rules(const Access& access, const Allocation& owner) {
    const auto text = [&] { return describe(access, describe(access.address, access.bytes)); };
    if ((access.use & Use::write) != 0)
        fail_unless_suppressed(access.code, 0,
                               [&] { return "side effect between phases: " + text() + "; put it into block.once"; });
    for_cells(owner, access.address, access.bytes, [&](const Cell& cell, const void*, Index) {
        for (const Record record : {cell.write, cell.seen[0], cell.seen[1]})
            if ((record.use() & Use::write) != 0 && record.tick() >= launch.block.first)
                fail_unless_suppressed(access.code, 0, [&] {
                    return "code between phases reads what a phase wrote: " + text() +
                           "; read it through block.once or a collective";
                });
        return true;
    });
}

/// If the value matters, the thread ends without using it. The others go on, since a write among them would make this
/// a race.
void suspect_uninitialised(const Access& access) {
    const auto text = [&] {
        return "uninitialised memory: " + describe(access, describe(access.address, access.bytes));
    };
    if (is_suppressed(access.code, 0, text)) return;
    if (!running->in_kernel) return fail(text);
    const bool may_be_discarded = running->watch == Watch::everything && (access.use & Use::write) == 0;
    if (may_be_discarded && machine().log.suspicion.empty() && poison_if_discarded(access)) return;
    if (machine().log.suspicion.empty()) machine().log.suspicion = launch.failures->occupied() ? "hidden" : text();
    abandon();
}

bool may_be_uninitialised(const Allocation& owner) {
    return owner.space == Space::shared || (owner.space == Space::device && owner.number > machine().foreign_buffers);
}

/// Returns whether any byte was initialised.
template <class Precedes>
bool visit_all(const Access& access, const Allocation& owner, std::uint64_t stamp, Tick first_of_step,
               const Precedes& is_before) {
    const Record now{stamp | access.use, static_cast<std::uint32_t>(address_of(access.code))};
    bool initialised = !may_be_uninitialised(owner);
    for_cells(owner, access.address, access.bytes, [&](Cell& cell, const void* part, Index /*bytes*/) {
        initialised |= (cell.write.stamp & Record::initialised) != 0;
        const Record* const rival = visit(cell, now, first_of_step, is_before);
        if (rival != nullptr)
            fail_unless_suppressed(access.code, rival->code, [&] {
                return describe_race({access.bytes > 16 ? part : access.address, access.bytes, access.use, access.code},
                                     *rival);
            });
        if ((access.use & Use::write) != 0) cell.write.stamp |= Record::initialised;
        return rival == nullptr || get_suppressions().is_active();
    });
    return initialised;
}

void check_on_host(const Access& access) {
    Machine& state = machine();
    const std::scoped_lock lock(state.mutex);
    const Allocation* const owner = buffer_for(access);
    if (owner == nullptr) return;
    const std::lock_guard host_lock(state.host_mutex);
    state.history.begin({Clock::host, state.host_clock[Clock::host] + 1, "the host", 0});
    const Tick settled = state.settled_for_host = state.history.settled_for(state.host_clock, state.settled_for_host);
    const Tick tick = state.history.peek() - 1;
    // To the host an atomic operation is like any other.
    const Access plain{access.address, access.bytes, access.use & Use::write, access.code};
    visit_all(plain, *owner, tick << Record::tick_shift, tick, [&](Record earlier) {
        if (earlier.tick() < settled || (access.use & earlier.use() & Use::atomic) != 0) return true;
        const Step* const step = state.history.step_at(earlier.tick());
        return step == nullptr || step->party == Clock::host || step->precedes(state.host_clock);
    });
}

/// Returns whether any of the bytes was initialised.
bool check_in_arena(const Access& access, bool needs_value) noexcept {
    if (running == nullptr) check_on_host(access);
    if (running == nullptr || running->watch == Watch::nothing) return true;
    const Allocation* const owner = buffer_for(access);
    if (owner == nullptr) return true;
    if (running->between_phases) check_phase_rules(access, *owner);
    const bool initialised = visit_all(access, *owner, running->stamp, launch.first,
                                       [](Record earlier) { return precedes(earlier, *running); });
    if (!initialised && needs_value && running->watch != Watch::all_but_initialisation) suspect_uninitialised(access);
    return initialised;
}

void check_outside_arena(const Access& access) noexcept {
    const Actor& actor = *running;
    if (!actor.in_kernel || actor.watch == Watch::nothing) return;
    const auto place = reinterpret_cast<std::uintptr_t>(access.address);
    const bool on_stack = place >= reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()) && place < actor.stack_end;
    if (on_stack || covers(launch.closure, access.address)) {
        if ((access.use & Use::write) == 0 || (on_stack && place < actor.captured)) return;
        if (std::ranges::any_of(actor.permitted,
                                [&](detail::ByteRange range) { return covers(range, access.address); }))
            return;
        return fail_unless_suppressed(access.code, 0, [&] {
            return "a phase writes a captured local: " + describe(access, "it") +
                   "; use Shared, block.per_thread or the result of block.once";
        });
    }
    if (((access.use & Use::write) == 0 && is_constant(access.address)) || is_mapped(access.address)) return;
    constexpr std::uintptr_t null_page = 4096;
    if (place < null_page) fail([&] { return "null pointer: " + describe(access, "through it"); });
    fail_unless_suppressed(access.code, 0, [&] {
        return "a kernel touches host memory: " + describe(access, "it") + "; use a buffer, a Mirror or a Mapping";
    });
}

} // namespace

void check(const void* address, std::size_t bytes, unsigned use, const void* code, bool needs_value) noexcept {
    if (arena.holds(address)) check_in_arena({address, bytes, use, code}, needs_value);
    else if (running != nullptr) check_outside_arena({address, bytes, use, code});
}

bool copy_bytes(void* to, const void* from, Index bytes) noexcept {
    const auto size = static_cast<std::size_t>(bytes);
    const bool written = !arena.holds(from) || check_in_arena({from, size, Use::read, nullptr}, false);
    if (arena.holds(to)) check_in_arena({to, size, Use::write, nullptr}, false);
    if (launch.failed) return true;
    std::memcpy(to, from, size);
    if (!arena.holds(from) || !arena.holds(to) || !may_be_uninitialised(*arena.page_of(from).owner)) return written;

    std::vector<detail::ByteRange> blanks;
    for_cells(*arena.page_of(from).owner, from, size, [&](const Cell& cell, const void* part, Index length) {
        const Index begin = address_of(part) - address_of(from);
        if ((cell.write.stamp & Record::initialised) != 0) return true;
        if (blanks.empty() || blanks.back().end != begin) blanks.push_back({begin, begin});
        blanks.back().end += length;
        return true;
    });
    for (const detail::ByteRange blank : blanks)
        for_cells(*arena.page_of(to).owner, static_cast<std::byte*>(to) + blank.begin,
                  static_cast<std::size_t>(blank.end - blank.begin), [](Cell& cell, const void*, Index) {
                      cell.write.stamp &= ~Record::initialised;
                      return true;
                  });
    return written;
}

void fill_bytes(void* to, Index count, const void* value, Index value_bytes) noexcept {
    const Access access{to, static_cast<std::size_t>(count * value_bytes), Use::write, nullptr};
    if (arena.holds(to)) check_in_arena(access, false);
    else if (!is_mapped(to)) fail([] { return "a kernel touches host memory: the target is no buffer"; });
    for (Index k = 0; k < count && !launch.failed; ++k)
        std::memcpy(static_cast<std::byte*>(to) + k * value_bytes, value, static_cast<std::size_t>(value_bytes));
}

void report_unwritten_copy(const void* source) noexcept {
    fail([&] { return "uninitialised memory: nothing has written the source, in " + describe(source, 0); });
}

void* report_index(const BadIndex& bad, std::size_t element_bytes) {
    const auto text = [&] {
        const auto rank = static_cast<std::size_t>(bad.rank);
        std::vector<Index> upper(bad.lower, bad.lower + rank);
        for (std::size_t d = 0; d < rank; ++d) upper[d] += bad.extent[d];
        return "index outside a view: " + who_is_running() + " uses the index " + spelled({bad.position, rank}) +
               here() + ", but the view runs from " + spelled({bad.lower, rank}) + " to " + spelled(upper) +
               (bad.first_element == nullptr ? "" : " in " + describe(bad.first_element, 0));
    };
    if (running != nullptr) {
        fail(text);
    } else {
        std::unique_lock lock(machine().mutex);
        const std::string message = text();
        lock.unlock();
        detail::report_failure("View", {message.c_str()});
    }
    constexpr std::size_t alignment = 256;
    static thread_local std::vector<std::byte> stand_in;
    stand_in.resize(std::max(stand_in.size(), element_bytes + alignment));
    return stand_in.data() + (0 - reinterpret_cast<std::uintptr_t>(stand_in.data())) % alignment;
}

Watch set_watch(Watch watch) noexcept { return running == nullptr ? watch : std::exchange(running->watch, watch); }

void note_atomic(const void* target, std::size_t bytes, AtomicUse use, bool block_scope) noexcept {
    if (running != nullptr) running->has_used_atomics = true;
    const unsigned bits = Use::atomic | (use == AtomicUse::load ? 0 : Use::write) | (block_scope ? Use::narrow : 0);
    check(target, bytes, bits, __builtin_return_address(0), use != AtomicUse::store);
    if (use != AtomicUse::store) note_poll({target, bytes, Use::atomic, __builtin_return_address(0)});
}

void note_poll(const Access& access) noexcept {
    constexpr Index poll_limit = Index{1} << 24;
    using Observation = std::pair<const void*, std::uint64_t>;
    static constinit std::array<Observation, 1021> observations{};
    // The host may change memory outside the arena at any time.
    if (running == nullptr || !running->in_kernel || running->watch == Watch::nothing || !arena.holds(access.address))
        return;
    Observation current{access.address, 0};
    std::memcpy(&current.second, access.address, std::min(access.bytes, sizeof current.second));
    if (std::exchange(observations[arena.offset(access.address) % observations.size()], current) != current)
        launch.unchanged_reads = 0;
    else if (++launch.unchanged_reads % poll_limit == 0)
        fail_unless_suppressed(access.code, 0, [&] {
            return "spin-wait: " + describe(access, describe(access.address, access.bytes)) + ", unchanged after " +
                   std::to_string(poll_limit) + " reads; other threads and blocks need not run while it waits";
        });
}

void note_fence(bool block_scope) noexcept {
    if (running == nullptr || !running->in_kernel) return;
    LaunchLog& log = machine().log;
    launch.has_subtle_order = true;
    log.block_fences[running->thread()] = running->tick();
    launch.block.acquired[0] |= running->has_used_atomics;
    if (!block_scope) {
        log.device_fences[launch.block.first] = running->tick();
        launch.block.acquired[1] |= running->has_used_atomics;
    }
    // What follows the fence is not handed over. An index of an element kernel has only one tick.
    if (!launch.threads.empty() && running->calls_from == Actor::never)
        running->set_tick(machine().history.next_tick());
}

} // namespace strata::checked
