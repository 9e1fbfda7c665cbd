// The heat solver on any number of ranks: heat-on-ranks [POINTS [STEPS]]
#include "../heat/kernels.hpp"

#include <strata/mpi.hpp>

#include <cstdio>

int main(int argc, char** argv) {
    using namespace heat;
    const strata::Index points = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1024;
    const strata::Index steps = argc > 2 ? std::strtol(argv[2], nullptr, 10) : 4000;

    // [setup]
    const strata::Ranks ranks;
    const strata::Queue queue(ranks.device<strata::Default>());
    const strata::Decomposition parts(ranks, Vec{points, points});

    auto both = queue.alloc<double>(Vec{2, parts.extent()[0] + 2, parts.extent()[1] + 2});
    queue.fill(both, 0);
    auto u = both.view().slice(0).with_origin({1, 1});
    auto next = both.view().slice(1).with_origin({1, 1});
    strata::HaloExchange halo(queue, parts, u, {.corners = false});
    // [setup]

    const double spacing = 1.0 / static_cast<double>(points + 1);
    const Analytic end{spacing, static_cast<double>(steps) * courant * spacing * spacing, parts.first()};
    const auto distance = [&] {
        return ranks.all_reduce(strata::transform_reduce(queue, parts.extent(), strata::Max{}, Distance{}, end, u),
                                strata::Max{});
    };
    queue.for_elements(parts.extent(), Start{}, Analytic{spacing, 0, parts.first()}, u);
    const double change = distance();

    const strata::Event before = queue.record();
    // [steps]
    for (strata::Index step = 0; step < steps; ++step) {
        halo.copy_during(u, [&](strata::Box<2> box) {
            queue.for_elements(box.extent, Step{}, u.with_origin(box.first), next.with_origin(box.first));
        });
        std::swap(u, next);
    }
    const double heat = strata::exact_sum(ranks, queue, u.sub({0, 0}, parts.extent()));
    // [steps]
    const double seconds = queue.record().seconds_since(before);

    const double error = distance();
    if (ranks.rank() == 0)
        std::printf("%d ranks: %.3f s, an error of %.1e, and %.15g of heat\n", ranks.count(), seconds, error, heat);
    return error < 0.01 * change ? 0 : 1;
}
