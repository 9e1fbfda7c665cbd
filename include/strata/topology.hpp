// Where cores, memory and GPUs lie, and CPU devices that keep to a part of the machine. It needs hwloc.
#pragma once

#include <strata/backend/cpu/numa.hpp>
#include <strata/strata.hpp>

namespace strata {

using cpu::NumaNode;

// A core here is a hardware thread, numbered as `taskset` does. Only those that the process may use are listed.

inline std::vector<NumaNode> numa_nodes() { return cpu::Topology::machine().nodes(); }

/// The cores of a Numa device, those nearest a GPU, and otherwise all.
template <class Acc>
std::vector<int> cores_of(Device<Acc> device) {
    if constexpr (std::is_same_v<Acc, Numa>) return Numa::team_of(device.index()).cores;
    else if constexpr (NativeGpu<Acc>) return cpu::Topology::machine().cores_near(Acc::bus_id(device.index()).c_str());
    else return cpu::Topology::machine().cores();
}

/// The CPU device with exactly these cores. A new one joins Device<Numa>::all().
inline Device<Numa> device_on(const std::vector<int>& cores) {
    if (cores.empty()) detail::fail("device_on", {"a device needs at least one core"});
    const std::vector<int> allowed = cpu::Topology::machine().cores();
    for (const int core : cores)
        if (!std::ranges::binary_search(allowed, core))
            detail::fail("device_on",
                         {"core ", core, " is not among the ", allowed.size(), " that this process may use"});
    return Device<Numa>(cpu::BoundTeams::all().index_of(cores));
}

} // namespace strata
