// The thread behind a CPU queue that does not run on its caller.
#pragma once

#include <strata/backend/cpu/affinity.hpp>
#include <strata/core/clock.hpp>
#include <strata/core/timeline.hpp>

#include <cstddef>
#include <cstdint>
#include <new>

namespace strata::cpu {

/// Runs tasks in the order they were pushed. It is an interface so that only programs with such a queue compile the
/// rest.
class Worker : public detail::Counted {
public:
    /// `make()` returns the task.
    template <class Make>
    STRATA_COLD void push(const Make& make) {
        using Task = decltype(make());
        const detail::Lock lock(mutex_);
        commit(new (reserve(sizeof(Task), alignof(Task))) Task(make()), [](void* erased, TaskUse use) noexcept {
            if (use == TaskUse::run) (*static_cast<Task*>(erased))();
            else static_cast<Task*>(erased)->~Task();
        });
    }

    /// The point after all tasks so far.
    virtual detail::Ref<detail::Marker> mark() = 0;
    /// The same, and it notes when it is passed.
    virtual detail::Ref<detail::Marker> stamp() { return {}; }
    virtual bool idle() = 0;
    virtual void wait() = 0;
    /// Runs what is left and ends the thread.
    virtual void stop() = 0;

protected:
    enum class TaskUse : unsigned char { run, destroy };
    using UseTask = void (*)(void*, TaskUse) noexcept;

    virtual void* reserve(std::size_t bytes, std::size_t alignment) = 0;
    virtual void commit(void* task, UseTask use) = 0;

    detail::Mutex mutex_;
};

/// Tasks live in recycled nodes, so a warm push allocates nothing.
template <class = void>
class ThreadWorker final : public Worker {
public:
    ThreadWorker() : thread_(detail::start_thread(serve, this)) {}

    ~ThreadWorker() override {
        stop();
        while (spare_ != nullptr) ::operator delete(std::exchange(spare_, spare_->next));
    }

    detail::Ref<detail::Marker> mark() override {
        const detail::Lock lock(mutex_);
        return detail::Ref<detail::Marker>(new Point(*this));
    }

    detail::Ref<detail::Marker> stamp() override {
        const detail::Ref stamp(new Stamp);
        push([&] { return [stamp] { stamp->time = detail::nanoseconds(); }; });
        return stamp;
    }

    bool idle() override {
        const detail::Lock lock(mutex_);
        return finished_ == pushed_;
    }

    void wait() override {
        const detail::Lock lock(mutex_);
        wait_for(pushed_);
    }

    void stop() override {
        {
            const detail::Lock lock(mutex_);
            if (std::exchange(stopping_, true)) return;
        }
        work_.notify_all();
        pthread_join(thread_, nullptr);
    }

private:
    /// The task's bytes follow the node.
    struct Node {
        Node* next;
        std::size_t capacity;
        void* task;
        UseTask use;
    };

    class Point final : public detail::Marker {
    public:
        explicit Point(ThreadWorker& worker) : worker_(&worker), count_(worker.pushed_) {}

        bool passed() noexcept override {
            const detail::Lock lock(worker_->mutex_);
            return worker_->finished_ >= count_;
        }

        void wait() noexcept override {
            const detail::Lock lock(worker_->mutex_);
            worker_->wait_for(count_);
        }

    private:
        detail::Ref<ThreadWorker> worker_;
        Index count_;
    };

    struct Stamp final : detail::Marker {
        bool passed() noexcept override { return time != 0; }
        void wait() noexcept override {
            while (!passed()) sched_yield();
        }
        Index nanoseconds_since(const Marker& start) const noexcept override {
            return time - static_cast<const Stamp&>(start).time;
        }

        std::atomic<Index> time = 0;
    };

    void wait_for(Index count) {
        while (finished_ < count) progress_.wait(mutex_);
    }

    /// Blocks the submitting thread until half of the backlog is done. If no task finishes during the timeout, a host
    /// task may be waiting for this thread, and the limit doubles until the queue is empty.
    void wait_for_backlog() {
        while (pushed_ - finished_ > max_backlog_ / 2) {
            timespec deadline{};
            clock_gettime(CLOCK_REALTIME, &deadline);
            deadline.tv_sec += detail::host_task_timeout_seconds;
            const Index finished_before = finished_;
            if (drained_.wait_until(mutex_, deadline) || finished_ != finished_before) continue;
            max_backlog_ *= 2;
            return;
        }
    }

    /// Makes the first spare node one that is large enough.
    void* reserve(std::size_t bytes, std::size_t alignment) override {
        if (pushed_ - finished_ >= max_backlog_) wait_for_backlog();
        constexpr std::size_t usual_bytes = 512;
        const std::size_t capacity = bytes + alignment < usual_bytes ? usual_bytes : bytes + alignment;
        if (spare_ == nullptr || spare_->capacity < capacity) {
            Node* const rest = spare_ == nullptr ? nullptr : spare_->next;
            void* const memory = ::operator new(sizeof(Node) + capacity);
            ::operator delete(std::exchange(spare_, new (memory) Node{rest, capacity, nullptr, nullptr}));
        }
        auto* const storage = reinterpret_cast<std::byte*>(spare_ + 1);
        return storage + (0 - reinterpret_cast<std::uintptr_t>(storage)) % alignment;
    }

    void commit(void* task, UseTask use) override {
        Node* const node = std::exchange(spare_, spare_->next);
        *node = {nullptr, node->capacity, task, use};
        *(head_ == nullptr ? &head_ : &tail_->next) = node;
        tail_ = node;
        ++pushed_;
        work_.notify_all();
    }

    static void* serve(void* self) {
        unbind_thread();
        static_cast<ThreadWorker*>(self)->run_tasks();
        return nullptr;
    }

    void run_tasks() {
        const detail::Lock lock(mutex_);
        for (;;) {
            while (head_ == nullptr && !stopping_) work_.wait(mutex_);
            if (head_ == nullptr) return;
            Node* const node = std::exchange(head_, head_->next);
            mutex_.unlock();
            node->use(node->task, TaskUse::run);
            node->use(node->task, TaskUse::destroy);
            mutex_.lock();
            node->next = std::exchange(spare_, node);
            ++finished_;
            progress_.notify_all();
            if (pushed_ - finished_ == max_backlog_ / 2) drained_.notify_all();
            if (pushed_ == finished_) max_backlog_ = default_max_backlog;
        }
    }

    detail::Condition work_;
    detail::Condition progress_;
    detail::Condition drained_;
    static constexpr Index default_max_backlog = 16384;
    Index max_backlog_ = default_max_backlog;
    Node* head_ = nullptr;
    Node* tail_ = nullptr;
    Node* spare_ = nullptr;
    Index pushed_ = 0;
    Index finished_ = 0;
    bool stopping_ = false;
    pthread_t thread_;
};

} // namespace strata::cpu
