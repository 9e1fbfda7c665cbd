// The limits of a device and its network, and the file that holds them.
#pragma once

#include <strata/core/error.hpp>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace strata {

/// In bytes, operations and seconds. A rate of zero is unknown, and a model that needs it throws.
struct Machine {
    double memory_bandwidth = 0;
    /// A launch that moves no more than `cache_bytes` gets this bandwidth instead.
    double cache_bandwidth = 0;
    double cache_bytes = 0;
    double flop_rate = 0;
    double double_flop_rate = 0;
    double launch_seconds = 0;
    /// Between the host and the device.
    double bus_bandwidth = 0;
    double message_seconds = 0;
    double network_bandwidth = 0;

    /// Throws with the line of any mistake.
    static Machine read(const std::filesystem::path& path);
    /// What `read` takes.
    std::string text() const;
};

namespace detail {

inline constexpr std::pair<std::string_view, double Machine::*> machine_keys[] = {
    {"memory_bandwidth", &Machine::memory_bandwidth},
    {"cache_bandwidth", &Machine::cache_bandwidth},
    {"cache_bytes", &Machine::cache_bytes},
    {"flop_rate", &Machine::flop_rate},
    {"double_flop_rate", &Machine::double_flop_rate},
    {"launch_seconds", &Machine::launch_seconds},
    {"bus_bandwidth", &Machine::bus_bandwidth},
    {"message_seconds", &Machine::message_seconds},
    {"network_bandwidth", &Machine::network_bandwidth}};

} // namespace detail

inline Machine Machine::read(const std::filesystem::path& path) {
    std::ifstream file(path);
    if (!file || std::filesystem::is_directory(path)) detail::fail("Machine", {"cannot read ", path.c_str()});
    Machine machine;
    int number = 0;
    for (std::string line; std::getline(file, line);) {
        if (++number == 1 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
        if (line.find('\r') < line.find_last_not_of(" \t\r") + 1)
            detail::fail("Machine",
                         {path.c_str(), ":", number, ": a line ends in a bare CR; save the file with LF or CR LF"});
        line = line.substr(0, line.find('#'));
        if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
        const std::size_t sign = std::min(line.find('='), line.size());
        std::string key;
        std::istringstream(line.substr(0, sign)) >> key;
        std::istringstream rest(line.substr(std::min(sign + 1, line.size())));
        rest.imbue(std::locale::classic());
        const auto refuse = [&](const char* reason) {
            detail::fail("Machine", {path.c_str(), ":", number, ": '", key.c_str(), "' ", reason});
        };
        const auto* const known =
            std::ranges::find(detail::machine_keys, key, [](const auto& entry) { return entry.first; });
        if (known == std::end(detail::machine_keys) && key != "version") refuse("is no key of a machine");
        double value = 0;
        if (!(rest >> value) || !(rest >> std::ws).eof() || value < 0)
            refuse("needs '=' and one number that is not negative");
        if (key != "version") machine.*known->second = value;
        else if (value != 1) refuse("must be 1 for this release");
    }
    return machine;
}

inline std::string Machine::text() const {
    std::ostringstream text;
    text.imbue(std::locale::classic());
    text << "version = 1\n";
    for (const auto& [key, member] : detail::machine_keys)
        if (this->*member > 0) text << key << " = " << this->*member << '\n';
    return text.str();
}

} // namespace strata
