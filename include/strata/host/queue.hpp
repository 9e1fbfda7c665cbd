// The queue: where a program allocates, copies, launches and waits.
#pragma once

#include <strata/core/overlap.hpp>
#include <strata/host/arguments.hpp>
#include <strata/host/event.hpp>
#include <strata/host/grid_rules.hpp>
#include <strata/host/observer.hpp>
#include <strata/host/queue_state.hpp>

#include <vector>

namespace strata {

/// Runs work on one device, in order. Copies refer to the same queue, and any host thread may use one. The last copy
/// to die waits for the work.
template <Backend Acc>
class Queue {
    using Kind = Activity::Kind;

public:
    using Backend = Acc;

    Queue() : Queue(Device<Acc>()) {}
    explicit Queue(Run run) : Queue(Device<Acc>(), run) {}
    explicit Queue(Device<Acc> device) : state_(new detail::QueueState<Acc>(device)) {}
    Queue(Device<Acc> device, Run run) : state_(new detail::QueueState<Acc>(device, run)) {}

    /// Works on a GPU stream of the caller's, which must outlive the queue.
    template <class Native, class Own = Acc>
        requires std::same_as<Native, typename Own::Stream::Native>
    Queue(Device<Acc> device, Native stream) : state_(new detail::QueueState<Acc>(device, stream)) {}

    const Device<Acc>& device() const { return state_->device; }

    // Memory

    template <class T, Extent E>
    [[nodiscard]] Buffer<Acc, T, detail::rank_of<E>> alloc(E extent, Rows rows = Rows::dense) const {
        return allocate<typename Acc::Memory, T>(state_->pool, detail::to_vec(extent), rows);
    }

    template <class T, Extent E>
    [[nodiscard]] PinnedBuffer<Acc, T, detail::rank_of<E>> alloc_pinned(E extent, Rows rows = Rows::dense) const {
        return allocate<typename Acc::PinnedMemory, T>(device().pinned_pool(), detail::to_vec(extent), rows);
    }

    template <class T, Extent E>
    [[nodiscard]] ManagedBuffer<Acc, T, detail::rank_of<E>> alloc_managed(E extent, Rows rows = Rows::dense) const {
        return allocate<typename Acc::ManagedMemory, T>(device().managed_pool(), detail::to_vec(extent), rows);
    }

    /// Moves a managed buffer's pages to the queue's device, which spares its kernels the faults.
    template <class T, int N>
    void prefetch(const ManagedBuffer<Acc, T, N>& buffer) const {
        const Index bytes = buffer.view().footprint() * Index{sizeof(T)};
        detail::require_not_recording("prefetch");
        submit(Kind::copy, "prefetch", bytes, [&]([[maybe_unused]] auto& stream) {
            if constexpr (Acc::is_gpu) stream.prefetch(buffer.data(), bytes);
        });
    }

    /// A buffer that only the work of this queue may touch. In return the queue can use its memory again as soon as it
    /// has died, without waiting for that work.
    template <class T, Extent E>
    [[nodiscard]] Buffer<Acc, T, detail::rank_of<E>> scratch(E extent) const {
        return allocate<typename Acc::Memory, T>(state_->pool, detail::to_vec(extent), Rows::dense,
                                                 state_->stream.get());
    }

    /// A new buffer with the container's values, which are in row-major order. The container may die at once.
    template <HostRange R, Extent E>
    [[nodiscard]] auto upload(const R& values, E extent) const {
        require_size("upload", std::size(values), detail::to_vec(extent));
        auto buffer = alloc<typename detail::ViewOf<const R>::value_type>(extent);
        copy(values, buffer);
        return buffer;
    }

    template <HostRange R>
    [[nodiscard]] auto upload(const R& values) const {
        return upload(values, std::size(values));
    }

    /// Waits, and returns the elements in row-major order.
    template <Array A>
    [[nodiscard]] auto download(const A& array) const {
        using T = typename A::value_type;
        if constexpr (std::is_same_v<T, bool>) {
            // std::vector<bool> has no array to copy into.
            auto staged = alloc_pinned<bool>(array.extent());
            copy(array, staged);
            wait();
            return std::vector<bool>(staged.data(), staged.data() + staged.size());
        } else {
            std::vector<T> values(static_cast<std::size_t>(array.size()));
            copy(array, values);
            wait();
            return values;
        }
    }

