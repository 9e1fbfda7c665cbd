// strata-info: the back-ends, their devices and limits, and the machine's topology.
#include "build.hpp"
#include "info.hpp"

#include <strata/backend/cpu/topology.hpp>
#include <strata/host/variant.hpp>

#include <CLI/CLI.hpp>

#include <cstdio>

namespace {

double gibibytes(strata::Index bytes) { return static_cast<double>(bytes) * 0x1p-30; }

/// As `taskset -c` takes them.
std::string listed(const std::vector<int>& cores) {
    const strata::cpu::Bitmap set;
    for (const int core : cores) hwloc_bitmap_set(set.get(), static_cast<unsigned>(core));
    std::string text(static_cast<std::size_t>(hwloc_bitmap_list_snprintf(nullptr, 0, set.get())), ' ');
    hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, set.get());
    return text.empty() ? "none" : text;
}

void print_backend(const std::string& backend, const strata::cpu::Topology& machine) {
    std::printf("%s\n", backend.c_str());
    try {
        int index = 0;
        for (const auto& [properties, free_bytes, bus_id] : strata::load_variant<info::ListDevices>(backend)()) {
            std::printf("  device %d: %s\n", index++, properties.name.c_str());
            std::printf("    %ld %s, %.1f of %.1f GiB free\n", properties.processors,
                        bus_id.empty() ? "workers" : "multiprocessors", gibibytes(free_bytes),
                        gibibytes(properties.memory_bytes));
            std::printf("    blocks of up to %ld threads and %ld bytes of shared memory, warps of %ld\n",
                        properties.max_threads_per_block, properties.max_shared_bytes, properties.warp_width);
            if (!bus_id.empty())
                std::printf("    at %s, nearest cores %s\n", bus_id.c_str(),
                            listed(machine.cores_near(bus_id.c_str())).c_str());
        }
    } catch (const strata::Error& error) {
        std::printf("  unavailable: %s\n", error.what());
    }
}

} // namespace

int main(int argc, char** argv) {
    CLI::App app("Lists strata's back-ends, their devices and limits, and the machine's topology.");
    CLI11_PARSE(app, argc, argv);

    const strata::cpu::Topology& machine = strata::cpu::Topology::machine();
    std::printf("strata %s\n\n", info::version);
    for (const std::string& backend : strata::variant_names()) print_backend(backend, machine);
    std::fputs(info::missing_backends, stdout);

    std::printf("\ncores that this process may use: %s\n", listed(machine.cores()).c_str());
    for (const strata::cpu::NumaNode& node : machine.nodes())
        std::printf("  NUMA node %d: %.1f GiB%s, cores %s\n", node.index, gibibytes(node.memory_bytes),
                    node.fast ? " of high-bandwidth memory" : "", listed(node.cores).c_str());
}
