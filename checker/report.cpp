#include "report.hpp"

#include <cstring>

namespace strata::checked {
namespace {

using std::to_string;

std::string spelled(Index linear, std::span<const Index> extent) {
    std::vector<Index> position(extent.size());
    for (std::size_t d = extent.size(); d-- > 0; linear /= extent[d]) position[d] = linear % extent[d];
    return checked::spelled(position);
}

std::string thread_of_block(int thread, Index block) {
    return "thread " + spelled(thread, launch.threads) + " of block " + spelled(block, launch.outer);
}

/// Of a tick of the running kernel.
std::string who_had(Tick tick, int thread) {
    if (launch.threads.empty()) return "index " + spelled(static_cast<Index>(tick - launch.first), launch.outer);
    const auto& blocks = machine().log.blocks;
    const auto after = std::ranges::upper_bound(blocks, tick, {}, &std::pair<Tick, Index>::first);
    return thread_of_block(thread, std::prev(after)->second);
}

std::string name_of(const Step& step) {
    if (step.party == Clock::host) return "the host";
    return std::string(step.name.text()) + " on queue " + to_string(step.queue);
}

const char* verb(unsigned use, bool past) {
    constexpr const char* verbs[2][4] = {{"reads", "writes", "atomically reads", "atomically updates"},
                                         {"read", "wrote", "atomically read", "atomically updated"}};
    return verbs[past ? 1 : 0][use & (Use::write | Use::atomic)];
}

/// Why nothing orders two accesses of the running kernel.
const char* lack_of_order(const Access& access, Record earlier) {
    const bool same_block = earlier.tick() >= launch.block.first && !launch.threads.empty();
    if ((access.use & earlier.use() & Use::atomic) != 0) return "block scope is atomic only within one block";
    if (launch.threads.empty()) return "the calls of an element kernel have no order";
    if (!same_block) return "blocks have no order";
    if (earlier.thread() == running->thread() && earlier.tick() >= running->calls_from)
        return "the calls for different indices have no order";
    return "no barrier lies between them";
}

} // namespace

std::string spelled(std::span<const Index> position) {
    std::string text;
    for (const Index component : position) text += (text.empty() ? "" : ", ") + to_string(component);
    return position.size() == 1 ? text : "{" + text + "}";
}

std::string who_has(int thread) { return thread_of_block(thread, launch.block.linear); }

std::string who_is_running() {
    if (running == nullptr) return "the host";
    if (!running->in_kernel) return "it";
    const std::string call = running->extent.empty() ? "" : " (index " + spelled(running->call, running->extent) + ")";
    return who_had(running->tick(), running->thread()) + call;
}

std::string here() { return running == nullptr || running->in_kernel ? Stack::here().at_line() : ""; }

std::string describe(const void* address, std::size_t element_bytes) {
    const Allocation* const owner = arena.holds(address) ? arena.page_of(address).owner : nullptr;
    if (owner == nullptr) return arena.holds(address) ? "device memory of no buffer" : "host memory";
    const Index byte = static_cast<const std::byte*>(address) - owner->data;
    const auto unit = static_cast<Index>(element_bytes);
    std::string text = element_bytes == 0 ? "" : "byte " + to_string(byte);
    if (unit > 1 && unit <= 16 && byte % unit == 0) text += " (element " + to_string(byte / unit) + ")";
    if (!text.empty()) text += " of ";
    if (owner->space == Space::shared) return text + "shared memory";
    text += owner->space == Space::pinned ? "pinned " : owner->space == Space::managed ? "managed " : "";
    const std::string line = owner->origin.at_line();
    return text + "buffer " + to_string(owner->number) + " (" + to_string(owner->bytes) + " bytes" +
           (line.empty() ? "" : ", allocated" + line) + ")";
}

std::string describe(const Access& access, const std::string& what) {
    return who_is_running() + " " + verb(access.use, false) + " " + what + here();
}

void* restore_code_address(std::uint32_t low_half, const void* near) {
    return static_cast<char*>(const_cast<void*>(near)) +
           static_cast<std::int32_t>(low_half - static_cast<std::uint32_t>(address_of(near)));
}

std::string describe_race(const Access& access, Record earlier) {
    // The earlier code lies within two gigabytes of this code or of a copy's name, unless it is in another library.
    const char* const near =
        access.code != nullptr ? static_cast<const char*>(access.code) : launch.step->name.text().data();
    void* const code = restore_code_address(earlier.code, near);
    const auto both = [&](const std::string& other) {
        return describe(access, describe(access.address, access.bytes)) + ", which " + other + " " +
               verb(earlier.use(), true) + (earlier.code == 0 ? "" : at_line({&code, 1})) + "; ";
    };
    if (running != nullptr && running->in_kernel && earlier.tick() >= launch.first)
        return "race: " + both(who_had(earlier.tick(), earlier.thread())) + lack_of_order(access, earlier);

    const Step& other = *machine().history.step_at(earlier.tick());
    if (running == nullptr) return "missing wait: " + both(name_of(other)) + "the host has not waited for that work";
    if (other.party == Clock::host)
        return "missing wait: " + both("the host") + "the host did so after it had queued this work, without a wait";
    return "race between queues: on queue " + to_string(launch.step->queue) + " " + both(name_of(other)) +
           "no event or wait lies between them";
}

std::string format_message(const std::string& text) {
    return "strata: " + (running == nullptr ? "" : std::string(launch.step->name.text()) + ": ") + text;
}

void report(const std::string& text) {
    detail::FailureSlot& failures = running == nullptr ? machine().host_failures : *launch.failures;
    failures.record(std::make_exception_ptr(Error(format_message(text))));
}

void abandon() {
    launch.block.broken = true;
    _longjmp(running->exit, 1); // NOLINT(cert-err52-cpp): kernels hold nothing that needs a destructor
}

} // namespace strata::checked
