// What the program and its variants for each back-end exchange.
#pragma once

#include <strata/core/backend.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace bench {

using strata::Index;

enum class Role : unsigned char {
    /// The one form of a workload that counts, on every back-end.
    headline,
    other_form,
    twin,
    /// From a program given with --beside.
    peer,
    tuned_peer
};

struct Row {
    std::string workload;
    std::string suite;
    Index size = 0;
    Role role = Role::headline;
    /// The kernel form or the call that it uses; for a peer, the program's name.
    std::string form;
    double microseconds = 0;
    /// The least traffic and the usual count of operations of one call; zero where they mean nothing.
    double bytes = 0;
    double flops = 0;
    bool right = true;
    /// Of one call; empty if it was not measured.
    std::optional<double> joules{};
};

/// What `size` counts differs between workloads: elements, or those along a side.
struct Sizes {
    Index on_cpu;
    Index on_gpu;
    /// Where a sweep starts, and its factor. A workload whose name states its size has no sweep.
    Index least;
    Index step = 4;
    bool sweeps = true;
};

enum class Effort : unsigned char {
    /// Every form runs a few times, for its check.
    check,
    /// The headline and the twin, briefly.
    quick,
    full,
    /// The same, and the headline then runs for long enough to measure its energy.
    with_energy
};

struct Listing {
    std::string name;
    std::string suite;
    /// The argument with which a program given with --beside runs it.
    std::string group;
    /// Zero if the workload is not for this kind of device.
    Index size;
    Sizes sizes;
    std::function<std::vector<Row>(Index size, Effort effort)> run;
};

struct Backend {
    strata::DeviceProperties device;
    std::string compiler;
    std::string flags;
    /// Under a launcher, all ranks run each workload together.
    int rank;
    int ranks;
    /// Empty if there is a sensor.
    std::string why_no_energy;
    std::vector<Listing> workloads;
};

using OpenBackend = Backend();

} // namespace bench
