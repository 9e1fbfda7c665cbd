// How a failure inside queued work travels to the next wait.
#pragma once

#include <strata/core/checking.hpp>
#include <strata/core/process_state.hpp>

#include <atomic>
#include <exception>
#include <utility>

namespace strata::cpu {
class Team;
}

namespace strata::detail {

/// Keeps a queue's first failure until a wait reports it.
class FailureSlot {
public:
    bool occupied() const noexcept { return occupied_.load(std::memory_order_acquire); }

    STRATA_COLD void record(std::exception_ptr failure) noexcept {
        const Lock lock(mutex_);
        if (!failure_) failure_ = std::move(failure);
        occupied_.store(true, std::memory_order_release);
    }

    /// Throws the failure, if there is one, and forgets it.
    void report() {
        if (occupied()) [[unlikely]]
            rethrow();
    }

private:
    STRATA_COLD void rethrow() {
        const Lock lock(mutex_);
        occupied_.store(false, std::memory_order_release);
        if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    }

    std::atomic<bool> occupied_ = false;
    Mutex mutex_;
    std::exception_ptr failure_;
};

/// A kernel or host task that a CPU thread is running.
struct Work {
    Name name;
    FailureSlot* failures;
    /// Runs its launches in place of the back-end's scheduler.
    cpu::Team* team = nullptr;
};

/// The host waits this long for a host task before it exceeds a limit instead, since the task may be waiting for the
/// host.
inline constexpr int host_task_timeout_seconds = 10;

/// Null outside kernels and host tasks.
inline const Work* current_work() noexcept { return get_thread_state().current_work; }

class WorkScope {
public:
    explicit WorkScope(const Work& work) noexcept : outer_(std::exchange(get_thread_state().current_work, &work)) {}
    WorkScope(const WorkScope&) = delete;
    WorkScope& operator=(const WorkScope&) = delete;
    ~WorkScope() { get_thread_state().current_work = outer_; }

private:
    const Work* outer_;
};

/// Inside queued work, keeps the failure for the next wait. Elsewhere, throws it.
STRATA_COLD inline void report_failure(Name call, Sentence sentence) {
    STRATA_WITH_CHECKED(const checked::Watching unwatched(checked::Watch::nothing);)
    const Work* const work = current_work();
    if (work == nullptr) fail(call, sentence);
    if (work->failures->occupied()) return;
    work->failures->record(std::make_exception_ptr(error(work->name, {call, ": ", Message(sentence).text()})));
}

/// Prints a failure that a destructor cannot throw. `owner` is the object that ends.
STRATA_COLD inline void print_unreported(const char* owner, const std::exception_ptr& failure) noexcept {
    try {
        std::rethrow_exception(failure);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "strata: %s ended with a failure that no wait had seen: %s\n", owner, error.what());
    } catch (...) {
        std::fprintf(stderr, "strata: %s ended with an exception that no wait had seen\n", owner);
    }
}

/// Calls the user's function, and keeps what it throws for the next wait.
template <class F>
void run_catching(const Work& work, F& function) noexcept {
    const WorkScope scope(work);
    try {
        function();
    } catch (...) {
        work.failures->record(std::current_exception());
    }
}

/// GPU runtimes forbid their own calls inside host tasks. The rule holds everywhere, so that a CPU finds the mistake.
inline void require_outside_work(Name call) {
    if (current_work() != nullptr) [[unlikely]]
        fail(call, {"kernels and host tasks cannot use queues or wait for events"});
}

/// A user's function, queued on any back-end. It runs once, and its captures die inside the task.
template <class F>
class HostTask {
public:
    HostTask(F function, FailureSlot& failures) : function_(new F(std::move(function))), failures_(&failures) {
        ++get_process_state().pending_host_tasks;
    }
    HostTask(HostTask&& other) noexcept
        : function_(std::exchange(other.function_, nullptr)), failures_(other.failures_) {}
    HostTask& operator=(HostTask&&) = delete;
    ~HostTask() { discard(); }

    void operator()() noexcept {
        run_catching({"host task", failures_}, *function_);
        discard();
    }

    /// Drops the function without running it.
    void discard() noexcept {
        if (function_ == nullptr) return;
        const Work work{"host task", failures_};
        const WorkScope scope(work);
        delete std::exchange(function_, nullptr);
        --get_process_state().pending_host_tasks;
    }

private:
    F* function_;
    FailureSlot* failures_;
};

} // namespace strata::detail
