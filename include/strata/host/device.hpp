// The devices of a back-end.
#pragma once

#include <strata/core/backend.hpp>
#include <strata/host/pool.hpp>

#include <string>
#include <vector>

namespace strata {

template <Backend Acc>
class Device {
public:
    /// Zero if there is no such hardware or no driver for it.
    static int count() { return Acc::count_devices().count; }

    /// Why count() is zero; empty if it is not.
    static std::string why_unavailable() { return Acc::count_devices().reason; }

    static std::vector<Device> all() {
        std::vector<Device> devices;
        for (int index = 0, end = count(); index < end; ++index) devices.emplace_back(index);
        return devices;
    }

    /// Throws if the device does not exist.
    STRATA_COLD explicit Device(int index = 0) : index_(index) {
        detail::require_outside_work("Device");
        const DeviceCount found = Acc::count_devices();
        if (found.count == 0) detail::fail("Device", {"the ", Acc::name, " back-end has no device: ", found.reason});
        if (index < 0 || index >= found.count)
            detail::fail("Device", {"there is no device ", index, ": the ", Acc::name, " back-end has ", found.count});
    }

    int index() const { return index_; }
    DeviceProperties properties() const { return Acc::properties(index_); }

    /// What the system can still give; the pool may hold more.
    Index free_bytes() const { return Acc::Memory::free_bytes(index_); }

    Pool& pool() const { return Pool::of<typename Acc::Memory>(index_); }
    Pool& pinned_pool() const { return Pool::of<typename Acc::PinnedMemory>(index_); }
    Pool& managed_pool() const { return Pool::of<typename Acc::ManagedMemory>(index_); }

    friend bool operator==(Device, Device) = default;

private:
    int index_;
};

} // namespace strata
