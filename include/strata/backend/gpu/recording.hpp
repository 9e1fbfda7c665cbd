// A point in a GPU queue.
#pragma once

#include <strata/backend/gpu/runtime.hpp>
#include <strata/core/timeline.hpp>

namespace strata::gpu {

/// A native event that is recorded once, so whoever waits for it waits for that one point.
template <class Api>
class Recording final : public detail::Marker {
public:
    /// The device is selected.
    Recording(DeviceState<Api>& device, typename Api::Stream stream, EventUse use)
        : spares_(use == EventUse::order    ? device.events
                  : use == EventUse::timing ? device.timed_events
                                            : device.sleeping_events),
          event_(spares_.take()), device_(device) {
        if (event_ == nullptr) require<Api>("record", Api::create_event(&event_, use));
        require<Api>("record", Api::record_event(event_, stream));
    }

    ~Recording() override { spares_.give(event_); }

    typename Api::Event native() const { return event_; }

    bool is_reset() const { return device_.is_reset(); }

    bool passed() noexcept override {
        if (device_.is_reset()) return true;
        const Selected<Api> selected(device_.index);

        const auto status = Api::query_event(event_);
        succeeded<Api>(status);
        return status != Api::not_ready && !Api::is_capture_error(status);
    }

    void wait() noexcept override { succeeded<Api>(synchronise()); }

    /// Throws if the device failed before this point.
    void wait_or_throw(Name call = "Event::wait") const { require<Api>(call, synchronise()); }

    /// Both points are timed and have passed.
    double seconds_since(const Recording& start) const {
        double seconds = 0;
        device_.require_not_reset("seconds_since");
        require<Api>("seconds_since", measure(start, seconds));
        return seconds;
    }

    Index nanoseconds_since(const Marker& start) const noexcept override {
        double seconds = 0;
        return !device_.is_reset() && succeeded<Api>(measure(static_cast<const Recording&>(start), seconds))
                   ? static_cast<Index>(seconds * 1e9)
                   : -1;
    }

private:
    typename Api::Status synchronise() const noexcept {
        if (device_.is_reset()) return Api::success;
        const Selected<Api> selected(device_.index);
        return Api::wait_for_event(event_);
    }

    typename Api::Status measure(const Recording& start, double& seconds) const noexcept {
        const Selected<Api> selected(device_.index);
        float milliseconds = 0;
        const auto status = Api::elapsed(&milliseconds, start.event_, event_);
        seconds = static_cast<double>(milliseconds) * 1e-3;
        return status;
    }

    Spares<typename Api::Event>& spares_;
    typename Api::Event event_;
    const DeviceState<Api>& device_;
};

} // namespace strata::gpu
