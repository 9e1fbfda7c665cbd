// A GPU runtime with its errors turned into exceptions, and what the process knows of each device.
#pragma once

#include <strata/backend/gpu/failure.hpp>
#include <strata/backend/gpu/kernel_loading.hpp>
#include <strata/core/backend.hpp>

#include <vector>

namespace strata::gpu {

enum class Attribute : unsigned char { processors, threads_per_processor, shared_bytes, warp_width };

enum class EventUse : unsigned char { order, timing, sleeping };

using detail::Residence;

template <class Api>
STRATA_COLD Error runtime_error(Name subject, typename Api::Status status) {
    Api::clear_error();
    return detail::error(subject, {Api::name, " reports ", Api::error_name(status), " (", Api::error_text(status), ")",
                                   Api::is_fatal(status) ? "; only a new process can use the GPU again" : ""});
}

template <class Api>
void require(Name subject, typename Api::Status status) {
    if (status != Api::success) [[unlikely]]
        throw runtime_error<Api>(subject, status);
}

/// For calls whose failure needs no report, such as those made after the runtime has shut down.
template <class Api>
bool succeeded(typename Api::Status status) noexcept {
    if (status != Api::success) Api::clear_error();
    return status == Api::success;
}

/// Selects a device for one call and restores the caller's. Without it, even a wait would start the thread's own
/// device.
template <class Api>
class DeviceGuard {
public:
    explicit DeviceGuard(int device) noexcept {
        if (succeeded<Api>(Api::get_device(&previous_)) && previous_ != device) switched_ = Api::push_device(device);
    }
    DeviceGuard(const DeviceGuard&) = delete;
    DeviceGuard& operator=(const DeviceGuard&) = delete;
    ~DeviceGuard() {
        if (switched_) Api::pop_device(previous_);
    }

    /// Whether the device is selected. Once it has been in a process, only a failed runtime refuses it.
    bool holds(int device) const { return switched_ || previous_ == device; }

private:
    int previous_ = -1;
    bool switched_ = false;
};

/// The same for queries, waits and allocations. While a user captures any stream in global mode, these would fail and
/// invalidate the capture, unless the calling thread's mode is relaxed.
template <class Api>
class Selected : public DeviceGuard<Api> {
public:
    explicit Selected(int device) noexcept : DeviceGuard<Api>(device) { Api::exchange_capture_mode(mode_); }
    ~Selected() { Api::exchange_capture_mode(mode_); }

private:
    typename Api::CaptureMode mode_ = Api::relaxed_capture;
};

/// Runtime objects that wait to be used again. Returning one calls no runtime function, so it is safe in a host task
/// and at exit, and never synchronises the device.
template <class T>
class Spares {
public:
    /// A spare, or a value-initialised T if there is none.
    T take() {
        const detail::Lock lock(mutex_);
        if (items_.empty()) return T{};
        const T item = items_.back();
        items_.pop_back();
        return item;
    }

    STRATA_COLD void give(T item) {
        const detail::Lock lock(mutex_);
        items_.push_back(item);
    }

private:
    detail::Mutex mutex_;
    std::vector<T> items_;
};

/// Pinned memory through which kernels answer the host without a copy.
struct Mailbox {
    FailureRecord* failure;
    /// The partial results of a reduction, each word beside the `round` that wrote it.
    unsigned long long* results;
    Index capacity;
    unsigned round;
};

struct KernelLimits {
    const void* function;
    Index max_threads;
    Index max_dynamic_shared;
    int registers;
    /// It was compiled with await_previous_kernel in it, so it may start while the kernel before it ends.
    bool starts_early;
};

template <class Api>
class DeviceState {
public:
    /// Shared memory that the library keeps for checks and collectives.
    static constexpr Index reserved_shared = 2048;

    /// After a reset of the device, it returns a new state.
    STRATA_COLD static DeviceState& of(int device) {
        Registry& registry = get_registry();
        const detail::Lock lock(registry.mutex);
        for (DeviceState* state : registry.states)
            if (state->index == device && !state->is_reset()) return *state;
        return *registry.states.emplace_back(new DeviceState(device));
    }