    /// Copies between buffers and views of equal extent, wherever they lie. One side may be a host container of as many
    /// elements; the call then waits, and throws as `wait` does.
    template <class From, class To>
        requires(Array<From> || HostRange<From>) && (Array<To> || HostRange<To>) && (Array<From> || Array<To>)
    void copy(const From& from, To&& to) const {
        using Source = detail::ViewOf<const From>;
        using Target = detail::ViewOf<To>;
        using T = typename Source::value_type;
        static_assert(std::is_same_v<T, typename Target::element_type>,
                      "strata: a copy needs a writable target with the source's element type.");
        static_assert(Source::rank == Target::rank || !(Array<From> && Array<To>),
                      "strata: a copy needs a source and a target of the same rank.");
        static_assert(detail::can_copy<Acc, From> && detail::can_copy<Acc, std::remove_cvref_t<To>>,
                      "strata: only a queue of a buffer's own GPU back-end can copy it.");
        constexpr int rank = Array<From> ? Source::rank : Target::rank;
        const Source source = detail::view_of(from);
        const Target target = detail::view_of(to);
        if constexpr (Array<From> && Array<To>) {
            copy_views<T, rank>(source, target);
        } else {
            detail::require_not_recording("copy");
            if constexpr (Array<From>) copy_views<T, rank>(source, reshaped(target, source.extent()));
            else copy_views<T, rank>(reshaped(source, target.extent()), target);
            state_->stream->wait();
            state_->stream->report_failure();
        }
    }

    template <Array A>
    void fill(A&& array, const typename detail::ViewOf<A>::value_type& value) const {
        static_assert(!std::is_const_v<typename detail::ViewOf<A>::element_type>,
                      "strata: fill needs a writable target.");
        static_assert(detail::is_valid_argument<Acc, std::remove_cvref_t<A>>());
        const auto to = detail::view_of(array).zero_based();
        const auto extent = detail::to_vec(to.extent());
        submit(Kind::fill, "fill", detail::checked_volume("fill", extent, sizeof value), [&](auto& stream) {
            if (to.empty()) return;
            if (to.contiguous()) stream.fill(to.flat(), value);
            else stream.fill(to, value);
        });
    }

    // Kernels

    /// Calls `kernel(index, args...)` once for each index of `extent`.
    template <Extent E, class K, class... Args>
    void for_elements(E extent, const K& kernel, Args&&... args) const {
        if constexpr (detail::is_element_launch<Acc, detail::rank_of<E>, detail::KernelOf<K>, Args...>()) {
            const Name name = detail::name_of(kernel);
            const Index size = detail::checked_volume(name, detail::to_vec(extent));
            [[maybe_unused]] const auto cost = detail::declare_cost(detail::kernel_of(kernel), size, args...);
            submit(Kind::elements, name, size, [&](auto& stream) {
                if (size > 0)
                    stream.for_elements(name, detail::to_vec(extent), detail::kernel_of(kernel), detail::bind(args)...);
            });
        }
    }

    /// The same, for an extent that lies in device memory; see extent_from.
    template <class Count, int N, class K, class... Args>
    void for_elements(DeviceExtent<Count, N> extent, const K& kernel, Args&&... args) const {
        if constexpr (detail::is_element_launch<Acc, N, detail::KernelOf<K>, Args...>()) {
            const Name name = detail::name_of(kernel);
            submit(Kind::elements, name, -1, [&](auto& stream) {
                stream.for_elements(name, extent, detail::kernel_of(kernel), detail::bind(args)...);
            });
        }
    }

    /// Calls `kernel(block, [shared,] args...)` once for each block.
    template <int N, class K, class... Args>
    void for_blocks(const Grid<N>& grid, const K& kernel, Args&&... args) const {
        for_grid<false>(grid, detail::name_of(kernel), detail::kernel_of(kernel), args...);
    }

    /// Calls `kernel(thread, [shared,] args...)` once for each thread.
    template <int N, class K, class... Args>
    void for_threads(const Grid<N>& grid, const K& kernel, Args&&... args) const {
        for_grid<true>(grid, detail::name_of(kernel), detail::kernel_of(kernel), args...);
    }

    /// A good grid for covering `extent` with this kernel, which keeps what the kernel states. The last blocks may
    /// reach past the extent.
    template <Extent E, class K>
    [[nodiscard]] Grid<detail::rank_of<E>> grid_for(E extent, const K& kernel) const {
        using Entry = detail::Entry<Acc, detail::rank_of<E>, detail::KernelOf<K>, true>;
        return detail::covering_grid<Entry>(detail::name_of(kernel), detail::to_vec(extent));
    }

    // Other libraries

    /// Gives another library its turn in the queue. On a NativeGpu, `function(stream)` is called now and adds its work
    /// to the native stream. Elsewhere, a copy of it is called without arguments when its turn has come.
    template <class F>
    void native_call(Name name, const F& function) const {
        submit(Kind::native, name, 0, [&](auto& stream) { stream.native_call(name, function); });
    }

    /// The stream of a GPU queue, which lives as long as the queue.
    [[nodiscard]] auto native() const
        requires NativeGpu<Acc>
    {
        return submit(Kind::native, "native", 0, [](auto& stream) { return stream.expose(); });
    }

    // Order

    /// Calls `function()` on the host, in queue order. It may not use a queue, an event or a GPU runtime. The next wait
    /// throws what it throws.
    template <std::invocable F>
    void host_task(F function) const {
        detail::require_not_recording("host task");
        submit(Kind::host_task, "host task", 0, [&](auto& stream) { stream.host_task(std::move(function)); });
    }

