// What happens to a particle that crosses an edge of the domain that is not periodic.
//
// A wall is called as `wall(particle, dimension, cells)`, with the particle just beyond the edge and the number of
// cells along that dimension. It returns false to remove it, or brings it back and returns true.
#pragma once

#include <strata/particle/storage.hpp>

namespace strata {

struct Absorb {
    template <class P>
    STRATA_INLINE bool operator()(P& /*particle*/, int /*dimension*/, Index /*cells*/) const {
        return false;
    }
};

/// Moves the particle to its mirror image in the edge that it has crossed.
template <class T, class Attributes>
STRATA_INLINE void reflect_position(Particle<T, Attributes>& particle, int dimension, Index cells) {
    Index& cell = particle.cell[dimension];
    cell = (cell < 0 ? 0 : 2 * cells) - 1 - cell;
    particle.offset[dimension] = strata::min(1 - particle.offset[dimension], detail::below_one<T>());
}

/// The arguments are the attributes that hold the velocity or momentum along each dimension.
template <auto First, auto Second, auto Third>
struct Reflect {
    template <class P>
    STRATA_INLINE bool operator()(P& particle, int dimension, Index cells) const {
        reflect_position(particle, dimension, cells);
        particle.attributes.*(dimension == 0 ? First : dimension == 1 ? Second : Third) *= -1;
        return true;
    }
};

} // namespace strata
