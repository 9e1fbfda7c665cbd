// How particles lie in memory, and how kernels reach single ones.
//
// A tile's particles fill its pages without gaps. A page has one array for each member. A slot is a place in the
// sequence of all pages, tile after tile.
#pragma once

#include <strata/kernel/records.hpp>
#include <strata/particle/domain.hpp>
#include <strata/particle/vector3.hpp>

namespace strata {

/// One particle as a value. `Attributes` is the user's plain struct.
template <std::floating_point T, class Attributes>
struct Particle {
    Vec<3> cell;
    /// Within the cell, from 0 up to 1.
    Vector3<T> offset;
    Attributes attributes;
};

namespace detail {

/// Sixteen bits for a particle's cell in its tile, five for each dimension. They can also name the cells around it.
struct CellCode {
    static constexpr int vacant = 0x7fff;
    /// Set when the particle has left the tile.
    static constexpr int gone = 0x8000;
    static constexpr int removed = 0xffff;

    template <class Cell>
    STRATA_INLINE static auto of(const Cell& cell) {
        return (cell[0] + 1) << 10 | (cell[1] + 1) << 5 | (cell[2] + 1);
    }

    template <class Code>
    STRATA_INLINE static Code cell(Code code, int d) {
        return (code >> 5 * (2 - d) & 31) - 1;
    }
};

/// The greatest offset. Rounding can give 1 for a particle just below a cell.
template <class T>
STRATA_INLINE constexpr T below_one() {
    return 1 - std::numeric_limits<T>::epsilon() / 2;
}

template <class Acc, class T, class Attributes>
struct Page {
    static constexpr Index size = Acc::is_gpu ? 256 : 64;
    static constexpr Index position_bytes = size * Index{3 * sizeof(T) + 2};
    static constexpr Index bytes = position_bytes + size / SoA::width * Records<Attributes>::block_bytes;

    std::byte* data;

    STRATA_INLINE View<T> offsets(int d) const { return {reinterpret_cast<T*>(data) + d * size, Index{size}}; }
    STRATA_INLINE View<std::uint16_t> codes() const {
        return {reinterpret_cast<std::uint16_t*>(data + 3 * size * Index{sizeof(T)}), Index{size}};
    }
    STRATA_INLINE Records<Attributes> attributes() const { return {data + position_bytes, size, size / SoA::width}; }

    /// `corner` is that of the tile.
    STRATA_INLINE Particle<T, Attributes> load(Index i, Vec<3> corner) const {
        return {corner + Vec<3>::generate([&](int d) { return CellCode::cell(int{codes()[i]}, d); }),
                Vector3<T>::generate([&](int d) { return offsets(d)[i]; }), attributes().load(i)};
    }

    STRATA_INLINE void store(Index i, Vec<3> corner, const Particle<T, Attributes>& particle) const {
        codes()[i] = static_cast<std::uint16_t>(CellCode::of(particle.cell - corner));
        unrolled<3>([&](int d) { offsets(d)[i] = particle.offset[d]; });
        attributes().store(i, particle.attributes);
    }
};

/// Counts for one tile, or their sums over all tiles before it.
struct TileCounts {
    Index particles;
    Index pages;
    /// The blocks of a sweep. A crowded tile has several.
    Index blocks;

    STRATA_INLINE friend TileCounts operator+(const TileCounts& a, const TileCounts& b) {
        return {a.particles + b.particles, a.pages + b.pages, a.blocks + b.blocks};
    }
};

/// The tile whose range of `Count` holds `index`.
template <Index TileCounts::* Count>
STRATA_INLINE Index tile_holding(View<const TileCounts> starts, Index index) {
    Index low = 0;
    for (Index high = starts.size() - 1; high - low > 1;) {
        const Index middle = (low + high) / 2;
        if (starts[middle].*Count <= index) low = middle;
        else high = middle;
    }
    return low;
}

} // namespace detail

/// A species in an ordinary kernel. It holds until the species next changes. `Attributes` is const for reading only.
template <class Acc, class T, class Attributes>
struct SpeciesView {
    using Page = detail::Page<Acc, T, std::remove_const_t<Attributes>>;

    /// One stored particle.
    struct Reference {
        Page page;
        Index index;
        Vec<3> corner;

        STRATA_INLINE auto load() const { return page.load(index, corner); }

        /// It disappears at the species's next `migrate`, `sweep` or `create`.
        STRATA_INLINE void remove() const
            requires(!std::is_const_v<Attributes>)
        {
            page.codes()[index] = detail::CellCode::removed;
        }

        template <auto Member>
        STRATA_INLINE decltype(auto) attribute() const {
            return Records<Attributes>(page.attributes()).template at<Member>(index);
        }
    };

    detail::Tiling tiling;
    /// One more than there are tiles.
    View<const detail::TileCounts> starts;
    const Page* pages;
    const int* tile_of_page;

    /// Whether there is a particle in the slot.
    STRATA_INLINE bool holds(Index slot) const {
        // The count keeps out those that `create` is adding.
        const int tile = tile_of_page[slot / Page::size];
        return slot - first_slot(tile) < count_in(tile) &&
               pages[slot / Page::size].codes()[slot % Page::size] < detail::CellCode::vacant;
    }

    STRATA_INLINE Reference operator[](Index slot) const {
        return {pages[slot / Page::size], slot % Page::size, tiling.origin(tile_of_page[slot / Page::size])};
    }

    STRATA_INLINE Index count_in(Index tile) const { return starts[tile + 1].particles - starts[tile].particles; }
    STRATA_INLINE Index first_slot(Index tile) const { return starts[tile].pages * Page::size; }
};

/// A member of a particle's attributes, as in `attribute<&Ion::charge>(particle) += 1`.
template <auto Member, class Stored>
STRATA_INLINE decltype(auto) attribute(const Stored& particle) {
    return particle.template attribute<Member>();
}

} // namespace strata
