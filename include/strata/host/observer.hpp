// The one hook through which tools watch a program.
#pragma once

#include <strata/core/recorder.hpp>
#include <strata/host/activity.hpp>

#include <atomic>
#include <cstdlib>
#include <new>

/// tools/environment.hpp defines it. strata_target links that, so that no other source has to compile it.
extern "C" __attribute__((weak)) void strata_start_tools() noexcept;

namespace strata {
namespace detail {

/// What serves the attached tools; see tools/tool.hpp.
struct ToolHooks {
    /// `queue` is null for a region. The result goes to `end`.
    void* (*begin)(const Activity& activity, Timeline* queue) noexcept;
    void (*end)(void* open) noexcept;
    /// Hands out the times of finished work.
    void (*collect)() noexcept;
};

/// Is called before a program's first activity.
STRATA_COLD inline void start_tools() noexcept {
    std::atomic<bool>& has_started = get_process_state().has_started_tools;
    const bool is_first = !has_started.load(std::memory_order_relaxed) && !has_started.exchange(true);
    if (strata_start_tools != nullptr) return strata_start_tools();
    // NOLINTNEXTLINE(concurrency-mt-unsafe): only read
    if (is_first && (std::getenv("STRATA_TRACE") != nullptr || std::getenv("STRATA_PROFILE") != nullptr))
        std::fputs("strata: to trace without strata_target, compile with -include strata/tools/environment.hpp\n",
                   stderr);
}

inline bool is_observed() noexcept {
    return get_process_state().observer.load(std::memory_order_relaxed) != nullptr ||
           get_process_state().tool_hooks.load(std::memory_order_relaxed) != nullptr;
}

/// Shows one activity to the observer and the tools for as long as it lives.
class Observation {
public:
    /// `describe()` makes the Activity, and is called only if someone watches.
    template <class Describe>
    __attribute__((always_inline)) Observation(const Describe& describe, Timeline* queue) noexcept {
        if (is_observed()) [[unlikely]]
            begin(*new (&activity_) Activity(describe()), queue);
    }

    Observation(const Observation&) = delete;
    Observation& operator=(const Observation&) = delete;

    ~Observation() {
        if (observer_ != nullptr || hooks_ != nullptr) [[unlikely]]
            end();
    }

private:
    STRATA_COLD void begin(Activity& activity, Timeline* queue) noexcept {
        // A call that is being recorded does nothing yet.
        if (get_thread_state().recorder != nullptr) return;
        if (get_thread_state().cost != nullptr && activity.is_work()) activity.cost = *get_thread_state().cost;
        observer_ = get_process_state().observer;
        hooks_ = get_process_state().tool_hooks;
        if (observer_ != nullptr) observer_->begin(activity);
        if (hooks_ != nullptr) open_ = hooks_->begin(activity, queue);
    }

    STRATA_COLD void end() noexcept {
        if (hooks_ != nullptr) hooks_->end(open_);
        if (observer_ != nullptr) observer_->end(activity_);
    }

    Observer* observer_ = nullptr;
    const ToolHooks* hooks_ = nullptr;
    void* open_;
    union {
        Activity activity_;
    };
};

/// Gives the thread's launches this cost while it lives.
class CostScope {
public:
    explicit CostScope(Cost cost) noexcept : cost_(cost), outer_(std::exchange(get_thread_state().cost, &cost_)) {}
    CostScope(const CostScope&) = delete;
    CostScope& operator=(const CostScope&) = delete;
    ~CostScope() { get_thread_state().cost = outer_; }

private:
    Cost cost_;
    const Cost* outer_;
};

} // namespace detail

/// Installs the process's observer, or none for null, and returns the previous one, to which a tool may forward. An
/// observer must live until the calls that saw it have returned.
inline Observer* observe(Observer* observer) noexcept {
    return detail::get_process_state().observer.exchange(observer);
}

} // namespace strata
