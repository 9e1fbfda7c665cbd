// Observers that work side by side, and the device times that they share.
#pragma once

#include <strata/core/clock.hpp>
#include <strata/host/observer.hpp>

#include <sys/syscall.h>
#include <unistd.h>

namespace strata {

/// An activity with its times, in nanoseconds of the monotonic clock.
struct Span {
    Activity activity;
    /// The system's number of the thread that made the call.
    int thread = 0;
    Index call_begin = 0;
    Index call_end = 0;
    /// When the device did the work. For anything but work, those of the call.
    Index begin = 0;
    Index end = 0;
};

class Tool;

namespace detail {

/// glibc has gettid only from version 2.30 on.
inline int get_thread_id() noexcept {
    static thread_local const int id = static_cast<int>(syscall(SYS_gettid));
    return id;
}

/// Where a queue's device stood on the host's clock when it last passed a stamp.
struct QueueClock final : Counted {
    Ref<Marker> last;
    Index last_time = 0;
    /// During a collection: one of its spans has not finished, so no later one has.
    bool is_busy = false;
};

struct OpenSpan {
    Span span;
    Timeline* queue;
    Ref<QueueClock> clock{};
    Ref<Marker> begin{};
    Ref<Marker> end{};
    OpenSpan* next = nullptr;
};

struct Tools {
    /// Guards the rest, and all calls of tools.
    Mutex mutex;
    Tool* first = nullptr;
    /// How many of them want times.
    int timing = 0;
    /// Work that its device may not have finished.
    OpenSpan* oldest = nullptr;
    OpenSpan* newest = nullptr;
    Index unfinished = 0;
};

} // namespace detail

/// An observer of which any number can be attached. Calls of tools never overlap, and a tool uses no queue or region.
class Tool : public Observer {
public:
    void begin(const Activity& /*activity*/) noexcept override {}
    void end(const Activity& /*activity*/) noexcept override {}

    /// Is called on any thread, some time after the work has finished, and in order for each queue.
    virtual void timed(const Span& /*span*/) noexcept {}

protected:
    /// Times cost two events for each launch on a GPU.
    enum class Needs : unsigned char { calls, times };

    // The most derived class attaches at the end of its constructor, and detaches first in its destructor.

    void attach(Needs needs) noexcept {
        static constexpr detail::ToolHooks hooks{begin_all, end_all, collect};
        const detail::Lock lock(tools().mutex);
        next_ = std::exchange(tools().first, this);
        wants_times_ = needs == Needs::times;
        tools().timing += wants_times_ ? 1 : 0;
        detail::get_process_state().tool_hooks = &hooks;
    }

    /// Work that has not finished by now is not reported.
    void detach() noexcept {
        collect();
        const detail::Lock lock(tools().mutex);
        Tool** link = &tools().first;
        while (*link != nullptr && *link != this) link = &(*link)->next_;
        if (*link == nullptr) return;
        *link = next_;
        tools().timing -= wants_times_ ? 1 : 0;
        if (tools().first == nullptr) detail::get_process_state().tool_hooks = nullptr;
    }

    /// Calls `timed` for all work that has finished.
    static void collect() noexcept { collect_until(nullptr); }

    /// Keeps the calls away, for reading what they have gathered.
    [[nodiscard]] static detail::Lock pause() noexcept { return detail::Lock(tools().mutex); }

private:
    /// It stops when the device passes `busy`, and would then be idle.
    static void collect_until(detail::Marker* busy) noexcept {
        const detail::Lock lock(tools().mutex);
        detail::OpenSpan* const newest = std::exchange(tools().newest, nullptr);
        for (detail::OpenSpan** link = &tools().oldest; *link != nullptr;) {
            if (busy != nullptr && busy->passed()) {
                tools().newest = newest;
                break;
            }
            detail::OpenSpan* const open = *link;
            if (open->clock->is_busy || !open->end->passed()) {
                open->clock->is_busy = true;
                link = &(tools().newest = open)->next;
                continue;
            }
            if (place_on_host_clock(*open)) publish(open->span);
            *link = open->next;
            delete open;
            --tools().unfinished;
        }
        for (detail::OpenSpan* open = tools().oldest; open != nullptr; open = open->next) open->clock->is_busy = false;
    }

    static detail::Tools& tools() noexcept {
        static detail::Tools& all = detail::get_singleton<detail::Tools>("tools");
        return all;
    }

    static void* begin_all(const Activity& activity, detail::Timeline* queue) noexcept {
        const int thread = detail::get_thread_id();
        auto* const open = new detail::OpenSpan{{activity, thread}, queue};
        detail::Ref<detail::Marker> latest;
        bool is_overdue = false;
        {
            const detail::Lock lock(tools().mutex);
            for (Tool* tool = tools().first; tool != nullptr; tool = tool->next_) tool->begin(activity);
            if (tools().timing == 0) return open;
            if (queue != nullptr && tools().unfinished >= few_spans) latest = tools().newest->end;
            is_overdue = latest && tools().unfinished % many_spans == 0;
        }
        // While the device is busy, the host has time to spare.
        if (is_overdue || (latest && !latest->passed())) collect_until(is_overdue ? nullptr : latest.get());
        open->span.call_begin = detail::nanoseconds();
        // Outside the lock, since a full GPU queue may be waiting for a host task that opens a region.
        if (activity.is_work()) open->begin = queue->stamp();
        return open;
    }

    static void end_all(void* erased) noexcept {
        auto* const open = static_cast<detail::OpenSpan*>(erased);
        Span& span = open->span;
        if (open->begin) open->end = open->queue->stamp();
        span.begin = span.call_begin;
        span.end = span.call_end = detail::nanoseconds();
        const detail::Lock lock(tools().mutex);
        for (Tool* tool = tools().first; tool != nullptr; tool = tool->next_) tool->end(span.activity);
        if (!open->end) {
            if (span.call_begin != 0) publish(span);
            delete open;
            return;
        }
        detail::Ref<detail::Counted>& clock = open->queue->of_tools;
        if (!clock) clock = detail::Ref(new detail::QueueClock);
        open->clock = detail::Ref(static_cast<detail::QueueClock*>(clock.get()));
        (tools().newest == nullptr ? tools().oldest : tools().newest->next) = open;
        tools().newest = open;
        ++tools().unfinished;
    }

    static void publish(const Span& span) noexcept {
        for (Tool* tool = tools().first; tool != nullptr; tool = tool->next_)
            if (tool->wants_times_) tool->timed(span);
    }

    /// A device tells only the time between two stamps. Work begins after its call and ends before now, and those two
    /// bounds tie the clocks together. Returns false if the device has failed.
    static bool place_on_host_clock(detail::OpenSpan& open) noexcept {
        detail::QueueClock& clock = *open.clock;
        Span& span = open.span;
        const Index length = open.end->nanoseconds_since(*open.begin);
        if (length < 0) return false;
        const Index follows = clock.last ? clock.last_time + open.begin->nanoseconds_since(*clock.last) : 0;
        span.begin = detail::greater(detail::lesser(follows, detail::nanoseconds() - length), span.call_begin);
        span.begin = detail::greater(span.begin, clock.last_time);
        clock.last_time = span.end = span.begin + length;
        clock.last = open.end;
        return true;
    }

    static constexpr Index few_spans = 128;
    static constexpr Index many_spans = 4096;

    Tool* next_ = nullptr;
    bool wants_times_ = false;
};

} // namespace strata
