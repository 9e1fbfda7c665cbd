// Regions, energy, the performance model and the autotuner. Try it with STRATA_TRACE=run.json or STRATA_PROFILE=1, and
// give it a number of seconds to run for.
#include <strata/tools.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>

using Acc = strata::Default;
using strata::Index;
using strata::Vec;
using strata::View;

// [cost]
struct Smooth {
    static strata::Cost cost(Index size) {
        return {.bytes = 8.0 * static_cast<double>(size), .flops = 3.0 * static_cast<double>(size)};
    }

    STRATA_FN void operator()(Vec<2> p, View<const float, 2> in, View<float, 2> out) const {
        out[p] = (in[p] + in[p + Vec{1, 0}] + in[p + Vec{2, 0}]) / 3;
    }
};
// [cost]

int main(int argc, char** argv) {
    const std::chrono::duration<double> duration(argc > 1 ? std::strtod(argv[1], nullptr) : 0);
    const Index side = argc > 1 ? 8000 : 100;
    const strata::Queue<Acc> queue;
    auto in = queue.alloc<float>(Vec{side + 2, side});
    auto out = queue.alloc<float>(Vec{side, side});
    queue.fill(in, 3);

    // [tuner]
    strata::Tuner tuner;
    while (!tuner.for_elements(queue, out.extent(), Smooth{}, in, out).done) {
    }
    // [tuner]

    const auto end = std::chrono::steady_clock::now() + duration;
    // [energy]
    strata::EnergyMeter meter(queue.device());
    {
        const strata::Region region("smoothing");
        do {
            for (int step = 0; step < 20; ++step) tuner.for_elements(queue, out.extent(), Smooth{}, in, out);
            queue.wait();
        } while (std::chrono::steady_clock::now() < end);
    }
    meter.print();
    // [energy]

    // [model]
    const strata::Machine machine{
        .memory_bandwidth = 3e12, .flop_rate = 6e13, .launch_seconds = 3e-6, .bus_bandwidth = 5e10};
    const auto run_of = [](Index cells) {
        return strata::Model::transfer(4.0 * static_cast<double>(cells)) + 100 * strata::Model::of(Smooth{}, cells);
    };
    for (const strata::Prediction& run : predict_each(machine, std::array{10'000, 100'000'000}, run_of))
        std::printf("%.3g s, limited by %s\n", run.seconds(), name_of(run.limit()));
    // [model]

    return strata::reduce(queue, out, strata::Min{}) == 3 ? 0 : 1;
}
