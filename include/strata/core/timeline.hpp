// The progress of a queue, as events and memory pools see it, whatever the back-end.
#pragma once

#include <strata/core/failure.hpp>
#include <strata/core/ref.hpp>

namespace strata::detail {

/// A fixed point in a queue.
class Marker : public Counted {
public:
    /// True once all work before the point has finished, or can never run because the device failed.
    virtual bool passed() noexcept = 0;
    virtual void wait() noexcept = 0;
    /// Both have passed, and are stamps of one queue. Negative if the device has failed.
    virtual Index nanoseconds_since(const Marker& /*start*/) const noexcept { return -1; }
};

class Timeline : public Counted {
public:
    /// A point after all work submitted so far; null if that work is known to have finished.
    virtual Ref<Marker> pending() noexcept = 0;

    /// The user is capturing the queue's native stream into a graph, so no point can be recorded in it.
    virtual bool is_captured() noexcept { return false; }

    /// A point after all work so far that notes when it is passed; null if work runs inside the call that submits it.
    virtual Ref<Marker> stamp() noexcept { return {}; }
    /// Throws the first failure that no wait has reported yet.
    virtual void report_failure() = 0;

    /// What tools remember of the queue.
    Ref<Counted> of_tools;
};

} // namespace strata::detail
