// One argument of a pipeline's request on its way to a device and back.
#pragma once

#include <strata/backend/cpu/serial.hpp>
#include <strata/host/host_array.hpp>
#include <strata/host/queue.hpp>

namespace strata::detail {

/// Anything but a host array is passed as it is.
template <class Acc, class Arg>
struct Transfer {
    const Arg& arg;

    Transfer(const Queue<Acc>& /*queue*/, const Arg& given) : arg(given) {}
    static Index bytes(const Arg& /*arg*/) { return 0; }

    const Arg& on_device() const { return arg; }
    void start_return(const Queue<Acc>& /*queue*/) const {}
    void finish_return() const {}
};

/// The queue is idle before a transfer is made, and again before `finish_return`.
template <class Acc, Access How, class T, int N>
class Transfer<Acc, HostArray<How, T, N>> {
    using Value = std::remove_const_t<T>;

public:
    Transfer(const Queue<Acc>& queue, HostArray<How, T, N> array) : host_(array.view) {
        if constexpr (Acc::is_gpu) {
            if (host_.empty()) return;
            device_ = queue.template scratch<Value>(host_.extent());
            if (!Acc::PinnedMemory::holds(queue.device().index(), host_.data()))
                staging_ = queue.submit(Activity::Kind::allocate, "alloc", bytes(array), [&](auto& stream) {
                    return PinnedBuffer<Acc, Value, N>(queue.device().pinned_pool(), host_.extent(), Rows::dense,
                                                       &stream);
                });
            if (!array.goes_in) return;
            if (!staging_.empty()) Queue<Serial>().copy(host_, staging_);
            queue.copy(pinned(), device_);
        }
    }

    static Index bytes(HostArray<How, T, N> array) { return array.view.size() * Index{sizeof(T)}; }

    View<T, N> on_device() { return device_.empty() ? host_ : device_.view().with_origin(-host_.lower()); }

    void start_return(const Queue<Acc>& queue) {
        check_all_written<How>(queue, device_.view());
        if constexpr (How != Access::reads)
            if (!device_.empty()) queue.copy(device_, pinned());
    }

    void finish_return() const {
        if constexpr (How != Access::reads)
            if (!staging_.empty()) Queue<Serial>().copy(staging_, host_);
    }

private:
    View<T, N> pinned() { return staging_.empty() ? host_ : staging_.view(); }

    View<T, N> host_;
    Buffer<Acc, Value, N> device_;
    PinnedBuffer<Acc, Value, N> staging_;
};

} // namespace strata::detail
