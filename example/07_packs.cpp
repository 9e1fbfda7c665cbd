// One body for scalars and packs: a step of Brownian motion in a potential, with the library's math and random numbers.
#include <strata/strata.hpp>

#include <cmath>
#include <cstdint>
#include <cstdio>

using Acc = strata::Default;
using strata::Index;
using strata::View;

// [kernel]
struct Diffuse {
    STRATA_FN void operator()(auto i, std::uint32_t step, float dt, View<float> x) const {
        strata::Random random(2024, i, step);
        const auto force = -strata::tanh(x[i]);
        x[i] += force * dt + strata::sqrt(2 * dt) * random.normal();
    }
};
// [kernel]

struct Square {
    STRATA_FN float operator()(Index i, View<const float> x) const { return x[i] * x[i]; }
};

int main() {
    const strata::Queue<Acc> queue;
    auto x = queue.alloc<float>(20'001);
    queue.fill(x, 0);
    for (std::uint32_t step = 0; step < 2000; step += 2) {
        // [launch]
        queue.for_elements(x.size(), Diffuse{}, step, 0.02F, x);                  // i is an Index
        strata::for_packs<float>(queue, x.size(), Diffuse{}, step + 1, 0.02F, x); // i is a run of lanes
        // [launch]
    }

    // The density settles to 1 / cosh(x), whose variance is pi^2 / 4.
    const double variance =
        static_cast<double>(strata::transform_reduce(queue, x.size(), strata::Sum{}, Square{}, x)) / 20'001;
    std::printf("the variance is %.3f\n", variance);
    return std::abs(variance - 2.467) < 0.15 ? 0 : 1;
}
