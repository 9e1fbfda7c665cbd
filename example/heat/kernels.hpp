// The kernels of the heat solver, for one rank or many.
#pragma once

#include <strata/strata.hpp>

#include <cmath>
#include <numbers>

namespace heat {

using strata::Vec;
using strata::View;

/// The time step over the squared spacing. At 1/6 the scheme's leading errors in time and space partly cancel.
inline constexpr double courant = 1.0 / 6;

/// A sum of sine modes, each of which decays at its own rate.
struct Analytic {
    double spacing;
    double time;
    /// The point that has the index zero.
    Vec<2> origin{};

    STRATA_FN double operator()(Vec<2> p) const { return mode(p, 1, 1) + 0.6 * mode(p, 3, 2) + 0.5 * mode(p, 5, 8); }

    STRATA_FN double mode(Vec<2> p, int m, int n) const {
        constexpr double pi = std::numbers::pi;
        const double y = static_cast<double>(origin[0] + p[0] + 1) * spacing;
        const double x = static_cast<double>(origin[1] + p[1] + 1) * spacing;
        return std::sin(m * pi * y) * std::sin(n * pi * x) * std::exp(-pi * pi * (m * m + n * n) * time);
    }
};

struct Start {
    STRATA_FN void operator()(Vec<2> p, Analytic exact, View<double, 2> u) const { u[p] = exact(p); }
};

struct Step {
    STRATA_FN void operator()(Vec<2> p, View<const double, 2> u, View<double, 2> next) const {
        const double around = u[p - Vec{1, 0}] + u[p + Vec{1, 0}] + u[p - Vec{0, 1}] + u[p + Vec{0, 1}];
        next[p] = u[p] + courant * (around - 4 * u[p]);
    }
};

struct Distance {
    STRATA_FN double operator()(Vec<2> p, Analytic exact, View<const double, 2> u) const {
        const double distance = std::abs(u[p] - exact(p));
        return std::isnan(distance) ? HUGE_VAL : distance;
    }
};

} // namespace heat
