// Queues, events and allocations: what host code calls.
#include "report.hpp"
#include "suppression.hpp"

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <functional>
#include <thread>

namespace strata::checked {
namespace {

using detail::Ref;
using Lock = std::unique_lock<std::mutex>;

std::uint64_t number_in(const char* variable, std::uint64_t otherwise) {
    const char* const text = std::getenv(variable); // NOLINT(concurrency-mt-unsafe): only read
    if (text == nullptr || *text == '\0') return otherwise;
    char* end = nullptr;
    const std::uint64_t number = std::strtoull(text, &end, 10);
    if (*end != '\0') detail::fail("Checked", {variable, " must be a whole number, not '", text, "'"});
    return number;
}

int checked_warp_width(std::uint64_t width) {
    if (width != 32 && width != 64) detail::fail("Checked", {"a warp has 32 or 64 lanes, not ", width});
    return static_cast<int>(width);
}

/// Guarded by the host's mutex.
struct Registry {
    std::uint64_t seed = number_in("STRATA_CHECKED_SEED", 0);
    int warp_width = checked_warp_width(number_in("STRATA_CHECKED_WARP", 32));
    /// Since the seed was set.
    Index queues = 0;
    /// The parties of queues that have ended pass to new ones, which keeps clocks short.
    std::vector<std::size_t> spare_parties{};
    std::size_t parties = 1;
};

Registry& registry() {
    static Registry& only = *new Registry;
    return only;
}

/// All that the host has done or waited for. What it does next is not among it.
Clock end_host_step() {
    const Lock lock(machine().host_mutex);
    Clock& clock = machine().host_clock;
    clock.raise(Clock::host, clock[Clock::host] + 1);
    return clock;
}

void tell_host(const Clock& finished) {
    const Lock lock(machine().host_mutex);
    machine().host_clock.merge(finished);
}

class DeferringChannel;

/// A place in a queue. Once it has passed, it knows all that is ordered before it.
class Place final : public Point {
public:
    Place(DeferringChannel& channel, bool orders);

    bool passed() noexcept override;
    void wait() noexcept override;
    /// Waits without ordering the host.
    void arrive() const;

    double seconds_since(const Point& start) const override {
        return std::chrono::duration<double>(time - static_cast<const Place&>(start).time).count();
    }

    Index jobs = 0;
    Clock clock;
    std::chrono::steady_clock::time_point time;

private:
    Ref<DeferringChannel> channel_;
    bool orders_;
};

class DeferringChannel final : public Channel {
public:
    DeferringChannel() {
        const Lock lock(machine().host_mutex);
        Registry& all = registry();
        number_ = ++all.queues;
        seed_ = all.seed * 0x100000001b3U + static_cast<std::uint64_t>(number_);
        if (all.spare_parties.empty()) all.spare_parties.push_back(all.parties++);
        party_ = all.spare_parties.back();
        all.spare_parties.pop_back();
        thread_ = std::thread([this] { serve(); });
    }

    void push(const Ref<Task>& task) override {
        wait_for_capacity();
        add([this, task, host = end_host_step()] {
            clock_.merge(host);
            if (task->kind == Task::Kind::on_host) run_on_host(*task);
            else run_on_device(*task, host[Clock::host]);
        });
    }

    void release() override {
        const Lock lock(mutex_);
        release_up_to(submitted_);
    }

    Ref<Point> record() override {
        const Ref place(new Place(*this, true));
        place->jobs = add([this, place, host = end_host_step()] {
            clock_.merge(host);
            place->clock = clock_;
            place->time = std::chrono::steady_clock::now();
        });
        return place;
    }

    void wait_for(const Ref<detail::Marker>& marker) override {
        add([this, marker] {
            if (const auto* const place = dynamic_cast<const Place*>(marker.get())) {
                place->arrive();
                clock_.merge(place->clock);
            } else {
                // The work of other back-ends counts as the host's.
                marker->wait();
                clock_.merge(end_host_step());
            }
        });
    }

    void wait() override { record()->wait(); }

    bool idle() override {
        const Lock lock(mutex_);
        release_up_to(submitted_);
        if (finished_ < submitted_) return false;
        tell_host(clock_);
        return true;
    }

    void close() override {
        wait();
        add({});
        release();
        thread_.join();
        const Lock lock(machine().host_mutex);
        registry().spare_parties.push_back(party_);
    }

    Ref<detail::Marker> pending() override {
        const Lock lock(mutex_);
        if (finished_ == submitted_) return {};
        const Ref place(new Place(*this, false));
        place->jobs = submitted_;
        return place;
    }

    detail::FailureSlot& failures() override { return failures_; }

    void report_failure() override {
        failures_.report();
        machine().host_failures.report();
    }

    bool has_finished(Index jobs, bool releasing) {
        const Lock lock(mutex_);
        if (releasing) release_up_to(jobs);
        return finished_ >= jobs;
    }

    void finish(Index jobs) {
        Lock lock(mutex_);
        release_up_to(jobs);
        changed_.wait(lock, [&] { return finished_ >= jobs; });
    }

private:
    /// Returns the job's number. An empty one ends the thread.
    Index add(std::function<void()> job) {
        constexpr Index most_held_back = 1024;
        const Lock lock(mutex_);
        jobs_.push_back(std::move(job));
        if (++submitted_ - released_ > most_held_back) release_up_to(submitted_);
        return submitted_;
    }

