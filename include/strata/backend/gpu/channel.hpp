// A native stream with what the library keeps beside it: its progress, its failures and its mailbox.
#pragma once

#include <strata/backend/gpu/kernels.hpp>
#include <strata/backend/gpu/recording.hpp>

#include <atomic>
#include <cstring>

namespace strata::gpu {

struct LaunchShape {
    /// In the native x dimension.
    Index blocks;
    Index threads;
    /// In the native y and z dimensions.
    Vec<2> further_blocks{1, 1};
    Vec<2> further_threads{1, 1};
    Index shared_bytes = 0;
};

/// Stops a parameter from taking part in deduction.
template <class T>
using Exactly = const std::type_identity_t<T>&;

template <class Api>
class Channel : public detail::Timeline {
public:
    using Native = typename Api::Stream;

    STRATA_COLD explicit Channel(int device) : Channel(device, nullptr, Owner::library) {}
    STRATA_COLD Channel(int device, Native adopted) : Channel(device, adopted, Owner::user) {}

    /// Over a stream that is being captured. Its kernels report their failures to `queue`.
    Channel(const Channel& queue, Native capturing)
        : device_(queue.device_), mailbox_{queue.mailbox_.failure, nullptr, 0, 0}, stream_(capturing),
          owner_(Owner::graph) {}

    ~Channel() override {
        if (owner_ == Owner::graph || device_.is_reset()) return;
        mailbox_.failure->state = FailureRecord::empty;
        device_.mailboxes.give(mailbox_);
    }

    bool asynchronous() const { return true; }

    Native expose() {
        exposed_ = true;
        return stream_;
    }

    template <class F>
    void native_call(Name name, const F& function) {
        device_.require_not_reset(name);
        const DeviceGuard<Api> guard(device_.index);
        Api::clear_error();
        try {
            function(follow_other_threads());
        } catch (...) {
            ++submitted_;
            throw;
        }
        enqueue(name, [](Native) { return Api::last_error(); });
    }

    void prefetch(const void* managed, Index bytes) {
        if (bytes == 0 || !Api::can_prefetch(device_.index)) return;
        enqueue("prefetch", [&](Native stream) {
            return Api::prefetch(managed, static_cast<std::size_t>(bytes), device_.index, stream);
        });
    }

    DeviceState<Api>& device() const { return device_; }

    /// Makes a runtime call that adds work to the stream: `call(stream)` returns its status.
    template <class Call>
    void enqueue(Name name, const Call& call) {
        device_.require_not_reset(name);
        const DeviceGuard<Api> guard(device_.index);
        const auto status = call(follow_other_threads());
        if (latest_call_ != nullptr) [[unlikely]]
            succeeded<Api>(Api::record_event(latest_call_, stream_));
        ++submitted_;
        require<Api>(name, status);
    }

    /// Launches a kernel whose first parameter is a LaunchHeader. Each module links its own copy of the runtime, which
    /// knows only that module's kernels.
    template <class... Params>
    STRATA_HOST_INLINE void launch(Name name, void (*kernel)(LaunchHeader, Params...), LaunchShape shape,
                                   Exactly<Params>... params) {
        void* pointers[] = {nullptr, const_cast<void*>(static_cast<const void*>(&params))...};
        launch_erased(name, reinterpret_cast<const void*>(kernel), shape, pointers);
    }

    template <class F>
    void host_task(F function) {
        struct Pending {
            detail::HostTask<F> task;
            Channel* channel;
        };
        auto* const pending = new Pending{{std::move(function), failures_}, this};
        // Unlike a host function, a callback is also called after a device error, and so can free the task.
        const auto callback = [](typename Api::Stream, typename Api::Status status, void* erased) {
            auto* const own = static_cast<Pending*>(erased);
            own->channel->collect_failure();
            if (status == Api::success) own->task();
            delete own;
        };
        const detail::Lock lock(registry_.tasks_mutex);
        enqueue("host task", [&](auto stream) {
            const Selected<Api> selected(device_.index);
            device_.load_kernels();
            const auto status = Api::add_callback(stream, callback, pending);
            if (status != Api::success) delete pending;
            return status;
        });
        note_host_task();
    }

    detail::Ref<Recording<Api>> record() {
        device_.require_not_reset("record");
        const Selected<Api> selected(device_.index);
        return detail::Ref(new Recording<Api>(device_, follow_other_threads(), EventUse::timing));
    }

    void wait_for(const detail::Ref<Recording<Api>>& recording) {
        if (recording->is_reset()) return;
        enqueue("wait_for", [&](auto stream) { return Api::stream_wait_event(stream, recording->native()); });
    }

