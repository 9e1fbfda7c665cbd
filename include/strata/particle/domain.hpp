// The cells that particles and fields share, and how they are cut into tiles.
#pragma once

#include <strata/algorithm/guards.hpp>

namespace strata {

struct Domain {
    /// A problem of lower rank has one cell in the other dimensions.
    Vec<3> cells;
    /// At any other edge, particles meet their species's wall and the guard cells of fields are the user's.
    bool periodic[3] = {true, true, true};
    /// The most cells of a tile. Zero, or more than suits the back-end, gives its best.
    Vec<3> tile = {0, 0, 0};
};

namespace detail {

/// A tile's fields and sums must fit shared memory on a GPU, and stay near the first-level cache on a CPU.
template <class Acc, class T>
STRATA_INLINE constexpr Vec<3> largest_tile() {
    if constexpr (!Acc::is_gpu) return {4, 4, 4};
    else if constexpr (sizeof(T) == 4) return {8, 4, 8};
    else return {4, 4, 4};
}

inline Domain checked_domain(Name call, const Domain& domain) {
    if (is_empty(domain.cells) || checked_volume(call, domain.cells) > INT32_MAX)
        fail(call, {"a domain has from 1 to ", INT32_MAX, " cells, not ", domain.cells});
    checked_volume(call, domain.tile);
    return domain;
}

struct Tiling {
    Domain domain;
    Vec<3> tiles;

    Tiling(const Domain& given, Vec<3> largest) : domain(given) {
        for (int d = 0; d < 3; ++d)
            domain.tile[d] =
                lesser(domain.cells[d], given.tile[d] > 0 ? lesser(given.tile[d], largest[d]) : largest[d]);
        tiles = ceil_div(domain.cells, domain.tile);
    }

    STRATA_INLINE Index count() const { return tiles.product(); }
    STRATA_INLINE Vec<3> origin(Index tile) const { return unravel(static_cast<unsigned>(tile), tiles) * domain.tile; }

    /// The last tiles may be short.
    STRATA_INLINE Vec<3> extent_at(Vec<3> corner) const {
        return Vec<3>::generate([&](int d) { return lesser(domain.tile[d], domain.cells[d] - corner[d]); });
    }

    /// Of a cell in the domain.
    STRATA_INLINE Vec<3> tile_at(Vec<3> cell) const {
        return Vec<3>::generate(
            [&](int d) { return static_cast<unsigned>(cell[d]) / static_cast<unsigned>(domain.tile[d]); });
    }

    /// Brings the cell into the periodic dimensions, and returns whether it then lies in the domain.
    STRATA_INLINE bool wrap(Vec<3>& cell) const {
        bool inside = true;
        unrolled<3>([&](int d) {
            if (cell[d] >= 0 && cell[d] < domain.cells[d]) return;
            if (domain.periodic[d]) cell[d] = wrapped(cell[d], domain.cells[d]);
            else inside = false;
        });
        return inside;
    }
};

} // namespace detail
} // namespace strata
