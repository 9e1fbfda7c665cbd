// A species's particles by cell, for collisions.
#pragma once

#include <strata/particle/species.hpp>

namespace strata {

/// A CellList in a kernel.
template <class Acc, class T, class Attributes>
struct CellListView {
    /// The particles of one cell, in no particular order.
    struct InCell {
        const SpeciesView<Acc, T, Attributes>& species;
        View<const Index> slots;

        STRATA_INLINE Index size() const { return slots.size(); }
        STRATA_INLINE auto operator[](Index k) const { return species[slots[k]]; }
    };

    SpeciesView<Acc, T, Attributes> species;
    View<const Index> ends;
    const Index* slots;

    STRATA_INLINE InCell operator[](Vec<3> cell) const {
        const Index index = ravel(cell, species.tiling.domain.cells);
        const Index first = index == 0 ? 0 : ends[index - 1];
        return {species, {slots + first, ends[index] - first}};
    }
};

namespace detail {

/// Counts the particles of each cell. With `slots`, the counters are where the cells' lists start, and move to their
/// ends.
struct ListByCell {
    template <class Species>
    STRATA_FN void operator()(Index slot, const Species& species, View<Index> counters, Index* slots) const {
        if (!species.holds(slot)) return;
        const Index place = atomic_add(counters[ravel(species[slot].load().cell, species.tiling.domain.cells)], 1);
        if (slots != nullptr) slots[place] = slot;
    }
};

} // namespace detail

/// It holds until the species next changes, and takes 8 bytes for each particle and each cell.
template <Backend Acc, class T, class Attributes, class Wall>
class CellList {
public:
    using Memory = typename Acc::Memory;

    explicit CellList(Species<Acc, T, Attributes, Wall>& species) : species_(species) {
        const Queue<Acc>& queue = species.queue();
        species.migrate();
        ends_ = queue.template alloc<Index>(species.domain().cells.product());
        slots_ = queue.template alloc<Index>(species.size());
        const auto list = [&](Index* slots) {
            queue.for_elements(species.slots(), named("CellList", detail::ListByCell{}), std::as_const(species), ends_,
                               slots);
        };
        queue.fill(ends_, 0);
        list(nullptr);
        exclusive_scan(queue, ends_, ends_);
        list(slots_.data());
    }

    CellListView<Acc, T, Attributes> view() const { return {species_.view(), ends_, slots_.data()}; }

private:
    Species<Acc, T, Attributes, Wall>& species_;
    Buffer<Acc, Index> ends_;
    Buffer<Acc, Index> slots_;
};

template <class Acc, class T, class Attributes, class Wall>
inline constexpr bool detail::owns_memory<CellList<Acc, T, Attributes, Wall>> = true;

} // namespace strata
