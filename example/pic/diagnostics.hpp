// The kernels that measure a simulation.
#pragma once

#include "physics.hpp"

namespace pic {

struct SquaredField {
    template <class T>
    STRATA_FN double operator()(Vec<4> p, View<const T, 4> fields) const {
        return static_cast<double>(fields[p]) * static_cast<double>(fields[p]);
    }
};

/// The weight times gamma less one.
template <class T>
struct KineticEnergy {
    STRATA_FN double operator()(Index slot, const auto& species) const {
        if (!species.holds(slot)) return 0;
        const Macro<T> macro = species[slot].load().attributes;
        const Vector3<double> u{static_cast<double>(macro.ux), static_cast<double>(macro.uy),
                                static_cast<double>(macro.uz)};
        return static_cast<double>(macro.weight) * dot(u, u) / (1 + strata::sqrt(1 + dot(u, u)));
    }
};

template <class T>
struct ScatterWeight {
    STRATA_FN void operator()(auto& particle, T factor) const {
        particle.scatter(factor * attribute<&Macro<T>::weight>(particle));
    }
};

struct GaussResidual {
    template <class T>
    STRATA_FN double operator()(Vec<3> p, View<const T, 4> fields, View<const T, 4> charge, Triple spacing,
                                double mean) const {
        double residual = mean - static_cast<double>(charge(0, p[0], p[1], p[2]));
        for (int d = 0; d < 3; ++d) {
            const Vec<3> before = p - Vec<3>::unit(d);
            residual += (static_cast<double>(fields(d, p[0], p[1], p[2])) -
                         static_cast<double>(fields(d, before[0], before[1], before[2]))) /
                        spacing[d];
        }
        return strata::fabs(residual);
    }
};

struct AsDouble {
    template <class T>
    STRATA_FN double operator()(Vec<4> p, View<const T, 4> values) const {
        return static_cast<double>(values[p]);
    }
};

} // namespace pic
