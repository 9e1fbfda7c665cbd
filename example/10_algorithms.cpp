// The algorithms: sort particles by cell, and find each cell's mass.
#include <strata/algorithm.hpp>

#include <cstdio>

using Acc = strata::Default;
using strata::Index;

// [kernels]
struct RandomCell {
    STRATA_FN int operator()(Index i, int cells) const {
        return static_cast<int>(strata::Random(7, i).uniform() * static_cast<float>(cells));
    }
};

struct MassOf {
    STRATA_FN double operator()(int cell) const { return 0.5 * cell; }
};
// [kernels]

int main() {
    constexpr Index count = 100'000;
    constexpr int cells = 100;
    // [calls]
    const strata::Queue<Acc> queue;
    auto cell = queue.alloc<int>(count);
    auto mass = queue.alloc<double>(count);
    strata::generate(queue, cell, RandomCell{}, cells);
    strata::transform(queue, cell, mass, MassOf{});
    strata::stable_sort_by_key(queue, cell, mass);

    auto offsets = queue.alloc<int>(cells + 1);
    strata::histogram(queue, cell, offsets);
    strata::exclusive_scan(queue, offsets, offsets);
    auto cell_mass = queue.alloc<double>(cells);
    strata::segmented_reduce(queue, mass, offsets, cell_mass);

    const auto [total, most] = strata::reduce(queue, cell_mass, strata::Several{strata::Sum{}, strata::Max{}});
    // [calls]

    std::printf("the mass is %.1f, and the heaviest cell has %.1f\n", total, most);
    return total == strata::exact_sum(queue, mass) && most == strata::arg_max(queue, cell_mass).value ? 0 : 1;
}
