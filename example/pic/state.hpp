// A simulation's arrays and particles as the bytes of a checkpoint, the same for every back-end, tiling and number of
// ranks. Only rank 0 reads and writes.
#pragma once

#include "simulation.hpp"
#include "whole.hpp"

namespace pic {

/// Particles go in pieces, which bounds the memory that they pass through.
inline constexpr Index particles_per_piece = 1 << 20;

template <class T>
void write_values(const Write& write, const std::vector<T>& values) {
    write(std::as_bytes(std::span(values)));
}

/// All ranks get them.
template <class T>
std::vector<T> read_values(const Read& read, Index count) {
    std::vector<T> values(static_cast<std::size_t>(count));
    read(std::as_writable_bytes(std::span(values)));
    strata::Ranks().broadcast(values);
    return values;
}

template <class T>
void write_species(const Write& write, Species<T>& species, const Parts& parts) {
    const Index count = parts.ranks().all_reduce(species.size());
    write_values<Index>(write, {count});
    for (Index first = 0; first < count; first += particles_per_piece) {
        std::vector<std::int32_t> cells;
        std::vector<T> reals;
        for (const auto& [cell, offset, macro] : whole_particles(species, parts, first, particles_per_piece)) {
            for (int d = 0; d < 3; ++d) cells.push_back(static_cast<std::int32_t>(cell[d]));
            for (const T real : {offset[0], offset[1], offset[2], macro.ux, macro.uy, macro.uz, macro.weight})
                reals.push_back(real);
        }
        write_values(write, cells);
        write_values(write, reals);
    }
}

template <class T>
void read_species(const Read& read, Species<T>& species, const Parts& parts) {
    for (Index left = read_values<Index>(read, 1)[0]; left > 0; left -= particles_per_piece) {
        const Index count = std::min(left, particles_per_piece);
        const auto cells = read_values<std::int32_t>(read, 3 * count);
        const auto reals = read_values<T>(read, 7 * count);
        std::vector<typename Species<T>::Particle> particles;
        for (std::size_t k = 0; k < static_cast<std::size_t>(count); ++k) {
            const Vec<3> cell{cells[3 * k], cells[3 * k + 1], cells[3 * k + 2]};
            const T* const own = &reals[7 * k];
            if (parts.owner_of(cell) == parts.ranks().rank())
                particles.push_back({cell - parts.first(), {own[0], own[1], own[2]}, {own[3], own[4], own[5], own[6]}});
        }
        species.upload(particles);
    }
}

} // namespace pic
