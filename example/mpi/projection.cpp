// Projects strata-pic's benchmark to many nodes, with the performance model: projection MACHINE_FILE
// The kernels' part is the measured rate of one device. All else follows the calls of one step in
// example/pic/engine.hpp.
#include <strata/tools/model.hpp>

#include <cmath>
#include <cstdio>

namespace {

using strata::Model;

constexpr double updates_per_second = 8.4e9;
constexpr double particles_per_cell = 50;
/// Of the particles in a layer of cells, those that cross its face in a step: their speed times the step over the
/// spacing.
constexpr double crossing = 0.116;

/// One step of a rank with a cube of so many cells.
Model step(const strata::Machine& machine, double cells, double ranks) {
    const Model own = strata::Cost{.bytes = cells * particles_per_cell / updates_per_second * machine.memory_bandwidth};
    const Model launch = strata::Cost{};
    // Two migrations and three field kernels, with four waits.
    Model alone = own + 45 * launch;
    if (ranks == 1) return alone;

    const double side = std::cbrt(cells);
    const auto messages = [](double bytes) {
        return 2 * Model::transfer(bytes) + Model::message(bytes) + 25 * Model::message(0);
    };
    const Model halo = 52 * launch + messages(3 * 4 * (std::pow(side + 6, 3) - cells));
    // The flow is along x, so each species leaves through one face's worth.
    const Model particles = 16 * launch + messages(56 * side * side * particles_per_cell / 2 * crossing);
    const Model collective = std::log2(ranks) * Model::message(0);
    return alone + 4 * halo + 2 * particles + 2 * collective;
}

} // namespace

int main(int argc, char** argv) try {
    const strata::Machine machine = strata::Machine::read(argc > 1 ? argv[1] : "h100.machine");
    constexpr double cells = 256.0 * 256 * 256;
    const auto seconds = [&](double own_cells, double ranks) {
        return step(machine, own_cells, ranks).on(machine).seconds();
    };
    std::puts(" nodes   weak, from 1   strong, from 16");
    for (const double nodes : {16, 256, 4096, 18'432})
        std::printf("%6.0f %13.1f%% %16.1f%%\n", nodes, 100 * seconds(cells, 1) / seconds(cells, nodes),
                    100 * 16 * seconds(cells, 16) / (nodes * seconds(16 * cells / nodes, nodes)));
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
