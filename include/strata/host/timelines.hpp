// The queues whose work may still be using memory that a program has freed.
#pragma once

#include <strata/core/clock.hpp>
#include <strata/core/timeline.hpp>

#include <cstring>

namespace strata::detail {

/// The memory of one kind on one device.
struct MemoryId {
    const char* name;
    int device;
    bool host_accessible;

    template <class Memory>
    static MemoryId of(int device) {
        return {Memory::name, device, Memory::host_accessible};
    }

    friend bool operator==(MemoryId a, MemoryId b) { return a.device == b.device && std::strcmp(a.name, b.name) == 0; }
};

/// Whether a queue whose device has the memory `own` may use a block of `memory`.
inline bool can_reach(const Timeline* queue, MemoryId own, MemoryId memory, const Timeline* only_user) {
    return only_user != nullptr ? only_user == queue : memory.host_accessible || memory == own;
}

/// The points in queues that must pass before a freed block is used again.
class Fences {
public:
    bool empty() const { return first_ == nullptr; }

    void add(const Ref<Marker>& marker) { first_ = new Fence{marker, first_, get_process_state().fork_count}; }

    /// Forgets the points that have passed, and returns whether all have.
    STRATA_COLD bool poll() noexcept {
        // The work before a fork goes on in the parent alone.
        if (first_ != nullptr && first_->fork_count != get_process_state().fork_count) first_ = nullptr;
        while (first_ != nullptr && first_->marker->passed()) delete std::exchange(first_, first_->next);
        return empty();
    }

    void forget() noexcept {
        while (first_ != nullptr) delete std::exchange(first_, first_->next);
    }

    STRATA_COLD void wait() noexcept {
        while (!poll()) first_->marker->wait();
    }

    /// Waits, but gives up and returns false if host tasks hold the queues up for `host_task_timeout_seconds`.
    STRATA_COLD bool try_wait() noexcept {
        const Index start = nanoseconds();
        while (get_process_state().pending_host_tasks > 0 && !poll()) {
            const Index elapsed = nanoseconds() - start;
            if (elapsed > host_task_timeout_seconds * Index{1'000'000'000}) return false;
            sleep_for_nanoseconds(lesser(elapsed / 16, 1'000'000));
        }
        wait();
        return true;
    }

private:
    struct Fence {
        Ref<Marker> marker;
        Fence* next;
        int fork_count;
    };

    Fence* first_ = nullptr;
};

/// Lists an asynchronous queue. A launch cannot see views inside structs or captures, so a queue counts as a user of
/// all memory that it can reach: its device's, and the host's.
class TimelineEntry {
public:
    STRATA_COLD void enter(Timeline& timeline, MemoryId memory) noexcept {
        timeline_ = &timeline;
        memory_ = memory;
        const Lock lock(get_process_state().list_mutex);
        next_ = std::exchange(get_process_state().timelines, this);
    }

    STRATA_COLD void leave() noexcept {
        if (timeline_ == nullptr) return;
        const Lock lock(get_process_state().list_mutex);
        TimelineEntry** link = &get_process_state().timelines;
        while (*link != this) link = &(*link)->next_;
        *link = next_;
    }

    /// Adds a fence for every busy queue that can reach `memory`. Returns false if one of them is being captured.
    STRATA_COLD static bool fence(MemoryId memory, const Timeline* only_user, Fences& fences) noexcept {
        const Lock lock(get_process_state().list_mutex);
        bool is_complete = true;
        for (const TimelineEntry* entry = get_process_state().timelines; entry != nullptr; entry = entry->next_) {
            if (!can_reach(entry->timeline_, entry->memory_, memory, only_user)) continue;
            if (entry->timeline_->is_captured()) is_complete = false;
            else if (const Ref<Marker> marker = entry->timeline_->pending()) fences.add(marker);
        }
        return is_complete;
    }

private:
    Timeline* timeline_ = nullptr;
    MemoryId memory_{};
    TimelineEntry* next_ = nullptr;
};

} // namespace strata::detail
