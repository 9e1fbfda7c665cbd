// Particles for the tests of the particle layer.
#pragma once

#include "support/support.hpp"

#include <strata/particle.hpp>

namespace test {

/// Each has a number, and moves by its velocity.
template <class T>
struct Tracer {
    int id;
    T charge;
    T v0, v1, v2;
};

template <class T>
using Tracers = std::vector<strata::Particle<T, Tracer<T>>>;

template <class T>
Tracers<T> random_tracers(Random& random, Index count, Vec<3> cells, double speed) {
    Tracers<T> all(static_cast<std::size_t>(count));
    int id = 0;
    const auto draw = [&](double low, double high) { return static_cast<T>(random.uniform(low, high)); };
    for (auto& one : all) {
        one.cell = Vec<3>::generate([&](int d) { return random.between(0, cells[d] - 1); });
        // Some stand right at the edges and the middle of their cells.
        one.offset = strata::Vector3<T>::generate(
            [&](int) { return id % 16 == 0 ? static_cast<T>(random.between(0, 1)) / 2 : draw(0, 0.99999); });
        one.attributes = {id++, draw(-1, 2), draw(-speed, speed), draw(-speed, speed), draw(-speed, speed)};
    }
    return all;
}

template <class Species>
auto by_id(Species& species) {
    auto all = species.download();
    std::ranges::sort(all, {}, [](const auto& one) { return one.attributes.id; });
    return all;
}

template <class T>
double position(const strata::Particle<T, Tracer<T>>& one, int d) {
    return static_cast<double>(one.cell[d]) + static_cast<double>(one.offset[d]);
}

template <class T>
double velocity(const strata::Particle<T, Tracer<T>>& one, int d) {
    return static_cast<double>(d == 0 ? one.attributes.v0 : d == 1 ? one.attributes.v1 : one.attributes.v2);
}

template <class T>
struct Drift {
    STRATA_FN void operator()(auto& particle) const {
        using strata::attribute;
        particle.move({attribute<&Tracer<T>::v0>(particle), attribute<&Tracer<T>::v1>(particle),
                       attribute<&Tracer<T>::v2>(particle)},
                      attribute<&Tracer<T>::charge>(particle));
    }
};

} // namespace test
