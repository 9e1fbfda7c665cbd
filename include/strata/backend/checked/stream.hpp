// The ordered work of one Checked queue.
#pragma once

#include <strata/backend/checked/launch.hpp>
#include <strata/core/backend.hpp>
#include <strata/core/view.hpp>

#include <vector>

namespace strata::checked {

class Program;

class Stream final : public detail::Timeline {
public:
    using Program = checked::Program;
    using Tape = std::vector<detail::Ref<Task>>;

    explicit Stream(int /*device*/, Run /*run*/ = {}) : channel_(open_channel()) {}

    /// Puts its tasks on the tape instead of running them.
    Stream(const Stream& queue, Tape& tape) : channel_(queue.channel_), tape_(&tape) {}

    static bool asynchronous() { return true; }

    template <int N, class Kernel, class... Args>
    void for_elements(Name name, Vec<N> extent, const Kernel& kernel, const Args&... args) {
        submit(name, [=](detail::Work) { launch_elements(extent, kernel, args...); });
    }

    template <class Count, int N, class Kernel, class... Args>
    void for_elements(Name name, DeviceExtent<Count, N> source, const Kernel& kernel, const Args&... args) {
        submit(name, [=](detail::Work work) {
            const Vec<N> extent = source.read();
            const Index size = detail::volume_if_valid(extent);
            if (size > 0) launch_elements(extent, kernel, args...);
            if (size < 0) work.failures->record(std::make_exception_ptr(detail::bad_extent(name, extent)));
        });
    }

    template <class Entry, int N, class... Args>
    void for_grid(Name name, const Grid<N>& grid, Index shared_bytes, const Args&... args) {
        const int width = settings().warp_width;
        detail::require_warp_width(name, Entry::stated_warp_width, width);
        submit(name, [=](detail::Work) { launch_grid<Entry>(grid, shared_bytes, width, args...); });
    }

    template <int N, class R, class Kernel, class... Args>
    typename R::Value reduce(Name name, Vec<N> extent, const R& reduction, const Kernel& kernel, const Args&... args) {
        typename R::Value result = reduction.identity;
        submit(name, [&](detail::Work) { result = checked::reduce(extent, reduction, kernel, args...); });
        wait();
        return result;
    }

    template <class To, class Scratch, int N, class R, class Kernel, class... Args>
    void reduce_into(Name name, To* result, const Scratch& /*scratch*/, Vec<N> extent, const R& reduction,
                     const Kernel& kernel, const Args&... args) {
        submit(name, [=](detail::Work) {
            const auto total = static_cast<To>(checked::reduce(extent, reduction, kernel, args...));
            fill_bytes(result, 1, &total, sizeof total);
        });
    }

    /// The views are zero-based, of equal extent, not empty and apart.
    template <class T, int N>
    void copy(View<const T, N> from, View<T, N> to) {
        const Residence target = residence(to.data());
        const bool waits = residence(from.data()) == Residence::elsewhere || target == Residence::elsewhere;
        if (waits) detail::require_not_recording("copy");
        submit("copy", [=](detail::Work) {
            bool written = false;
            cpu::for_rows(detail::to_vec(to.extent()), [&](Vec<N> start) {
                const auto at = detail::to_coord(start);
                written |= copy_bytes(&to[at], &from[at], to.extent(N - 1) * Index{sizeof(T)});
            });
            if (!written && target != Residence::device) report_unwritten_copy(from.data());
        });
        if (waits) wait();
    }

    /// The view is zero-based and not empty.
    template <class T, int N>
    void fill(View<T, N> to, const T& value) {
        submit("fill", [=](detail::Work) {
            cpu::for_rows(detail::to_vec(to.extent()), [&](Vec<N> start) {
                fill_bytes(&to[detail::to_coord(start)], to.extent(N - 1), &value, sizeof value);
            });
        });
    }

    static void prefetch(const void* /*block*/, Index /*bytes*/) {}

    template <class F>
    void native_call(Name name, const F& function) {
        push(name, Task::Kind::foreign, [function](detail::Work work) { detail::run_catching(work, function); });
    }

    /// The task starts without a wait, since the host may be watching for its effects.
    template <class F>
    void host_task(F function) {
        detail::HostTask<F> task(std::move(function), channel_->failures());
        push("host task", Task::Kind::on_host, [own = std::move(task)](detail::Work) mutable { own(); });
        channel_->release();
    }

    detail::Ref<Point> record() { return channel_->record(); }
    void wait_for(const detail::Ref<detail::Marker>& marker) { channel_->wait_for(marker); }
    void wait(Waiting /*how*/ = {}) { channel_->wait(); }
    bool idle() { return channel_->idle(); }
    void close() { channel_->close(); }
    detail::Ref<detail::Marker> pending() noexcept override { return channel_->pending(); }
    void report_failure() override { channel_->report_failure(); }

    /// Calls `task(work, args...)` in queue order, as a CPU's stream does.
    template <class F, class... Args>
    void submit(Name name, const F& task, const Args&... args) {
        push(name, Task::Kind::on_device, [=](detail::Work work) { task(work, args...); });
    }

    void push(const detail::Ref<Task>& task) {
        if (tape_ != nullptr) tape_->push_back(task);
        else channel_->push(task);
    }

private:
    template <class F>
    class TaskOf final : public Task {
    public:
        TaskOf(Name its_name, Kind its_kind, F function) : Task(its_name, its_kind), function_(std::move(function)) {}
        void run(const detail::Work& work) noexcept override { function_(work); }

    private:
        F function_;
    };

    template <class F>
    void push(Name name, Task::Kind kind, F function) {
        push(detail::Ref<Task>(new TaskOf<F>(name, kind, std::move(function))));
    }

    detail::Ref<Channel> channel_;
    Tape* tape_ = nullptr;
};

/// A graph.
class Program {
public:
    template <class MakeCalls>
    void record(const Stream& queue, const MakeCalls& make_calls) {
        tape_.clear();
        Stream recording(queue, tape_);
        make_calls(recording);
    }

    void launch(Stream& queue) const {
        for (const detail::Ref<Task>& task : tape_) queue.push(task);
    }

private:
    Stream::Tape tape_;
};

} // namespace strata::checked
