// The kernels that move particles between tiles, and bring new ones in.
//
// Those that have gone are copied out first. Their slots go to arrivals, or, where a tile shrinks, to its last
// particles. Every kernel is spread over particles and not tiles, so a crowded tile holds nothing up.
#pragma once

#include <strata/kernel/atomic.hpp>
#include <strata/kernel/bits.hpp>
#include <strata/kernel/check.hpp>
#include <strata/particle/storage.hpp>

namespace strata::detail {

/// For each tile.
struct Tallies {
    static constexpr Index rows = 5;

    View<Index> gone;
    View<Index> copied;
    View<Index> arrivals;
    /// Of the slots that those who have gone leave below the tile's new count.
    View<Index> holes;
    View<Index> filled;

    explicit Tallies(View<Index, 2> all)
        : gone(all.slice(0)), copied(all.slice(1)), arrivals(all.slice(2)), holes(all.slice(3)), filled(all.slice(4)) {}
};

/// Hands out the free places of a tile: its holes, and then those past its old count.
struct Vacancies {
    Tallies tallies;
    View<const TileCounts> old_starts;
    /// Where each tile's part of `holes` starts.
    View<const Index> offsets;
    View<Index> holes;

    STRATA_INLINE Index take(Index tile) const {
        const Index turn = atomic_add(tallies.filled[tile], 1);
        if (turn < tallies.holes[tile]) return holes[offsets[tile] + turn];
        return old_starts[tile + 1].particles - old_starts[tile].particles + turn - tallies.holes[tile];
    }
};

template <class T, class Attributes>
struct Traveller {
    /// Its old place in the tile `from`.
    Index place;
    int from;
    /// Negative if it has been removed.
    int to;
    Vector3<T> offset;
    /// Of its cell in the tile `to`.
    std::uint16_t code;
    Attributes attributes;
};

/// The slots whose codes one call looks at.
template <class Page>
inline constexpr int code_group = Page::size == 64 ? 64 : 8;

template <class Species>
STRATA_INLINE LaneMask gone_in(const Species& species, Index group) {
    using Page = typename Species::Page;
    const auto slot = static_cast<std::uint64_t>(group) * code_group<Page>;
    const std::uint16_t* const codes = &species.pages[slot / Page::size].codes()[slot % Page::size];
    return (load<code_group<Page>>(codes) >= std::uint16_t{CellCode::gone}).bits();
}

struct CountGone {
    using is_cheap = void;

    template <class Species>
    STRATA_FN void operator()(Index group, const Species& species, View<Index> gone) const {
        using Page = typename Species::Page;
        if (const LaneMask mask = gone_in(species, group); mask != 0)
            atomic_add(gone[species.tile_of_page[group * code_group<Page> / Page::size]],
                       static_cast<Index>(popcount(mask)));
    }
};

/// Brings the offset between 0 and 1. Returns false if it is no number, or absurd.
template <class T, class Attributes>
STRATA_INLINE bool normalise(Particle<T, Attributes>& particle) {
    bool sane = true;
    unrolled<3>([&](int d) {
        const T whole = strata::floor(particle.offset[d]);
        sane = sane && strata::fabs(whole) < T{0x1p31};
        particle.cell[d] += sane ? static_cast<Index>(whole) : 0;
        particle.offset[d] = strata::min(particle.offset[d] - whole, below_one<T>());
    });
    return sane;
}

struct CopyGone {
    template <class Species, class Wall, class Out>
    STRATA_FN void operator()(Index group, const Species& species, const Wall& wall, const Tallies& tallies,
                              View<const Index> offsets, View<Out> travellers) const {
        using Page = typename Species::Page;
        LaneMask mask = gone_in(species, group);
        if (mask == 0) return;
        const Index first = group * code_group<Page>;
        const int tile = species.tile_of_page[first / Page::size];
        const Page page = species.pages[first / Page::size];
        const Vec<3> corner = species.tiling.origin(tile);
        Index next = offsets[tile] + atomic_add(tallies.copied[tile], static_cast<Index>(popcount(mask)));
        for (; mask != 0; mask &= mask - 1) {
            const Index slot = first + static_cast<Index>(countr_zero(mask));
            auto particle = page.load(slot % Page::size, corner);
            const bool stays =
                page.codes()[slot % Page::size] != CellCode::removed && meet_walls(particle, species.tiling, wall);
            const Vec<3> place = stays ? species.tiling.tile_at(particle.cell) : Vec<3>::all(0);
            const int to = stays ? static_cast<int>(ravel(place, species.tiling.tiles)) : -1;
            if (stays) atomic_add(tallies.arrivals[to], 1);
            const auto code = static_cast<std::uint16_t>(
                stays ? CellCode::of(particle.cell - place * species.tiling.domain.tile) : 0);
            travellers[next++] = {
                slot - species.first_slot(tile), tile, to, particle.offset, code, particle.attributes};
        }
    }

