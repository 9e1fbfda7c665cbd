// The particles that a species starts with.
#pragma once

#include "physics.hpp"

namespace pic {

/// The digits of `index` in this base, mirrored behind the point: an even sequence between 0 and 1.
STRATA_FN inline double radical_inverse(Index index, Index count, Index base) {
    double sum = 0;
    double unit = 1;
    for (Index reach = 1; reach < count; reach *= base, index /= base)
        sum += static_cast<double>(index % base) * (unit /= static_cast<double>(base));
    return sum + unit / 2;
}

/// The normal number below which this share lies, by Newton's method.
STRATA_FN inline double normal_quantile(double share) {
    double x = 0;
    for (int round = 0; round < 30; ++round)
        x -= (strata::erfc(-x / std::numbers::sqrt2) / 2 - share) * 2.5066282746310002 * strata::exp(x * x / 2);
    return x;
}

template <class T>
struct LoadCell {
    static constexpr const char* name = "load";

    Loading loading;
    Vec<3> cells;
    Triple spacing;
    std::uint64_t seed;
    std::uint32_t species;
    /// This rank's first cell.
    Vec<3> origin;

    STRATA_FN void operator()(Vec<3> own_cell, const auto& add) const {
        const Vec<3> cell = origin + own_cell;
        const Index on_lattice = loading.lattice.product();
        const Index count =
            loading.clump > 0
                ? static_cast<Index>(strata::round(static_cast<double>(on_lattice) * (1 + in_clump(cell))))
                : on_lattice;
        // All species draw the same positions, so that they start out neutral.
        strata::Random for_positions(seed, strata::ravel(cell, cells));
        strata::Random for_momenta(seed, strata::ravel(cell, cells), 1 + species);
        const double length = spacing[0] * static_cast<double>(cells[0]);

        for (Index k = 0; k < count; ++k) {
            const Vec<3> site = strata::unravel(static_cast<unsigned>(k % on_lattice), loading.lattice);
            const auto offset = Vector3<T>::generate([&](int d) {
                if (loading.random || loading.clump > 0) return static_cast<T>(for_positions.uniform());
                return (static_cast<T>(site[d]) + T{0.5}) / static_cast<T>(loading.lattice[d]);
            });
            const auto part = [&](int d) {
                return (static_cast<double>(cell[d]) + static_cast<double>(offset[d])) / static_cast<double>(cells[d]);
            };
            const auto wave = strata::sincospi(static_cast<T>(2 * part(0)));

            // The layers of shear lie at a quarter and at three quarters of y, and a wave fades away from them.
            const double from_middle = strata::fabs(part(1) - 0.5) - 0.25;
            const double flow = loading.shear && from_middle < 0 ? -1 : 1;
            const double distance = strata::fabs(from_middle) * spacing[1] * static_cast<double>(cells[1]);
            const T ripple =
                wave.sin * (loading.shear ? strata::exp(static_cast<T>(-2 * std::numbers::pi * distance / length)) : 1);

            const auto u = Vector3<T>::generate([&](int d) {
                const double thermal = loading.thermal[d] == 0 ? 0
                                       : loading.quiet
                                           ? normal_quantile(radical_inverse(k, count, d == 0 ? 2 : 2 * d + 1))
                                           : static_cast<double>(for_momenta.template normal<T>());
                return flow * loading.momentum[d] + loading.momentum_wave[d] * static_cast<double>(ripple) +
                       loading.thermal[d] * thermal;
            });
            const double weight = loading.density * spacing.product() / static_cast<double>(on_lattice) *
                                  (1 + loading.density_wave * static_cast<double>(wave.cos));
            add({own_cell, offset, {u[0], u[1], u[2], static_cast<T>(weight)}});
        }
    }

    STRATA_FN double in_clump(Vec<3> cell) const {
        double squared = 0;
        for (int d = 0; d < 3; ++d) {
            const double distance = (static_cast<double>(cell[d]) - static_cast<double>(cells[d] - 1) / 2) *
                                    spacing[d] / loading.clump_radius;
            squared += distance * distance;
        }
        return loading.clump * strata::exp(-squared);
    }
};

template <class T>
void load_species(Species<T>& species, const Parts& parts, const Deck& deck, std::size_t which) {
    const Loading& loading = deck.species[which].loading;
    if (!loading.single)
        return species.create(parts.extent(),
                              LoadCell<T>{loading, deck.cells, deck.spacing, static_cast<std::uint64_t>(deck.seed),
                                          static_cast<std::uint32_t>(which), parts.first()});

    const auto in_cells = [&](int d) { return loading.position[d] / deck.spacing[d]; };
    const auto cell = Vec<3>::generate([&](int d) { return static_cast<Index>(in_cells(d)); });
    if (parts.owner_of(cell) != parts.ranks().rank()) return;
    const auto u = Vector3<T>::generate([&](int d) { return loading.momentum[d]; });
    const typename Species<T>::Particle one{
        cell - parts.first(),
        Vector3<T>::generate([&](int d) { return in_cells(d) - static_cast<double>(cell[d]); }),
        {u[0], u[1], u[2], static_cast<T>(loading.density * deck.spacing.product())}};
    species.upload({&one, 1});
}

} // namespace pic