    /// Is called before the state acquires its first handle.
    void bind_to_context() { context_id_ = Api::activate_context(index); }

    /// Whether all handles of this state have become invalid: the user has reset the device, or the runtime has ended.
    bool is_reset() const noexcept {
        const Index id = context_id_.load(std::memory_order_relaxed);
        return id != 0 && Api::get_context_id(index) != id;
    }

    void require_not_reset(Name call) const {
        if (is_reset()) [[unlikely]]
            detail::fail(call,
                         {Api::name, " device ", index,
                          " has been reset since this queue was created; its buffers are gone, so create a new queue"});
    }

    /// Loads the kernels of all modules that have not been loaded yet. The device is selected.
    void load_kernels() { KernelLoaders::get_instance().load_remaining(loaded_module_count_); }

    /// Also lets the kernel use all the shared memory there is.
    STRATA_MODULE_LOCAL const KernelLimits& limits(Name name, const void* function) {
        auto& recent = recent_[reinterpret_cast<std::uintptr_t>(function) / 16 % recent_count];
        const KernelLimits* known = recent.load(std::memory_order_acquire);
        if (known == nullptr || known->function != function) [[unlikely]]
            recent.store(known = find_limits(name, function), std::memory_order_release);
        return *known;
    }

    const int index;
    const Index processors;
    const Index resident_threads;
    const Index shared_bytes;
    const Index warp_width;
    Spares<typename Api::Event> events;
    Spares<typename Api::Event> timed_events;
    Spares<typename Api::Event> sleeping_events;
    Spares<Mailbox> mailboxes;
    Spares<typename Api::Stream> capture_streams;
    /// Those that died in a host task, which could not destroy them.
    Spares<typename Api::Executable> dead_graphs;

    /// The point after a queue's latest host task.
    struct LatestTask {
        const void* queue;
        detail::Ref<detail::Marker> end;
    };

    /// What all devices share. A runtime may have one thread for the host tasks of the whole process.
    struct Registry {
        detail::Mutex mutex;
        std::vector<DeviceState*> states;
        detail::Mutex tasks_mutex;
        std::vector<LatestTask> latest_tasks;
    };

    static Registry& get_registry() {
        static auto& registry = detail::get_singleton<Registry>(Api::name);
        return registry;
    }

private:
    explicit DeviceState(int device)
        : index(device), processors(query(Attribute::processors)),
          resident_threads(processors * query(Attribute::threads_per_processor)),
          shared_bytes(query(Attribute::shared_bytes)), warp_width(query(Attribute::warp_width)) {}

    Index query(Attribute attribute) const {
        int value = 0;
        require<Api>("Device", Api::attribute(&value, attribute, index));
        return value;
    }

    STRATA_MODULE_LOCAL STRATA_COLD const KernelLimits* find_limits(Name name, const void* function) {
        {
            const detail::Lock lock(mutex_);
            for (const KernelLimits* known : kernels_)
                if (known->function == function) return known;
        }
        const Selected<Api> selected(index);
        typename Api::KernelAttributes attributes{};
        require<Api>(name, Api::kernel_attributes(&attributes, function));
        const Index dynamic = shared_bytes - static_cast<Index>(attributes.sharedSizeBytes);
        require<Api>(name, Api::allow_shared(function, static_cast<int>(dynamic)));
        const detail::Lock lock(mutex_);
        return kernels_.emplace_back(new KernelLimits{function, attributes.maxThreadsPerBlock, dynamic,
                                                      attributes.numRegs, Api::can_start_early(attributes)});
    }

    static constexpr std::size_t recent_count = 509;

    std::atomic<Index> context_id_ = 0;
    std::size_t loaded_module_count_ = 0;
    detail::Mutex mutex_;
    std::vector<const KernelLimits*> kernels_;
    std::atomic<const KernelLimits*> recent_[recent_count]{};
};

} // namespace strata::gpu
