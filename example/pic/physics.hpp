// The equations of motion of particles and fields, once for every back-end. c and the vacuum's permittivity are 1.
#pragma once

#include "deck.hpp"

#include <strata/mpi.hpp>
#include <strata/particle.hpp>

#include <numbers>

namespace pic {

using Acc = strata::Default;
using Queue = strata::Queue<Acc>;
using strata::attribute;
using strata::Vector3;
using strata::View;

/// A macro-particle stands for `weight` real ones. Its momentum is gamma times its velocity, half a step before its
/// position.
template <class T>
struct Macro {
    T ux, uy, uz;
    T weight;
};

template <class T>
using Species = strata::RankSpecies<Acc, T, Macro<T>>;
using Parts = strata::Decomposition<3>;

template <class X>
STRATA_INLINE X inverse_gamma(const Vector3<X>& u) {
    return strata::rsqrt(1 + dot(u, u));
}

// In both pushers, `e` and `b` are the fields times the charge and half a step, over the mass.

template <class X>
STRATA_INLINE Vector3<X> boris(const Vector3<X>& u, const Vector3<X>& e, const Vector3<X>& b) {
    const Vector3<X> kicked = u + e;
    const Vector3<X> t = b * inverse_gamma(kicked);
    return kicked + cross(kicked + cross(kicked, t), t) * (2 / (1 + dot(t, t))) + e;
}

/// Vay, 2008. It keeps a particle straight where the electric and the magnetic force cancel.
template <class X>
STRATA_INLINE Vector3<X> vay(const Vector3<X>& u, const Vector3<X>& e, const Vector3<X>& b) {
    const Vector3<X> kicked = u + cross(u, b) * inverse_gamma(u) + e + e;
    const X along = dot(kicked, b);
    const X sigma = 1 + dot(kicked, kicked) - dot(b, b);
    const Vector3<X> t = b * strata::rsqrt((sigma + strata::sqrt(sigma * sigma + 4 * (dot(b, b) + along * along))) / 2);
    return (kicked + t * dot(kicked, t) + cross(kicked, t)) * (1 / (1 + dot(t, t)));
}

/// The rows of what radiating particles leave for the detector at each step.
enum Emission : unsigned char { position_row = 0, velocity_row = 3, change_row = 6, emission_rows = 9 };

template <class T>
struct Push {
    static constexpr const char* name = "push";

    T charge;
    /// The charge and half a step, over the mass.
    T kick;
    Vector3<T> cells_per_step;
    bool by_vay;

    Vector3<T> spacing;
    /// This rank's first cell.
    Vector3<int> origin;
    Vector3<T> uniform_e, uniform_b;
    /// A plane wave runs towards -x, polarised along y, where its phase in half turns lies from 0 to `laser_end`.
    T laser_field, laser_phase, laser_wave_number, laser_end;

    /// Empty unless the species radiates.
    View<double, 2> emissions;

    // [push]
    STRATA_FN void operator()(auto& particle) const {
        using X = typename std::remove_cvref_t<decltype(particle)>::Real;
        const auto fields = particle.gather();
        auto e = Vector3<X>::generate([&](int d) { return fields[d] + uniform_e[d]; });
        auto b = Vector3<X>::generate([&](int d) { return fields[3 + d] + uniform_b[d]; });
        if (laser_field != 0) add_laser(particle, e, b);

        const Vector3<X> before{attribute<&Macro<T>::ux>(particle), attribute<&Macro<T>::uy>(particle),
                                attribute<&Macro<T>::uz>(particle)};
        const Vector3<X> u = by_vay ? vay(before, e * kick, b * kick) : boris(before, e * kick, b * kick);
        attribute<&Macro<T>::ux>(particle) = u[0];
        attribute<&Macro<T>::uy>(particle) = u[1];
        attribute<&Macro<T>::uz>(particle) = u[2];

        const Vector3<X> v = u * inverse_gamma(u);
        const X total_charge = charge * attribute<&Macro<T>::weight>(particle);
        particle.move(Vector3<X>::generate([&](int d) { return v[d] * cells_per_step[d]; }), total_charge);
        if (emissions.extent(1) > 0) emit(particle, before * inverse_gamma(before), v, total_charge);
    }
    // [push]

    template <class X>
    STRATA_INLINE void add_laser(const auto& particle, Vector3<X>& e, Vector3<X>& b) const {
        const X phase =
            laser_phase + laser_wave_number * (strata::convert<T>(particle.cell(0) + origin[0]) + particle.offset()[0]);
        // A jump between two steps would leave the particle with a drift. A short ramp around each end does not.
        const X envelope = strata::min(strata::max(strata::min(phase, laser_end - phase) * 8 + T{0.5}, T{0}), T{1});
        const X wave = laser_field * envelope * strata::cospi(phase);
        e[1] += wave;
        b[2] -= wave;
    }

    template <class X>
    STRATA_INLINE void emit(const auto& particle, const Vector3<X>& before, const Vector3<X>& after,
                            X total_charge) const {
        using strata::convert;
        strata::unrolled<3>([&](int d) {
            const auto in_cells = convert<double>(particle.cell(d) + origin[d]) + convert<double>(particle.offset()[d]);
            emissions(position_row + d, particle.slot()) = in_cells * static_cast<double>(spacing[d]);
            emissions(velocity_row + d, particle.slot()) = convert<double>((before[d] + after[d]) / 2);
            emissions(change_row + d, particle.slot()) = convert<double>((after[d] - before[d]) * total_charge);
        });
    }
};

/// Component c of the curl of E (forward) or of B (backward), with `rates` as the time step over the spacings.
template <bool OfElectric, class T>
STRATA_INLINE T curl(const View<T, 4>& fields, int c, Vec<3> p, const Vector3<T>& rates) {
    const auto slope = [&](int component, int d) {
        const Vec<3> step = Vec<3>::unit(d);
        const auto at = [&](Vec<3> q) { return fields((OfElectric ? 0 : 3) + component, q[0], q[1], q[2]); };
        return (OfElectric ? at(p + step) - at(p) : at(p) - at(p - step)) * rates[d];
    };
    return slope((c + 2) % 3, (c + 1) % 3) - slope((c + 1) % 3, (c + 2) % 3);
}

struct HalfStepMagnetic {
    template <class T>
    STRATA_FN void operator()(Vec<3> p, View<T, 4> fields, Vector3<T> rates) const {
        const auto change = Vector3<T>::generate([&](int c) { return curl<true>(fields, c, p, rates) / 2; });
        strata::unrolled<3>([&](int c) { fields(3 + c, p[0], p[1], p[2]) -= change[c]; });
    }
};

/// It also clears the current, which holds the charge that has crossed each face.
struct StepElectric {
    template <class T>
    STRATA_FN void operator()(Vec<3> p, View<T, 4> fields, View<T, 4> current, Vector3<T> rates,
                              Vector3<T> per_area) const {
        const auto change = Vector3<T>::generate(
            [&](int c) { return curl<false>(fields, c, p, rates) - current(c, p[0], p[1], p[2]) * per_area[c]; });
        strata::unrolled<3>([&](int c) {
            fields(c, p[0], p[1], p[2]) += change[c];
            current(c, p[0], p[1], p[2]) = 0;
        });
    }
};

} // namespace pic
