// Locks and threads, straight from POSIX: <condition_variable> and <thread> would take a third of a program's compile
// time.
#pragma once

#include <strata/core/error.hpp>

#include <pthread.h>

namespace strata::detail {

/// Needs no construction at run time and no destruction, so it works before main and after it.
class Mutex {
public:
    Mutex() = default;
    Mutex(const Mutex&) = delete;
    Mutex& operator=(const Mutex&) = delete;
    ~Mutex() = default;

    void lock() noexcept { pthread_mutex_lock(&native_); }
    bool try_lock() noexcept { return pthread_mutex_trylock(&native_) == 0; }
    void unlock() noexcept { pthread_mutex_unlock(&native_); }

private:
    friend class Condition;
    pthread_mutex_t native_ = PTHREAD_MUTEX_INITIALIZER;
};

class Lock {
public:
    explicit Lock(Mutex& mutex) noexcept : mutex_(mutex) { mutex.lock(); }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() { mutex_.unlock(); }

private:
    Mutex& mutex_;
};

class Condition {
public:
    /// The caller holds the mutex.
    void wait(Mutex& mutex) noexcept { pthread_cond_wait(&native_, &mutex.native_); }
    /// The same, but returns false once `deadline`, in CLOCK_REALTIME, has passed.
    bool wait_until(Mutex& mutex, const timespec& deadline) noexcept {
        return pthread_cond_timedwait(&native_, &mutex.native_, &deadline) == 0;
    }
    void notify_all() noexcept { pthread_cond_broadcast(&native_); }

private:
    pthread_cond_t native_ = PTHREAD_COND_INITIALIZER;
};

STRATA_COLD inline pthread_t start_thread(void* (*main)(void*), void* argument) {
    pthread_t thread{};
    if (const int status = pthread_create(&thread, nullptr, main, argument); status != 0)
        fail("Queue", {"pthread_create failed with error ", status});
    return thread;
}

} // namespace strata::detail
