// Host threads, each with a queue, that share out a pipeline's requests.
#pragma once

#include <strata/backend/cpu/affinity.hpp>
#include <strata/host/queue.hpp>

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace strata::detail {

template <class Acc>
class RequestThreads {
public:
    struct Request {
        /// Of device memory.
        Index bytes;
        std::function<void(const Queue<Acc>&)> run;
        /// Gets what `run` threw, or null.
        std::function<void(std::exception_ptr)> report;
    };

    RequestThreads(Device<Acc> device, int count, Index most_bytes) : most_bytes_(most_bytes) {
        for (int k = 0; k < count; ++k)
            threads_.emplace_back(
                [this, queue = Queue<Acc>(device)](const std::stop_token& stop) { serve(queue, stop); });
    }
    RequestThreads(const RequestThreads&) = delete;
    RequestThreads& operator=(const RequestThreads&) = delete;

    ~RequestThreads() { drain(); }

    void push(Request request) {
        const std::lock_guard lock(mutex_);
        waiting_.push_back(std::move(request));
        ++unfinished_;
        changed_.notify_one();
    }

    /// Waits for all requests, and returns the first exception from a `report`.
    std::exception_ptr drain() {
        std::unique_lock lock(mutex_);
        finished_.wait(lock, [&] { return unfinished_ == 0; });
        return std::exchange(report_failure_, nullptr);
    }

    bool is_own_thread() const {
        for (const std::jthread& thread : threads_)
            if (thread.get_id() == std::this_thread::get_id()) return true;
        return false;
    }

private:
    /// A request larger than the limit runs alone.
    bool can_start() const {
        return !waiting_.empty() && (bytes_ == 0 || waiting_.front().bytes <= most_bytes_ - bytes_);
    }

    void serve(const Queue<Acc>& queue, const std::stop_token& stop) {
        cpu::unbind_thread();
        std::unique_lock lock(mutex_);
        while (changed_.wait(lock, stop, [&] { return can_start(); })) {
            Request request = std::move(waiting_.front());
            waiting_.pop_front();
            const Index bytes = request.bytes;
            bytes_ += bytes;
            if (can_start()) changed_.notify_one();
            lock.unlock();
            std::exception_ptr failure = carry_out(queue, std::move(request));
            lock.lock();
            if (!report_failure_) report_failure_ = std::move(failure);
            bytes_ -= bytes;
            if (--unfinished_ == 0) finished_.notify_all();
        }
    }

    template <class Action>
    static std::exception_ptr thrown_by(const Action& action) {
        try {
            action();
        } catch (...) {
            return std::current_exception();
        }
        return nullptr;
    }

    static std::exception_ptr carry_out(const Queue<Acc>& queue, Request request) {
        std::exception_ptr failure = thrown_by([&] { request.run(queue); });
        // What a failed request has queued must not reach into the next.
        if (failure) thrown_by([&] { queue.wait(Waiting::asleep); });
        return thrown_by([&] { request.report(std::move(failure)); });
    }

    const Index most_bytes_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::condition_variable finished_;
    std::deque<Request> waiting_;
    Index unfinished_ = 0;
    Index bytes_ = 0;
    std::exception_ptr report_failure_;
    std::vector<std::jthread> threads_;
};

} // namespace strata::detail
