// The ordered work of one CPU queue.
#pragma once

#include <strata/backend/cpu/launch.hpp>
#include <strata/backend/cpu/reduce.hpp>
#include <strata/backend/cpu/store.hpp>
#include <strata/backend/cpu/worker.hpp>
#include <strata/core/backend.hpp>
#include <strata/core/view.hpp>

#include <cstring>

namespace strata::cpu {

/// A point in a CPU queue and the time at which the queue reached it.
class Recording final : public detail::Marker {
public:
    bool passed() noexcept override { return !point || point->passed(); }
    void wait() noexcept override {
        if (point) point->wait();
    }

    /// Both points have passed.
    double seconds_since(const Recording& start) const { return static_cast<double>(time - start.time) * 1e-9; }

    /// Null for a queue that runs on its caller.
    detail::Ref<detail::Marker> point;
    Index time = 0;
};

template <class S>
class Program;

template <class S>
class Stream final : public detail::Timeline {
public:
    using Program = cpu::Program<S>;

    explicit Stream(int device) {
        // Such a back-end binds its threads, which it must not do to the caller.
        if constexpr (requires { S::team_of(device); }) {
            team_ = &S::team_of(device);
            worker_ = detail::Ref<Worker>(new ThreadWorker<std::void_t<S>>);
            submit("Queue", [device](detail::Work) { S::team_of(device).enter(); });
        }
    }

    Stream(int device, Run run) : Stream(device) {
        if (run == Run::on_own_thread && !worker_) worker_ = detail::Ref<Worker>(new ThreadWorker<std::void_t<S>>);
    }

    /// Hands its tasks to `recorder`. They report their failures to `queue`.
    Stream(Stream& queue, const detail::Ref<Worker>& recorder, Team* team)
        : failures_of_work_(&queue.failures_), team_(team), worker_(recorder) {}

    /// Whether work can still be running when the call that submitted it has returned.
    bool asynchronous() const { return static_cast<bool>(worker_); }

    template <int N, class Kernel, class... Args>
    void for_elements(Name name, Vec<N> extent, const Kernel& kernel, const Args&... args) {
        warn_if_slow<Kernel>(name);
        submit(name, prepare_elements<S>(extent, kernel, args...));
    }

    template <class Count, int N, class Kernel, class... Args>
    void for_elements(Name name, DeviceExtent<Count, N> source, const Kernel& kernel, const Args&... args) {
        warn_if_slow<Kernel>(name);
        const auto read_and_launch = [source](detail::Work work, const auto&... all) {
            const Vec<N> extent = source.read();
            const Index size = detail::volume_if_valid(extent);
            if (size > 0) prepare_elements<S>(extent, all...)(work);
            if (size < 0) work.failures->record(std::make_exception_ptr(detail::bad_extent(work.name, extent)));
        };
        submit(name, read_and_launch, kernel, args...);
    }

    template <class Entry, int N, class Kernel, class... Args>
    void for_grid(Name name, const Grid<N>& grid, Index shared_bytes, const Kernel& kernel, const Args&... args) {
        warn_if_slow<Kernel>(name);
        const auto launch = [](detail::Work work, const auto&... all) {
            if constexpr (Entry::per_thread) launch_threads<S, Entry>(work, all...);
            else launch_blocks<S, Entry>(work, all...);
        };
        submit(name, launch, grid, shared_bytes, kernel, args...);
    }

    /// Waits for the result.
    template <int N, class R, class Kernel, class... Args>
    typename R::Value reduce(Name name, Vec<N> extent, const R& reduction, const Kernel& kernel, const Args&... args) {
        warn_if_slow<Kernel>(name);
        typename R::Value result = reduction.identity;
        submit(name, [&](detail::Work work) { result = cpu::reduce<S>(work, extent, reduction, kernel, args...); });
        if (worker_) wait();
        return result;
    }

    /// Does not wait. `scratch(count)` would make a buffer of R's values.
    template <class To, class Scratch, int N, class R, class Kernel, class... Args>
    void reduce_into(Name name, To* result, const Scratch& /*scratch*/, Vec<N> extent, const R& reduction,
                     const Kernel& kernel, const Args&... args) {
        warn_if_slow<Kernel>(name);
        submit(
            name,
            [result](detail::Work work, const auto&... all) {
                *result = static_cast<To>(cpu::reduce<S>(work, all...));
            },
            extent, reduction, kernel, args...);
    }

