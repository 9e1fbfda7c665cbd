// The graph that a host thread is recording, if any.
#pragma once

#include <strata/core/timeline.hpp>

namespace strata::detail {

struct Recorder {
    /// The stream of the graph's queue, and the one that takes its calls meanwhile.
    const Timeline* queue;
    Timeline* stream;
    /// A call was refused, so the graph would be incomplete even if the error is caught.
    bool spoiled = false;
};

[[noreturn]] STRATA_COLD inline void refuse_to_record(Name call, const char* reason) {
    get_thread_state().recorder->spoiled = true;
    fail(call, {"a graph cannot record this call, since it ", reason});
}

/// For calls that wait for a queue or involve the host.
inline void require_not_recording(Name call) {
    if (get_thread_state().recorder != nullptr) [[unlikely]]
        refuse_to_record(call, "waits or involves the host");
}

/// The stream that takes the calling thread's work for `queue`.
inline Timeline& stream_for(Name call, Timeline& queue) {
    const Recorder* const recorder = get_thread_state().recorder;
    if (recorder == nullptr) [[likely]]
        return queue;
    if (recorder->queue != &queue) refuse_to_record(call, "uses another queue");
    return *recorder->stream;
}

} // namespace strata::detail
