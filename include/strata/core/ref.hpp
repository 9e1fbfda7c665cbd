// Shared ownership. <memory> and the code of std::shared_ptr would take a fifth of a program's compile time.
#pragma once

#include <strata/core/config.hpp>

#include <atomic>
#include <concepts>
#include <utility>

namespace strata::detail {

/// The base of objects that Refs keep alive.
class Counted {
public:
    Counted() = default;
    Counted(const Counted&) = delete;
    Counted& operator=(const Counted&) = delete;
    virtual ~Counted() = default;

    static void retain(Counted* object) noexcept {
        if (object != nullptr) object->references_.fetch_add(1, std::memory_order_relaxed);
    }

    STRATA_COLD static void release(Counted* object) noexcept {
        if (object != nullptr && object->references_.fetch_sub(1, std::memory_order_acq_rel) == 1) object->dispose();
    }

private:
    /// Is called when the last Ref has gone.
    virtual void dispose() noexcept { delete this; }

    std::atomic<int> references_ = 0;
};

template <class T>
class Ref {
public:
    Ref() = default;
    explicit Ref(T* object) noexcept : object_(object) { Counted::retain(object_); }
    Ref(const Ref& other) noexcept : Ref(other.object_) {}
    template <std::derived_from<T> U>
    Ref(const Ref<U>& other) noexcept : Ref(other.get()) {}
    ~Ref() { Counted::release(object_); }

    Ref& operator=(Ref other) noexcept {
        other.object_ = std::exchange(object_, other.object_);
        return *this;
    }

    T* get() const noexcept { return object_; }
    T* operator->() const noexcept { return object_; }
    T& operator*() const noexcept { return *object_; }
    explicit operator bool() const noexcept { return object_ != nullptr; }

private:
    T* object_ = nullptr;
};

} // namespace strata::detail
