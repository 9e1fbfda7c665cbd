// What observers and tools are told of a program.
#pragma once

#include <strata/core/name.hpp>
#include <strata/core/vec.hpp>

namespace strata {

/// What one launch needs at the least. A kernel declares it with a member `cost`; see tools/model.hpp.
struct Cost {
    /// Read from and written to the device's memory.
    double bytes = 0;
    double flops = 0;
    double double_flops = 0;
};

/// One call on a queue, or a region.
struct Activity {
    enum class Kind : unsigned char {
        elements,
        blocks,
        threads,
        reduce,
        algorithm,
        copy,
        fill,
        host_task,
        wait,
        allocate,
        graph,
        native,
        region
    };

    Kind kind;
    /// The kernel's name, or the call's. That of a region lasts only as long as the region.
    Name name;
    /// Indices of an element kernel or an algorithm, threads of a grid, bytes otherwise; -1 if only the device knows.
    Index size;
    const char* backend;
    int device;
    /// Tells queues apart. Null for a region.
    const void* queue;
    /// Counts the process's queues from 1.
    int queue_number = 0;
    /// Zero unless the kernel declares it.
    Cost cost{};

    /// Whether it takes the queue's time, and not just the host's.
    bool is_work() const { return kind != Kind::wait && kind != Kind::allocate && kind != Kind::region; }

    const char* kind_name() const {
        static constexpr const char* names[] = {"elements", "blocks", "threads",   "reduce", "algorithm",
                                                "copy",     "fill",   "host task", "wait",   "allocate",
                                                "graph",    "native", "region"};
        return names[static_cast<int>(kind)];
    }
};

/// Is called on the host thread that makes a call, before and after it. Asynchronous work may run later.
class Observer {
public:
    Observer() = default;
    Observer(const Observer&) = delete;
    Observer& operator=(const Observer&) = delete;
    virtual ~Observer() = default;

    virtual void begin(const Activity& activity) noexcept = 0;
    virtual void end(const Activity& activity) noexcept = 0;
};

} // namespace strata