    /// For the markers of other back-ends. One thread of the runtime runs the host tasks of all queues, and the marker
    /// may depend on any earlier one, so the task that blocks this thread must come after them all.
    void wait_for(const detail::Ref<detail::Marker>& marker) {
        if (marker->passed()) return;
        follow_host_tasks();
        host_task([marker] { marker->wait(); });
    }

    void wait(Waiting how = Waiting::busy) {
        device_.require_not_reset("wait");
        const Selected<Api> selected(device_.index);
        const Index submitted = submitted_;
        follow_other_threads();
        if (how == Waiting::busy) require<Api>("wait", Api::wait_for_stream(stream_));
        else Recording<Api>(device_, stream_, EventUse::sleeping).wait_or_throw("wait");
        finished_ = submitted;
    }

    bool idle() {
        device_.require_not_reset("idle");
        const Selected<Api> selected(device_.index);

        const Index submitted = submitted_;
        const auto status = latest_call_ != nullptr ? Api::query_event(latest_call_) : Api::query_stream(stream_);
        if (status == Api::not_ready) return succeeded<Api>(status);
        require<Api>("idle", status);
        finished_ = submitted;
        return true;
    }

    /// Finishes all work. Nothing is submitted afterwards.
    STRATA_COLD void close() {
        if (device_.is_reset()) return;
        const Selected<Api> selected(device_.index);
        const detail::Lock lock(marker_mutex_);
        const auto status = Api::wait_for_stream(follow_other_threads());
        if (latest_call_ != nullptr) device_.events.give(std::exchange(latest_call_, nullptr));
        const bool unreported = finished_ != submitted_ && Api::is_fatal(status);
        if (unreported) failures_.record(std::make_exception_ptr(runtime_error<Api>("wait", status)));
        succeeded<Api>(status);
        if (owner_ == Owner::library) succeeded<Api>(Api::destroy_stream(stream_));
        exposed_ = false;
        finished_ = submitted_.load();
    }

    STRATA_COLD detail::Ref<detail::Marker> pending() noexcept override {
        const detail::Lock lock(marker_mutex_);
        const Index submitted = submitted_;
        if ((!exposed_ && finished_ == submitted) || device_.is_reset()) return {};
        if (!exposed_ && marked_ == submitted) return marker_;
        const Selected<Api> selected(device_.index);
        try {
            marker_ = detail::Ref<detail::Marker>(new Recording<Api>(device_, follow_other_threads(), EventUse::order));
        } catch (const std::exception&) {
            succeeded<Api>(Api::wait_for_stream(stream_));
            marker_ = {};
        }
        marked_ = submitted;
        return marker_;
    }

    STRATA_COLD bool is_captured() noexcept override {
        if (!exposed_ || device_.is_reset()) return false;
        const Selected<Api> selected(device_.index);
        return Api::is_captured(stream_);
    }

    STRATA_COLD detail::Ref<detail::Marker> stamp() noexcept override {
        if (is_captured()) return {};
        try {
            return record();
        } catch (const std::exception&) {
            return {};
        }
    }

    void report_failure() override {
        if (!device_.is_reset()) collect_failure();
        failures_.report();
    }

    /// Lends the mailbox to one reduction at a time, with room for `words` and a fresh round.
    class Results {
    public:
        Results(Channel& channel, Index words) : lock_(channel.results_mutex_), mailbox_(channel.mailbox_) {
            channel.device_.require_not_reset("reduce");
            if (++mailbox_.round == 0 || mailbox_.capacity < words) channel.renew_results(words);
        }

        unsigned long long* words() const { return mailbox_.results; }
        unsigned round() const { return mailbox_.round; }

    private:
        detail::Lock lock_;
        Mailbox& mailbox_;
    };

private:
    enum class Owner : unsigned char { library, user, graph };

    Channel(int device, Native stream, Owner owner)
        : device_(DeviceState<Api>::of(device)), mailbox_(device_.mailboxes.take()), stream_(stream), owner_(owner),
          exposed_(owner == Owner::user) {
        device_.bind_to_context();
        const Selected<Api> selected(device);
        if (!selected.holds(device))
            detail::fail("Queue",
                         {Api::name, " device ", device, " refuses this process; another may have it to itself"});
        if (mailbox_.failure == nullptr) mailbox_.failure = allocate_zeroed<FailureRecord>(1);
        if (owner == Owner::library) require<Api>("Queue", Api::create_stream(&stream_));
        if (owner != Owner::user || !Api::is_per_thread(stream)) return;
        latest_call_ = device_.events.take();
        if (latest_call_ == nullptr) require<Api>("Queue", Api::create_event(&latest_call_, EventUse::order));
    }

    /// Returns the stream. The per-thread handle names another stream on each host thread, so the caller's is first
    /// ordered after the queue's latest call.
    Native follow_other_threads() noexcept {
        if (latest_call_ != nullptr) [[unlikely]]
            succeeded<Api>(Api::stream_wait_event(stream_, latest_call_));
        return stream_;
    }

