// The solver. It is compiled once for each back-end, unchanged.
#include "heat.hpp"
#include "kernels.hpp"

#include <strata/host/variant.hpp>

#include <utility>

namespace heat {
namespace {

Solution solve(const Problem& problem) {
    const strata::Queue<strata::Default> queue;
    const Vec inner{problem.points, problem.points};
    const double spacing = 1.0 / (problem.points + 1);
    const Analytic start{spacing, 0};
    const Analytic end{spacing, problem.steps * courant * spacing * spacing};

    // The edge is a ring of guard cells that stay zero.
    auto first = queue.alloc<double>(inner + 2);
    auto second = queue.alloc<double>(inner + 2);
    queue.fill(first, 0);
    queue.fill(second, 0);
    auto u = first.view().with_origin({1, 1});
    auto next = second.view().with_origin({1, 1});
    queue.for_elements(inner, Start{}, start, u);

    Solution solution;
    solution.change = strata::transform_reduce(queue, inner, strata::Max{}, Distance{}, end, u);
    const strata::Event before = queue.record();
    for (int step = 0; step < problem.steps; ++step) {
        queue.for_elements(inner, Step{}, u, next);
        std::swap(u, next);
    }
    solution.seconds = queue.record().seconds_since(before);
    solution.error = strata::transform_reduce(queue, inner, strata::Max{}, Distance{}, end, u);
    solution.temperature = queue.download(u.sub({0, 0}, inner));
    solution.device = queue.device().properties().name;
    return solution;
}

} // namespace
} // namespace heat

STRATA_VARIANT(heat::solve)
