// Views of rank 2: a periodic field with guard cells, sub-views, and a reduction over a kernel's results.
#include <strata/strata.hpp>

#include <vector>

using Acc = strata::Default;
using strata::Vec;
using strata::View;

// [kernel]
struct SquaredStep {
    STRATA_FN int operator()(Vec<2> p, View<const int, 2> field) const {
        const int step = field[p] - field[p - Vec{0, 1}];
        return step * step;
    }
};
// [kernel]

int main() {
    const strata::Queue<Acc> queue;
    // [guards]
    const Vec cells{2, 3};
    auto storage = queue.alloc<int>(cells + 2);
    const auto field = storage.view().with_origin({1, 1}); // indices now start at -1

    queue.copy(std::vector{1, 2, 4, 0, 0, 1}, field.sub({0, 0}, cells));
    queue.copy(field.sub({0, 2}, {2, 1}), field.sub({0, -1}, {2, 1})); // the last column into the left guard

    const auto roughness = strata::transform_reduce(queue, cells, strata::Sum{}, SquaredStep{}, field);
    // [guards]
    return roughness == 9 + 1 + 4 + 1 + 0 + 1 ? 0 : 1;
}
