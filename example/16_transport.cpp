// Neutrons in a slab, by Monte Carlo. A loop whose length differs from index to index stays scalar on a CPU, so this
// one is written with masks, and runs a register of neutrons at a time.
#include <strata/algorithm.hpp>

#include <cstdio>

using Acc = strata::Default;
using strata::Index;
using strata::select;
using strata::View;

enum Fate : unsigned char { reflected, transmitted, absorbed, flying };

// [kernel]
struct Walk {
    STRATA_FN void operator()(auto i, float thickness, View<int> fates) const {
        strata::Random random(5, i);
        using Real = decltype(random.uniform());
        Real x = 0, cosine = 1, energy = 1;
        strata::Like<int, Real> fate = int{flying};
        while (strata::any(fate == int{flying})) {
            x -= cosine * strata::log(random.uniform()) * select(energy > 0.1F, 1.0F, 0.4F);
            const Real event = random.uniform();
            const auto inside = select(event < 0.02F * strata::rsqrt(energy), int{absorbed}, int{flying});
            fate = select(fate == int{flying},
                          select(x < 0, int{reflected}, select(x > thickness, int{transmitted}, inside)), fate);

            const Real s = random.uniform();
            const Real sideways =
                strata::sqrt((1 - cosine * cosine) * (1 - s * s)) * strata::cospi(2 * random.uniform());
            cosine = select(event < 0.7F, 2 * s - 1, cosine * s + sideways);
            energy *= select(event < 0.7F, 1.0F, 0.25F + 0.75F * s);
        }
        fates[i] = fate;
    }
};
// [kernel]

int main() {
    const strata::Queue<Acc> queue;
    auto fates = queue.alloc<int>(20'001);
    // [launch]
    strata::for_packs<strata::simd_width<Acc, float>>(queue, fates.size(), Walk{}, 5.0F, fates);
    // [launch]

    auto counts = queue.alloc<int>(3);
    strata::histogram(queue, fates, counts);
    const std::vector<int> ends = queue.download(counts);
    std::printf("%d reflected, %d transmitted, %d absorbed\n", ends[reflected], ends[transmitted], ends[absorbed]);

    // The same body, one neutron at a time. A few histories differ by their rounding.
    queue.for_elements(fates.size(), Walk{}, 5.0F, fates);
    strata::histogram(queue, fates, counts);
    return std::abs(queue.download(counts)[transmitted] - ends[transmitted]) < 5 && ends[transmitted] > 1000 ? 0 : 1;
}
