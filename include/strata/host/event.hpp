// A point in a queue that the host or another queue can wait for.
#pragma once

#include <strata/core/backend.hpp>

#include <utility>

namespace strata {

template <Backend Acc>
class Queue;

/// Made by Queue::record, and never changed: assigning a new recording to the variable affects no earlier wait.
/// A default-constructed event has passed.
template <Backend Acc>
class Event {
public:
    Event() = default;

    bool done() const {
        detail::require_outside_work("Event::done");
        return !is_recorded("Event::done") || recording_->passed();
    }

    /// Returns when all work before the event has finished. Throws its queue's first unreported failure.
    void wait() const {
        detail::require_outside_work("Event::wait");
        detail::require_not_recording("Event::wait");
        if (!is_recorded("Event::wait")) return;
        if constexpr (requires { recording_->wait_or_throw(); }) recording_->wait_or_throw();
        else recording_->wait();
        timeline_->report_failure();
    }

    /// Waits for both events, which belong to one device, and returns the time between them as the device saw it.
    double seconds_since(const Event& start) const {
        if (!recording_ || !start.recording_) detail::fail("seconds_since", {"an event has not been recorded"});
        start.wait();
        wait();
        return recording_->seconds_since(*start.recording_);
    }

private:
    template <Backend>
    friend class Queue;

    using Recording = decltype(std::declval<typename Acc::Stream&>().record());

    Event(const Recording& recording, const detail::Ref<detail::Timeline>& timeline)
        : recording_(recording), timeline_(timeline) {}

    bool is_recorded(Name call) const {
        if (recording_ && fork_count_ != detail::get_process_state().fork_count)
            detail::fail(call, {"the event was recorded before fork, and belongs to the parent process"});
        return static_cast<bool>(recording_);
    }

    int fork_count_ = detail::get_process_state().fork_count;
    Recording recording_;
    detail::Ref<detail::Timeline> timeline_;
};

} // namespace strata