    template <class T>
    STRATA_COLD static T* allocate_zeroed(Index count) {
        const std::size_t bytes = sizeof(T) * static_cast<std::size_t>(count);
        void* block = nullptr;
        require<Api>("Queue", Api::allocate_pinned(&block, bytes));
        return static_cast<T*>(std::memset(block, 0, bytes));
    }

    /// The caller holds `tasks_mutex`.
    STRATA_COLD void note_host_task() {
        const Selected<Api> selected(device_.index);
        std::erase_if(registry_.latest_tasks,
                      [&](const auto& task) { return task.queue == this || task.end->passed(); });
        registry_.latest_tasks.push_back(
            {this, detail::Ref<detail::Marker>(new Recording<Api>(device_, stream_, EventUse::order))});
    }

    STRATA_COLD void follow_host_tasks() {
        const detail::Lock lock(registry_.tasks_mutex);
        std::erase_if(registry_.latest_tasks, [](const auto& task) { return task.end->passed(); });
        for (const auto& task : registry_.latest_tasks)
            enqueue("wait_for", [&](auto stream) {
                return Api::stream_wait_event(stream, static_cast<const Recording<Api>&>(*task.end).native());
            });
    }

    STRATA_COLD void renew_results(Index words) {
        const Selected<Api> selected(device_.index);
        const Index capacity = detail::greater(2 * words, 8192);
        auto* const old = std::exchange(mailbox_.results, allocate_zeroed<unsigned long long>(capacity));
        mailbox_.capacity = capacity;
        mailbox_.round = 1;
        if (old != nullptr) succeeded<Api>(Api::free_pinned(old));
    }

    STRATA_MODULE_LOCAL STRATA_OUTLINED void launch_erased(Name name, const void* kernel, LaunchShape shape,
                                                           void** params) {
        LaunchHeader header{{mailbox_.failure, name},
                            0,
                            owner_ == Owner::graph &&
                                shape.blocks * shape.further_blocks.product() <= device_.processors};
        params[0] = &header;
        const bool early = device_.limits(name, kernel).starts_early;
        const Index most = Api::max_blocks(shape.threads);
        for (; header.first_block < shape.blocks; header.first_block += most) {
            const dim3 grid(static_cast<unsigned>(detail::lesser(most, shape.blocks - header.first_block)),
                            static_cast<unsigned>(shape.further_blocks[0]),
                            static_cast<unsigned>(shape.further_blocks[1]));
            const dim3 block(static_cast<unsigned>(shape.threads), static_cast<unsigned>(shape.further_threads[0]),
                             static_cast<unsigned>(shape.further_threads[1]));
            enqueue(name, [&](auto stream) {
                return Api::launch(kernel, grid, block, params, static_cast<std::size_t>(shape.shared_bytes), early,
                                   stream);
            });
        }
    }

    /// Moves a kernel's failure from the mailbox to where host tasks put theirs. It calls no runtime function.
    void collect_failure() noexcept {
        if (__atomic_load_n(&mailbox_.failure->state, __ATOMIC_ACQUIRE) == FailureRecord::ready) [[unlikely]]
            take_failure();
    }

    STRATA_COLD void take_failure() noexcept {
        const detail::Lock lock(failure_mutex_);
        FailureRecord& record = *mailbox_.failure;
        if (__atomic_load_n(&record.state, __ATOMIC_ACQUIRE) != FailureRecord::ready) return;
        failures_.record(std::make_exception_ptr(
            record.kind == FailureRecord::Kind::check ? detail::error(record.kernel, {"check: ", record.text})
            : record.value < 0 ? detail::bad_extent(record.kernel, Vec<1>(record.value))
                               : detail::error(record.kernel, {"the extent overflows the limit of 2^63 - 1"})));
        __atomic_store_n(&record.state, unsigned{FailureRecord::empty}, __ATOMIC_RELEASE);
    }

    DeviceState<Api>& device_;
    typename DeviceState<Api>::Registry& registry_ = DeviceState<Api>::get_registry();
    Mailbox mailbox_;
    Native stream_;
    /// Null unless the stream is the per-thread one.
    typename Api::Event latest_call_ = nullptr;
    Owner owner_;
    /// The user may add work that the counts below do not see.
    std::atomic<bool> exposed_ = false;
    detail::FailureSlot failures_;
    detail::Mutex failure_mutex_;
    detail::Mutex results_mutex_;

    /// Counts of submitted calls: all so far, those known to have finished, and those before `marker_`.
    std::atomic<Index> submitted_ = 0;
    std::atomic<Index> finished_ = 0;
    Index marked_ = 0;
    detail::Ref<detail::Marker> marker_;
    detail::Mutex marker_mutex_;
};

} // namespace strata::gpu
