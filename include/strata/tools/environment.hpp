// The trace and the profile that the environment switches on. strata_target links this header into every program.
#pragma once

#include <strata/tools/profile.hpp>
#include <strata/tools/tool.hpp>
#include <strata/tools/trace.hpp>

#include <cstdlib>

namespace strata::detail {

class DefaultTool final : public Tool {
public:
    static DefaultTool& get_instance() noexcept {
        static auto& tool = get_singleton<DefaultTool>("default tool");
        return tool;
    }

    // NOLINTBEGIN(concurrency-mt-unsafe): the environment is only read
    DefaultTool() noexcept {
        const char* const path = std::getenv("STRATA_TRACE");
        const char* const profile = std::getenv("STRATA_PROFILE");
        profiles_ = profile != nullptr && *profile != '\0' && *profile != '0';
        if (path != nullptr && *path != '\0') trace_.open(path, nanoseconds());
        if (!trace_.is_open() && !profiles_) return;
        attach(Needs::times);
        std::atexit(finish);
        // A child would write the buffered part of the trace a second time when it exits.
        pthread_atfork(nullptr, nullptr, [] { get_instance().trace_.discard(); });
    }
    // NOLINTEND(concurrency-mt-unsafe)

    void timed(const Span& span) noexcept override {
        trace_.add(span);
        if (profiles_) profile_.add(span);
    }

private:
    static void finish() noexcept {
        DefaultTool& tool = get_instance();
        if (tool.fork_count_ != get_process_state().fork_count) return;
        tool.detach();
        tool.trace_.close();
        if (tool.profiles_) tool.profile_.print();
    }

    TraceFile trace_;
    Profile profile_;
    bool profiles_ = false;
    int fork_count_ = get_process_state().fork_count;
};

} // namespace strata::detail

// NOLINTNEXTLINE(misc-definitions-in-headers): weak, so any number of sources may have it
extern "C" __attribute__((weak)) void strata_start_tools() noexcept { strata::detail::DefaultTool::get_instance(); }