    void wait_for_capacity() {
        constexpr Index max_pending_jobs = 16384;
        Lock lock(mutex_);
        changed_.wait(lock, [&] { return submitted_ - finished_ < max_pending_jobs; });
    }

    void release_up_to(Index jobs) {
        released_ = std::max(released_, jobs);
        changed_.notify_all();
    }

    void serve() {
        for (Lock lock(mutex_);;) {
            changed_.wait(lock, [&] { return finished_ < released_; });
            std::function<void()> job = std::move(jobs_.front());
            jobs_.pop_front();
            const bool is_last = !job;
            lock.unlock();
            if (!is_last) std::exchange(job, {})();
            lock.lock();
            ++finished_;
            changed_.notify_all();
            if (is_last) return;
        }
    }

    /// The task may talk to the host in ways that the checker cannot see, so it counts as the host.
    void run_on_host(Task& task) {
        tell_host(clock_);
        task.run({task.name, &failures_});
        clock_.merge(end_host_step());
    }

    void run_on_device(Task& task, Index queued_in) {
        Machine& state = machine();
        const Lock lock(state.mutex);
        const Step step{party_, clock_[party_] + 1, task.name, number_};
        clock_.raise(party_, step.number);
        settled_ = state.history.settled_for(clock_, settled_);
        state.history.begin(step);
        Actor actor;
        actor.set_tick(state.history.next_tick());
        launch = {&step, &clock_, &failures_, ++seed_ * 0xd1342543de82ef95U, settled_, actor.tick(), queued_in};
        running = &actor;
        const detail::Work work{task.name, &failures_};
        const detail::WorkScope scope(work);
        task.run(work);
        running = nullptr;
        launch = {};
        if (task.kind == Task::Kind::foreign) state.foreign_buffers = arena.buffer_count();
    }

    Index number_ = 0;
    std::size_t party_ = 0;
    detail::FailureSlot failures_;

    // Of the thread.
    std::uint64_t seed_ = 0;
    Clock clock_;
    Tick settled_ = 0;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> jobs_;
    Index submitted_ = 0;
    Index released_ = 0;
    Index finished_ = 0;
    std::thread thread_;
};

Place::Place(DeferringChannel& channel, bool orders) : channel_(&channel), orders_(orders) {}

bool Place::passed() noexcept {
    const bool finished = channel_->has_finished(jobs, orders_);
    if (finished && orders_) tell_host(clock);
    return finished;
}

void Place::arrive() const { channel_->finish(jobs); }

void Place::wait() noexcept {
    arrive();
    if (orders_) tell_host(clock);
}

} // namespace

Settings settings() {
    const Lock lock(machine().host_mutex);
    return {registry().seed, registry().warp_width, get_suppressions().get_patterns()};
}

void configure(const Settings& settings) {
    const Lock lock(machine().host_mutex);
    registry().warp_width = checked_warp_width(static_cast<std::uint64_t>(settings.warp_width));
    registry().seed = settings.seed;
    get_suppressions().set_patterns(settings.suppress);
    registry().queues = 0;
}

Ref<Channel> open_channel() {
    if (!has_instrumented_code)
        detail::fail("Checked", {"no code is instrumented; remove -flto from the options that follow strata_target's"});
    return Ref<Channel>(new DeferringChannel);
}

void* allocate(Space space, Index bytes) noexcept {
    const Lock lock(machine().mutex);
    const Allocation* const allocation = arena.allocate(space, bytes);
    return allocation == nullptr ? nullptr : allocation->data;
}

void expire(void* block) noexcept {
    const Lock lock(machine().mutex);
    const Lock host_lock(machine().host_mutex);
    arena.expire(*arena.page_of(block).owner, machine().host_clock[Clock::host] + 1);
}

void deallocate(void* block) noexcept {
    const Lock lock(machine().mutex);
    arena.deallocate(*arena.page_of(block).owner);
}

Index allocated_bytes() noexcept {
    const Lock lock(machine().mutex);
    return arena.allocated_bytes();
}

void map(const void* block, Index bytes) {
    const detail::ByteRange range{address_of(block), address_of(block) + bytes};
    const Lock lock(machine().host_mutex);
    std::vector<detail::ByteRange>& mapped = machine().mapped;
    if (arena.holds(block) || std::ranges::any_of(mapped, [&](detail::ByteRange other) { return other.meets(range); }))
        detail::fail("Mapping", {"part of this memory is mapped already"});
    mapped.push_back(range);
}

void unmap(const void* block) noexcept {
    const Lock lock(machine().host_mutex);
    std::erase_if(machine().mapped, [&](detail::ByteRange range) { return range.begin == address_of(block); });
}

Residence residence(const void* address) noexcept {
    if (!arena.holds(address)) return is_mapped(address) ? Residence::pinned : Residence::elsewhere;
    const Lock lock(machine().mutex);
    const Allocation* const owner = arena.page_of(address).owner;
    return owner != nullptr && owner->space == Space::pinned ? Residence::pinned : Residence::device;
}

} // namespace strata::checked
