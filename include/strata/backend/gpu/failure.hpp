// How a failed check leaves a GPU kernel.
#pragma once

#include <strata/backend/gpu/intrinsics.hpp>
#include <strata/core/grid.hpp>
#include <strata/core/name.hpp>

namespace strata::gpu {

/// Lives in pinned host memory, so that a wait finds it without a copy.
struct FailureRecord {
    enum State : unsigned { empty, claimed, ready };
    enum class Kind : unsigned char { check, bad_extent };

    unsigned state;
    Kind kind;
    Name kernel;
    /// The text of a check; the offending component of an extent.
    char text[256];
    Index value;
};

/// Every launch carries one.
struct FailureSink {
    FailureRecord* record;
    Name kernel;
};

/// `check` has no context to find its sink in, so each warp keeps a copy in shared memory, which needs no barrier.
STRATA_DEVICE FailureSink& warp_sink() {
    __shared__ FailureSink sinks[max_threads_per_block / narrowest_warp];
    return sinks[linear_thread() / narrowest_warp];
}

STRATA_DEVICE void write_failure(FailureSink sink, FailureRecord::Kind kind, const char* text, Index value) {
    FailureRecord& record = *sink.record;
    if (*static_cast<volatile unsigned*>(&record.state) != FailureRecord::empty) return;
    if (atomicCAS(&record.state, unsigned{FailureRecord::empty}, unsigned{FailureRecord::claimed}) !=
        FailureRecord::empty)
        return;
    record.kind = kind;
    record.kernel = sink.kernel;
    record.value = value;
    unsigned length = 0;
    for (; length + 1 < sizeof record.text && text[length] != '\0'; ++length) record.text[length] = text[length];
    record.text[length] = '\0';
    __threadfence_system();
    *static_cast<volatile unsigned*>(&record.state) = FailureRecord::ready;
    __threadfence_system();
}

STRATA_DEVICE void enter_kernel(FailureSink sink) {
    if (linear_thread() % narrowest_warp == 0) warp_sink() = sink;
    set_tail_lanes(0);
    sync_warp();
    await_previous_kernel(sink.record);
    if (!has_expected_warp_width())
        write_failure(sink, FailureRecord::Kind::check, "the wavefront size must be the architecture's default", 0);
}

__device__ __noinline__ inline void report_failed_check(const char* text) {
    // Taking the pointer limits each warp to one trip across the bus.
    FailureSink& sink = warp_sink();
    const auto taken = atomicExch(reinterpret_cast<unsigned long long*>(&sink.record), 0ULL);
    if (taken != 0)
        write_failure({reinterpret_cast<FailureRecord*>(taken), sink.kernel}, FailureRecord::Kind::check, text, 0);
}

} // namespace strata::gpu