    /// The views are zero-based, of equal extent, not empty and apart.
    template <class T, int N>
    void copy(View<const T, N> from, View<T, N> to) {
        write("copy", to, [from, to](Vec<N> start, Index length) {
            const auto at = detail::to_coord(start);
            std::memcpy(static_cast<void*>(&to[at]), &from[at], static_cast<std::size_t>(length) * sizeof(T));
        });
    }

    /// The view is zero-based and not empty.
    template <class T, int N>
    void fill(View<T, N> to, const T& value) {
        const bool streaming =
            to.extent(N - 1) * Index{sizeof(T)} >= 8 * line_bytes && is_worth_streaming<S, T>(to.size());
        write("fill", to, [to, value, streaming](Vec<N> start, Index length) {
            write_row(&to[detail::to_coord(start)], length, streaming,
                      [own = value](T* room, Index /*first*/, Index count) {
                          for (Index k = 0; k < count; ++k) room[k] = own;
                      });
        });
    }

    template <class F>
    void native_call(Name name, const F& function) {
        submit(name, [function](detail::Work work) { detail::run_catching(work, function); });
    }

    template <class F>
    void host_task(F function) {
        detail::HostTask<F> task(std::move(function), failures_);
        if (worker_) return worker_->push([&] { return std::move(task); });
        const detail::Lock lock(order_);
        task();
    }

    detail::Ref<Recording> record() {
        const detail::Ref recording(new Recording);
        submit("record", [recording](detail::Work) { recording->time = nanoseconds(); });
        if (worker_) recording->point = worker_->mark();
        return recording;
    }

    /// Holds back later work until `marker`, which may be of any back-end, has passed.
    void wait_for(const detail::Ref<detail::Marker>& marker) {
        submit("wait_for", [marker](detail::Work) { marker->wait(); });
    }

    void wait(Waiting /*how*/ = {}) {
        if (worker_) return worker_->wait();
        const detail::Lock lock(order_);
    }

    bool idle() {
        if (worker_) return worker_->idle();
        const bool free = order_.try_lock();
        if (free) order_.unlock();
        return free;
    }

    /// Finishes all work. Nothing is submitted afterwards.
    void close() {
        if (worker_) worker_->stop();
    }

    STRATA_COLD detail::Ref<detail::Marker> pending() noexcept override {
        return worker_ && !worker_->idle() ? worker_->mark() : detail::Ref<detail::Marker>();
    }

    detail::Ref<detail::Marker> stamp() noexcept override {
        return worker_ ? worker_->stamp() : detail::Ref<detail::Marker>();
    }

    void report_failure() override { failures_.report(); }

    /// Calls `task(work, args...)` in queue order. The arguments are copied only if another thread makes the call.
    template <class Task, class... Args>
    void submit(Name name, const Task& task, const Args&... args) {
        const detail::Work work{name, failures_of_work_, team_};
        if (worker_) [[unlikely]] {
            if constexpr (requires { S::get_thread_count(); }) {
                // A queue's own thread takes the size of its team from the submitting thread.
                const int thread_count = team_ == nullptr ? S::get_thread_count() : 0;
                return worker_->push([&] {
                    return [=] {
                        if (thread_count > 0) S::configure_queue_thread(thread_count);
                        task(work, args...);
                    };
                });
            } else {
                return worker_->push([&] { return [=] { task(work, args...); }; });
            }
        }
        const detail::Lock lock(order_);
        task(work, args...);
    }

private:
    /// `put(start, length)` writes that part of a row of `to`.
    template <class T, int N, class Put>
    void write(Name name, View<T, N> to, const Put& put) {
        submit(name, [extent = detail::to_vec(to.extent()), put](detail::Work work) {
            static CostHistory history;
            const Chunks<N> chunks(extent, true);
            const auto range = [=](Index first, Index last) {
                chunks.for_tasks(first, last, [&](Vec<N> start, Index end) { put(start, end - start[N - 1]); });
            };
            dispatch<S>(work, chunks.tasks(), history, extent.product(), true, TaskRange(range));
        });
    }

    detail::FailureSlot failures_;
    detail::FailureSlot* failures_of_work_ = &failures_;
    Team* team_ = nullptr;
    /// Keeps the work of several host threads in sequence when it runs on them.
    detail::Mutex order_;
    detail::Ref<Worker> worker_;
};

} // namespace strata::cpu
