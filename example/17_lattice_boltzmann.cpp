// Flow between two walls, by the D2Q9 lattice-Boltzmann method. The kernel is written for one cell, with small arrays
// and loops over the directions, and still runs a register of cells at a time.
#include <strata/algorithm.hpp>

#include <cstdio>

using Acc = strata::Default;
using strata::Index;
using strata::Vec;
using strata::View;

constexpr float relaxation = 1.2F;
constexpr float force = 2e-5F;

struct StreamAndCollide {
    STRATA_FN void operator()(Vec<2> p, View<const float, 3> from, View<float, 3> to) const {
        constexpr int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
        constexpr int cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
        constexpr int back[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
        constexpr float weights[9] = {16, 4, 4, 4, 4, 1, 1, 1, 1};
        float f[9];
        float density = 0, ux = 0, uy = 0;
        for (int q = 0; q < 9; ++q) {
            f[q] = from(q, p[0] - cy[q], p[1] - cx[q]);
            density += f[q];
            ux += static_cast<float>(cx[q]) * f[q];
            uy += static_cast<float>(cy[q]) * f[q];
        }
        ux = ux / density + force / relaxation;
        uy /= density;
        const bool is_wall = p[0] == 0 || p[0] == to.upper()[1] - 2;
        for (int q = 0; q < 9; ++q) {
            const float along = 3 * (static_cast<float>(cx[q]) * ux + static_cast<float>(cy[q]) * uy);
            const float at_rest =
                weights[q] / 36 * density * (1 + along + along * along / 2 - 1.5F * (ux * ux + uy * uy));
            to(q, p[0], p[1]) = is_wall ? f[back[q]] : f[q] + relaxation * (at_rest - f[q]);
        }
    }
};

struct Velocity {
    STRATA_FN float operator()(Vec<2> p, View<const float, 3> f) const {
        const auto at = [&](int q) { return f(q, p[0], p[1]); };
        return at(1) + at(5) + at(8) - at(3) - at(6) - at(7);
    }
};

int main() {
    const strata::Queue<Acc> queue;
    const Vec cells{17, 35};
    auto first = queue.alloc<float>(Vec{9, cells[0] + 2, cells[1] + 2});
    auto second = queue.alloc<float>(first.extent());
    queue.fill(first, 1.0F / 9);
    queue.fill(second, 1.0F / 9);
    auto from = first.view().with_origin({0, 1, 1});
    auto to = second.view().with_origin({0, 1, 1});

    for (int step = 0; step < 1500; ++step) {
        strata::fill_guards(queue, from, Vec{0, 1, 1});
        queue.for_elements(cells, StreamAndCollide{}, from, to);
        std::swap(from, to);
    }

    const float fastest = strata::transform_reduce(queue, cells, strata::Max{}, Velocity{}, from);
    const float viscosity = (1 / relaxation - 0.5F) / 3;
    const auto width = static_cast<float>(cells[0] - 2);
    const float poiseuille = force * width * width / (8 * viscosity);
    std::printf("the fastest cell has %.3f of Poiseuille's speed\n", static_cast<double>(fastest / poiseuille));
    return std::abs(fastest / poiseuille - 1) < 0.03F ? 0 : 1;
}
