// Two ways to hand the user's own memory to kernels. Neither copies anything on a CPU.
#pragma once

#include <strata/host/host_array.hpp>
#include <strata/host/queue.hpp>

#include <exception>

namespace strata {

/// A host array where it suits the device best: in place on a CPU, and as a copy on a GPU. It arrives in a kernel as a
/// view. Its end waits for the queue, leaves the results in the host array, and throws as `wait` does.
template <Backend Acc, Access How, class T, int N>
class Mirror {
public:
    using Memory = typename Acc::Memory;

    Mirror(const Queue<Acc>& queue, HostArray<How, T, N> host) : queue_(queue), host_(host.view), view_(host.view) {
        detail::require_not_recording("Mirror");
        if constexpr (Acc::is_gpu) {
            copy_ = queue.template alloc<std::remove_const_t<T>>(host_.extent());
            if (host.goes_in) queue.copy(host_, copy_);
            view_ = copy_.view().with_origin(-host_.lower());
        }
    }
    Mirror(const Mirror&) = delete;
    Mirror& operator=(const Mirror&) = delete;

    ~Mirror() noexcept(false) {
        try {
            detail::check_all_written<How>(queue_, copy_.view());
            if constexpr (Acc::is_gpu && How != Access::reads) queue_.copy(copy_, host_);
            queue_.wait();
        } catch (...) {
            if (std::uncaught_exceptions() == exceptions_) throw;
            detail::print_unreported("a mirror", std::current_exception());
        }
    }

    View<T, N> view() const { return view_; }

private:
    Queue<Acc> queue_;
    View<T, N> host_;
    View<T, N> view_;
    Buffer<Acc, std::remove_const_t<T>, N> copy_;
    int exceptions_ = std::uncaught_exceptions();
};

/// Pins a host array where it is, so that a GPU's kernels can reach it and copies of it need no staging. It arrives in
/// a kernel as a view. Its end waits for all queued work that could use it, so it must not die in a host task.
template <Backend Acc, class T, int N>
class Mapping {
public:
    using Memory = typename Acc::PinnedMemory;

    template <class A>
    Mapping(Device<Acc> device, A&& array)
        : device_(device.index()), host_(detail::lasting_host_view(std::forward<A>(array))), view_(host_) {
        if constexpr (Acc::is_gpu) {
            if (host_.empty()) return;
            auto* const data =
                static_cast<T*>(Memory::map(device_, host_.data(), get_byte_count(), std::is_const_v<T>));
            view_ = host_.rebased(data + (host_.zero() - host_.data()));
        }
    }
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    ~Mapping() {
        detail::Fences fences;
        detail::TimelineEntry::fence(detail::MemoryId::of<Memory>(device_), nullptr, fences);
        fences.wait();
        if constexpr (Acc::is_gpu)
            if (!host_.empty()) Memory::unmap(device_, host_.data(), get_byte_count());
    }

    View<T, N> view() const { return view_; }

private:
    Index get_byte_count() const { return host_.footprint() * Index{sizeof(T)}; }

    int device_;
    View<T, N> host_;
    View<T, N> view_;
};

template <class Acc, class A>
Mapping(Device<Acc>, A&&) -> Mapping<Acc, typename detail::ViewOf<A>::element_type, detail::ViewOf<A>::rank>;

namespace detail {

template <class Acc, Access How, class T, int N>
inline constexpr bool owns_memory<Mirror<Acc, How, T, N>> = true;
template <class Acc, class T, int N>
inline constexpr bool owns_memory<Mapping<Acc, T, N>> = true;

} // namespace detail
} // namespace strata
