// A host thread that waits for one job at a time.
#pragma once

#include <strata/backend/cpu/affinity.hpp>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace strata::detail {

class HelperThread {
public:
    HelperThread()
        : thread_([this] {
              cpu::unbind_thread();
              for (; given_.acquire(), job_; done_.release()) job_();
          }) {}

    HelperThread(const HelperThread&) = delete;
    HelperThread& operator=(const HelperThread&) = delete;
    ~HelperThread() { start({}); }

    /// The job does not throw.
    void start(std::function<void()> job) {
        job_ = std::move(job);
        given_.release();
    }

    void finish() { done_.acquire(); }

private:
    /// A semaphore that sleeps at once, and so leaves its core to a CPU device.
    class Signal {
    public:
        void release() {
            const std::lock_guard lock(mutex_);
            is_set_ = true;
            changed_.notify_one();
        }

        void acquire() {
            std::unique_lock lock(mutex_);
            changed_.wait(lock, [&] { return std::exchange(is_set_, false); });
        }

    private:
        std::mutex mutex_;
        std::condition_variable changed_;
        bool is_set_ = false;
    };

    std::function<void()> job_;
    Signal given_;
    Signal done_;
    std::jthread thread_;
};

} // namespace strata::detail
