// Compiled once for each back-end.
#include "info.hpp"

#include <strata/host/variant.hpp>
#include <strata/strata.hpp>

namespace info {

template <class Acc>
std::vector<Device> list_devices() {
    std::vector<Device> devices;
    for (const auto& device : strata::Device<Acc>::all()) {
        devices.push_back({device.properties(), device.free_bytes(), ""});
        if constexpr (Acc::is_gpu) devices.back().bus_id = Acc::bus_id(device.index());
    }
    return devices;
}

} // namespace info

STRATA_VARIANT(info::list_devices<strata::Default>)
