// What strata-info asks of each back-end.
#pragma once

#include <strata/core/backend.hpp>

#include <string>
#include <vector>

namespace info {

struct Device {
    strata::DeviceProperties properties;
    strata::Index free_bytes;
    /// Empty for a CPU.
    std::string bus_id;
};

using ListDevices = std::vector<Device>();

} // namespace info
