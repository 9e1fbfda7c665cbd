// Counters of energy, and those of a CPU.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace strata {

struct EnergyCounter {
    /// Empty if the reading failed.
    std::function<std::optional<std::uint64_t>()> read;
    double joules_per_count;
    /// It starts again from zero after this count. If that is zero, a count that falls means a reset.
    std::uint64_t wraps_after;
};

/// The counters whose sum is a device's energy.
struct EnergySensor {
    std::string name{};
    std::vector<EnergyCounter> counters{};
    /// Why there is no counter, if there is none.
    std::string why_unavailable{};
};

/// All processor packages and their memory. Other zones are parts of those, or contain them.
inline EnergySensor rapl_sensor(const std::filesystem::path& powercap = "/sys/class/powercap") {
    const auto number_in = [](const std::filesystem::path& file) -> std::optional<std::uint64_t> {
        std::uint64_t number = 0;
        if (std::ifstream(file) >> number) return number;
        return std::nullopt;
    };
    EnergySensor sensor{.name = "RAPL"};
    std::error_code absent;
    for (const std::filesystem::path& zone : std::filesystem::directory_iterator(powercap, absent)) {
        std::string name;
        std::ifstream(zone / "name") >> name;
        // AMD's zones have this prefix too. Those of intel-rapl-mmio would count a package twice.
        if (!zone.filename().string().starts_with("intel-rapl:") || (!name.starts_with("package") && name != "dram"))
            continue;
        const std::filesystem::path energy = zone / "energy_uj";
        if (!number_in(energy))
            return {.why_unavailable = energy.string() + " cannot be read, as is usual without root"};
        sensor.counters.push_back(
            {[=] { return number_in(energy); }, 1e-6, number_in(zone / "max_energy_range_uj").value_or(0)});
    }
    if (sensor.counters.empty()) sensor.why_unavailable = "there are no RAPL counters in " + powercap.string();
    return sensor;
}

} // namespace strata