    /// Returns whether the particle is in the domain afterwards.
    template <class P, class Wall>
    STRATA_INLINE static bool meet_walls(P& particle, const Tiling& tiling, const Wall& wall) {
        if (tiling.wrap(particle.cell)) return true;
        bool stays = true;
        unrolled<3>([&](int d) {
            const Index cells = tiling.domain.cells[d];
            if (stays && (particle.cell[d] < 0 || particle.cell[d] >= cells)) stays = wall(particle, d, cells);
        });
        return stays && check(normalise(particle) && tiling.wrap(particle.cell),
                              "a wall must bring a particle back into the domain");
    }
};

struct ListHoles {
    template <class In>
    STRATA_FN void operator()(Index k, View<In> travellers, View<const TileCounts> starts,
                              const Vacancies& vacancies) const {
        const int tile = travellers[k].from;
        if (travellers[k].place < starts[tile + 1].particles - starts[tile].particles)
            vacancies.holes[vacancies.offsets[tile] + atomic_add(vacancies.tallies.holes[tile], 1)] =
                travellers[k].place;
    }
};

/// A tile has at least as many travellers as slots to give up, and each looks after one of them.
struct Shrink {
    template <class In, class Species>
    STRATA_FN void operator()(Index k, View<In> travellers, const Species& species, View<const TileCounts> starts,
                              const Vacancies& vacancies) const {
        const int tile = travellers[k].from;
        const Index place = starts[tile + 1].particles - starts[tile].particles + k - vacancies.offsets[tile];
        if (place >= species.count_in(tile)) return;
        const auto last = species[species.first_slot(tile) + place];
        if (last.page.codes()[last.index] < CellCode::gone) {
            const auto hole = species[species.first_slot(tile) + vacancies.take(tile)];
            hole.page.store(hole.index, hole.corner, last.load());
        }
        last.page.codes()[last.index] = CellCode::vacant;
    }
};

struct Arrive {
    template <class In, class Species>
    STRATA_FN void operator()(Index k, View<In> travellers, const Species& species, const Vacancies& vacancies) const {
        using Page = typename Species::Page;
        const auto traveller = travellers[k];
        if (traveller.to < 0) return;
        const Index slot = species.first_slot(traveller.to) + vacancies.take(traveller.to);
        const Page page = species.pages[slot / Page::size];
        page.store(slot % Page::size, Vec<3>::all(0), {Vec<3>::all(0), traveller.offset, traveller.attributes});
        page.codes()[slot % Page::size] = traveller.code;
    }
};

/// What the kernel of `create` calls for each new particle. The first run counts them, and the second stores them.
template <class Acc, class T, class Attributes>
struct Births {
    SpeciesView<Acc, T, Attributes> species;
    Vacancies vacancies;
    bool stores;

    STRATA_FN void operator()(Particle<T, Attributes> particle) const {
        const Tiling& tiling = species.tiling;
        if (!check(normalise(particle) && tiling.wrap(particle.cell), "a new particle must lie in the domain")) return;
        const Index tile = ravel(tiling.tile_at(particle.cell), tiling.tiles);
        if (!stores) return static_cast<void>(atomic_add(vacancies.tallies.arrivals[tile], 1));
        const Index place = vacancies.take(tile);
        if (!check(place < species.count_in(tile), "the kernel must create the same particles in both of its runs"))
            return;
        const auto slot = species[species.first_slot(tile) + place];
        slot.page.store(slot.index, slot.corner, particle);
    }
};

struct CloseBirths {
    template <class Add>
    STRATA_FN void operator()(Index tile, const Add& births) const {
        const Tallies& tallies = births.vacancies.tallies;
        const Index end = births.species.first_slot(tile) + births.species.count_in(tile);
        const Index missing = tallies.arrivals[tile] - tallies.filled[tile];
        check(missing <= 0, "the kernel must create the same particles in both of its runs");
        for (Index slot = end - missing; slot < end; ++slot) {
            const auto place = births.species[slot];
            place.page.store(place.index, place.corner, {place.corner, {}, {}});
            place.remove();
        }
    }
};

} // namespace strata::detail
