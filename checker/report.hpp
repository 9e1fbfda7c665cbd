// The wording of what the checker finds, and how a finding ends a launch.
#pragma once

#include "machine.hpp"
#include "suppression.hpp"

namespace strata::checked {

/// Bytes that the running code is about to touch.
struct Access {
    const void* address;
    std::size_t bytes;
    unsigned use;
    /// The return address of the instrumentation's call.
    const void* code;
};

/// "7" or "{1, 3}"
std::string spelled(std::span<const Index> position);

/// "thread 5 of block 2", "index 7", "the host" and so on.
std::string who_is_running();
std::string who_has(int thread);

/// " at file:line", or nothing.
std::string here();

/// "byte 40 (element 10) of buffer 3 (400 bytes, allocated at file:line)"
std::string describe(const void* address, std::size_t element_bytes);

/// "thread 5 of block 2 reads <what> at file:line"
std::string describe(const Access& access, const std::string& what);

/// The address of a Record's code, which is within two gigabytes of `near`.
void* restore_code_address(std::uint32_t low_half, const void* near);

std::string describe_race(const Access& access, Record earlier);

/// The text of the Error for a finding.
std::string format_message(const std::string& text);

/// Keeps the text for the next wait.
void report(const std::string& text);

/// Ends the running thread, and with it the block.
[[noreturn]] void abandon();

/// Reports what `text()` returns, unless an earlier failure hides it. It returns to a task or to host code, and ends a
/// kernel's thread.
template <class Text>
__attribute__((noinline, cold)) void fail(const Text& text) {
    const detail::FailureSlot& failures = running == nullptr ? machine().host_failures : *launch.failures;
    if (!failures.occupied()) report(text());
    if (running == nullptr) return;
    launch.failed = true;
    if (running->in_kernel) abandon();
}

/// Whether the user accepts the finding that `text()` describes. `code` and `other_code` identify its accesses.
template <class Text>
__attribute__((noinline, cold)) bool is_suppressed(const void* code, std::uint32_t other_code, const Text& text) {
    static const char kind = 0;
    const char* const kernel = running == nullptr ? nullptr : launch.step->name.text().data();
    return get_suppressions().matches({&kind, kernel, code, other_code}, [&] { return format_message(text()); });
}

/// As `fail`, for a finding after which the program can safely go on.
template <class Text>
void fail_unless_suppressed(const void* code, std::uint32_t other_code, const Text& text) {
    if (!is_suppressed(code, other_code, text)) fail(text);
}

} // namespace strata::checked