    /// An event after all work so far.
    [[nodiscard]] Event<Acc> record() const {
        detail::require_outside_work("record");
        detail::require_not_recording("record");
        state_->require_usable("record");
        return {state_->stream->record(), state_->stream};
    }

    /// Holds back later work until the event, which may be of any back-end, has passed.
    template <class Other>
    void wait_for(const Event<Other>& event) const {
        detail::require_not_recording("wait_for");
        submit(Kind::wait, "wait_for", 0, [&](auto& stream) {
            if (event.is_recorded("wait_for")) stream.wait_for(event.recording_);
        });
    }

    /// Returns when all work so far has finished, and throws its first failure.
    void wait(Waiting how = Waiting::busy) const {
        detail::require_not_recording("wait");
        submit(Kind::wait, "wait", 0, [how](auto& stream) {
            stream.wait(how);
            stream.report_failure();
        });
    }

    /// True if all work so far has finished, host tasks included.
    [[nodiscard]] bool idle() const {
        detail::require_outside_work("idle");
        detail::require_not_recording("idle");
        state_->require_usable("idle");
        return state_->stream->idle();
    }

    /// Every call ends here: `call(stream)` gets the back-end's stream while the observer watches. Algorithms use it
    /// too.
    template <class Call>
    decltype(auto) submit(Kind kind, Name name, Index size, const Call& call) const {
        detail::require_outside_work(name);
        state_->require_usable(name);
        const detail::Observation observation(
            [&] { return Activity{kind, name, size, Acc::name, state_->device.index(), state_.get(), state_->number}; },
            state_->stream.get());
        return call(static_cast<typename Acc::Stream&>(detail::stream_for(name, *state_->stream)));
    }

private:
    template <class Memory, class T, int N>
    STRATA_OUTLINED BasicBuffer<Memory, T, N> allocate(Pool& pool, Vec<N> extent, Rows rows,
                                                       const detail::Timeline* only_user = nullptr) const {
        return submit(Kind::allocate, "alloc", detail::checked_volume("alloc", extent, sizeof(T)),
                      [&](auto& /*stream*/) { return BasicBuffer<Memory, T, N>(pool, extent, rows, only_user); });
    }

    template <int N>
    static void require_size(Name call, std::size_t size, Vec<N> extent) {
        if (detail::checked_volume(call, extent) != static_cast<Index>(size))
            detail::fail(call, {"a container of ", size, " elements does not match the extent ", extent});
    }

    template <class T, Extent E>
    static View<T, detail::rank_of<E>> reshaped(View<T> container, E extent) {
        require_size("copy", static_cast<std::size_t>(container.size()), detail::to_vec(extent));
        return {container.data(), extent};
    }

    template <class T, int N>
    STRATA_OUTLINED void copy_views(View<const T, N> from, View<T, N> to) const {
        if (from.extent() != to.extent())
            detail::fail("copy", {"the source has the extent ", from.extent(), ", but the target ", to.extent()});
        const Index bytes = detail::checked_volume("copy", detail::to_vec(to.extent()), sizeof(T));
        if (detail::overlap(from, to)) detail::fail("copy", {"the source and the target overlap"});
        submit(Kind::copy, "copy", bytes, [&](auto& stream) {
            if (bytes == 0) return;
            if constexpr (N > 1)
                if (from.contiguous() && to.contiguous()) return stream.copy(from.flat(), to.flat());
            stream.copy(from.zero_based(), to.zero_based());
        });
    }

    template <bool PerThread, int N, class Kernel, class... Args>
    void for_grid(const Grid<N>& grid, Name name, const Kernel& kernel, Args&... args) const {
        using Entry = detail::Entry<Acc, N, Kernel, PerThread>;
        if constexpr (detail::is_grid_launch<Acc, Entry, Kernel, Args...>()) {
            const Index threads = detail::checked_thread_count<Entry>(name, grid);
            [[maybe_unused]] const auto cost = detail::declare_cost(kernel, threads, args...);
            detail::SharedLayout layout;
            if constexpr (detail::HasShared<Kernel>) layout.add<typename Kernel::Shared>(name, Vec<1>(1));
            const auto launch = [&](const auto&... bound) {
                if (layout.bytes() > state_->shared_limit)
                    detail::fail(name, {layout.bytes(), " bytes of shared memory are more than the device's ",
                                        state_->shared_limit});
                submit(PerThread ? Kind::threads : Kind::blocks, name, threads, [&](auto& stream) {
                    if (threads > 0) stream.template for_grid<Entry>(name, grid, layout.bytes(), kernel, bound...);
                });
            };
            launch(detail::bind_in_grid(args, name, layout)...);
        }
    }

    detail::Ref<detail::QueueState<Acc>> state_;
};

} // namespace strata
