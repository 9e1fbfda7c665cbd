#include "poison.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <optional>

namespace strata::checked {
namespace {

/// As numbers: zero, a large positive one, a large negative one, and -1 or NaN.
constexpr std::array<unsigned char, 4> poison_patterns{0x00, 0x7f, 0xfe, 0xff};

struct PoisonState {
    /// Set once the running launch is known to discard what it reads, and in a child.
    std::optional<unsigned char> pattern;
    /// In a child, the pipe for the hash of its results.
    int output = -1;
    std::size_t hash = 0;
};

constinit PoisonState poison;

void add_to_hash(const void* data, std::size_t bytes) {
    poison.hash = poison.hash * 31 + std::hash<std::string_view>{}({static_cast<const char*>(data), bytes});
}

void hash_results() {
    for (const Page& page : arena.get_used_pages()) {
        if (page.cells == nullptr || page.owner->space == Space::shared) continue;
        for (Index k = 0; k < page.cell_count(); ++k) {
            const Cell& cell = page.cells[k];
            const bool is_written =
                std::ranges::any_of(std::array{cell.write, cell.seen[0], cell.seen[1]}, [](Record record) {
                    return (record.use() & Use::write) != 0 && record.tick() >= launch.first;
                });
            if (is_written) add_to_hash(arena.get_address(page) + k * page.cell_bytes, page.cell_bytes);
        }
    }
    for (const detail::ByteRange range : machine().mapped)
        add_to_hash(std::bit_cast<const void*>(range.begin), static_cast<std::size_t>(range.end - range.begin));
    const bool has_failed = launch.failures->occupied();
    add_to_hash(&has_failed, sizeof has_failed);
}

/// A pattern may well crash the child, which must leave no trace of that.
void isolate_child() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    for (const int signal : {SIGFPE, SIGSEGV, SIGBUS, SIGILL, SIGABRT}) std::signal(signal, SIG_DFL);
    const int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(sink, STDOUT_FILENO);
    dup2(sink, STDERR_FILENO);
}

struct Child {
    pid_t process = -1;
    int input = -1;
};

/// A pattern can make a loop very long, so each child gets ten times as long as the first to finish, and a second.
bool have_equal_results(std::span<const Child> children) {
    using Timer = std::chrono::steady_clock;
    const auto start = Timer::now();
    std::vector<pollfd> inputs;
    for (const Child& child : children) inputs.push_back({child.input, POLLIN, 0});
    std::optional<std::size_t> first_hash;
    for (int timeout_ms = -1; !inputs.empty();) {
        const int ready_count = poll(inputs.data(), inputs.size(), timeout_ms);
        if (ready_count < 0 && errno == EINTR) continue;
        if (ready_count <= 0) return false;
        const auto ready = std::ranges::find_if(inputs, [](const pollfd& input) { return input.revents != 0; });
        std::size_t hash = 0;
        if (read(ready->fd, &hash, sizeof hash) != sizeof hash || hash != first_hash.value_or(hash)) return false;
        if (!first_hash)
            timeout_ms = 1000 + 10 * static_cast<int>((Timer::now() - start) / std::chrono::milliseconds(1));
        first_hash = hash;
        inputs.erase(ready);
    }
    return true;
}

/// Sets `poison.pattern` in each child, and in the parent if the children agree.
void compare_patterns() {
    std::vector<Child> children;
    for (const unsigned char pattern : poison_patterns) {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC) != 0) break;
        const pid_t process = [] {
            const Watching unwatched(Watch::nothing); // Fork handlers may be instrumented.
            const std::scoped_lock lock(machine().host_mutex, get_suppressions().get_mutex());
            return fork();
        }();
        if (process == 0) {
            isolate_child();
            poison = {pattern, ends[1]};
            return;
        }
        close(ends[1]);
        children.push_back({process, ends[0]});
    }
    if (children.size() == poison_patterns.size() && have_equal_results(children)) poison.pattern = poison_patterns[0];
    for (const Child& child : children) {
        close(child.input);
        if (child.process < 0) continue;
        kill(child.process, SIGKILL);
        waitpid(child.process, nullptr, 0);
    }
}

} // namespace

bool poison_if_discarded(const Access& access) {
    if (!poison.pattern && !launch.failures->occupied()) compare_patterns();
    if (poison.pattern) std::memset(const_cast<void*>(access.address), *poison.pattern, access.bytes);
    return poison.pattern.has_value();
}

void note_result(const void* value, std::size_t bytes) noexcept {
    if (poison.output >= 0) add_to_hash(value, bytes);
}

void finish_poisoning() {
    poison.pattern.reset();
    if (poison.output < 0) return;
    hash_results();
    _exit(write(poison.output, &poison.hash, sizeof poison.hash) == sizeof poison.hash ? 0 : 1);
}

} // namespace strata::checked
