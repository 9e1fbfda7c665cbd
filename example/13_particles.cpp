// A serial particle-in-cell loop and its port: a cold plasma oscillates in one dimension.
#include <strata/particle.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>

namespace {

using strata::Index;
using strata::Vec;
using strata::View;

// Lengths are in cells and times in steps, and the plasma frequency is a tenth.
constexpr Index cells = 64;
constexpr Index count = 16 * cells;
constexpr int steps = 100;
constexpr double charge = -0.01 / 16;

STRATA_FN double first_position(Index i) { return (static_cast<double>(i) + 0.5) / 16; }
STRATA_FN double first_velocity(Index i) { return 0.02 * strata::sinpi(2 * first_position(i) / cells); }

/// Value i of the field lies at i + 1/2.
std::vector<double> serial_field() {
    std::vector<double> positions, velocities, values(cells), currents(cells);
    for (Index i = 0; i < count; ++i) positions.push_back(first_position(i)), velocities.push_back(first_velocity(i));
    const auto at = [](std::vector<double>& all, double cell) -> double& {
        return all.data()[(static_cast<Index>(cell) + cells) % cells];
    };
    // [serial]
    for (int step = 0; step < steps; ++step) {
        for (std::size_t i = 0; i < positions.size(); ++i) {
            double &x = positions[i], &v = velocities[i];
            const double left = std::floor(x - 0.5);
            v -= std::lerp(at(values, left), at(values, left + 1), x - 0.5 - left);
            const double cell = std::floor(x), end = x + v, border = std::clamp(end, cell, cell + 1);
            at(currents, cell) += charge * (border - x);
            at(currents, std::floor(end)) += charge * (end - border);
            x = end;
        }
        for (std::size_t i = 0; i < values.size(); ++i) values[i] -= std::exchange(currents[i], 0);
    }
    // [serial]
    return values;
}

// [load]
struct Electron {
    double velocity;
};

struct Load {
    STRATA_FN void operator()(Index i, const auto& add) const {
        add({.cell = {0, 0, 0}, .offset = {first_position(i), 0, 0}, .attributes = {first_velocity(i)}});
    }
};
// [load]

// [push]
struct Push {
    STRATA_FN void operator()(auto& particle) const {
        const auto velocity = strata::attribute<&Electron::velocity>(particle) - particle.gather()[0];
        strata::attribute<&Electron::velocity>(particle) = velocity;
        particle.move({velocity, 0, 0}, charge);
    }
};
// [push]

// [field]
struct Ampere {
    STRATA_FN void operator()(Index i, View<double, 4> field, View<const double, 4> current) const {
        field(0, i, 0, 0) -= current(0, i, 0, 0);
    }
};
// [field]

std::vector<double> ported_field() {
    // [storage]
    using Acc = strata::Default;
    const strata::Queue<Acc> queue;
    const strata::Domain domain{.cells = {cells, 1, 1}};
    strata::Species<Acc, double, Electron> electrons(queue, domain);
    strata::Field<Acc, double, strata::Staggering<1>> field(queue, domain);
    strata::Field<Acc, double, strata::OnEdges> current(queue, domain);
    electrons.create(count, Load{});
    // [storage]

    // [loop]
    for (int step = 0; step < steps; ++step) {
        current.clear();
        strata::sweep<1>(electrons, strata::gather_from(field), strata::current_into(current), Push{});
        current.fold_guards();
        queue.for_elements(cells, Ampere{}, field, current);
        field.fill_guards();
    }
    // [loop]
    return queue.download(field.interior());
}

} // namespace

int main() {
    const std::vector<double> serial = serial_field(), ported = ported_field();
    double largest = 0, difference = 0;
    for (std::size_t i = 0; i < serial.size(); ++i) {
        largest = std::max(largest, std::abs(serial[i]));
        difference = std::max(difference, std::abs(serial[i] - ported[i]));
    }
    std::printf("the field reaches %.3g, and the two loops differ by %.1e\n", largest, difference);
    return difference < 1e-10 * largest ? 0 : 1;
}
