// What the copies of a Queue share, and how it ends.
#pragma once

#include <strata/host/device.hpp>
#include <strata/host/observer.hpp>
#include <strata/host/timelines.hpp>

#include <cstdio>

namespace strata::detail {

template <Backend Acc>
class QueueState final : public Counted {
public:
    /// `options` go to the back-end's stream.
    template <class... Options>
    STRATA_COLD explicit QueueState(Device<Acc> on, Options... options)
        : device(on), shared_limit(Acc::shared_limit(on.index())), pool(on.pool()),
          stream(new typename Acc::Stream(on.index(), options...)) {
        start_tools();
        if (stream->asynchronous()) entry_.enter(*stream, MemoryId::of<typename Acc::Memory>(on.index()));
    }

    const Device<Acc> device;
    const Index shared_limit;
    Pool& pool;
    const Ref<typename Acc::Stream> stream;
    const int number = ++get_process_state().queue_count;

    /// Throws in a child of fork if the queue depends on a thread or a device context of the parent.
    void require_usable(Name call) {
        if (fork_count_ != get_process_state().fork_count) [[unlikely]]
            adopt_after_fork(call);
    }

private:
    bool has_survived_fork() const { return !stream->asynchronous() && stream->idle(); }

    STRATA_COLD void adopt_after_fork(Name call) {
        if (!has_survived_fork())
            fail(call, {"the queue was created before fork, and its work belongs to the parent process; create a new "
                        "queue in the child"});
        fork_count_ = get_process_state().fork_count;
    }

    STRATA_COLD static void* finish(void* erased) noexcept {
        auto* const self = static_cast<QueueState*>(erased);
        self->stream->close();
        if (const ToolHooks* const hooks = get_process_state().tool_hooks) hooks->collect();
        self->entry_.leave();
        try {
            self->stream->report_failure();
        } catch (...) {
            print_unreported("a queue", std::current_exception());
        }
        delete self;
        return nullptr;
    }

    /// A host task that drops the last reference cannot wait for its own queue, so another thread does.
    STRATA_COLD void dispose() noexcept override {
        if (fork_count_ != get_process_state().fork_count && !has_survived_fork()) return;
        if (current_work() == nullptr) finish(this);
        else pthread_detach(start_thread(finish, this));
    }

    TimelineEntry entry_;
    std::atomic<int> fork_count_ = get_process_state().fork_count;
};

} // namespace strata::detail
