// Fields on the cells of a domain, with guard cells.
#pragma once

#include <strata/host/queue.hpp>
#include <strata/particle/domain.hpp>

namespace strata {

/// One number for each component of a field. If its bit d is set, the component's value `i` lies at `i + 1/2` along
/// dimension d, and otherwise at `i`, the cell's lower corner.
template <unsigned... Bits>
struct Staggering {
    static constexpr int count = sizeof...(Bits);

    STRATA_INLINE static constexpr bool is_halfway(int component, int d) {
        constexpr unsigned all[] = {Bits...};
        return (all[component] >> d & 1) != 0;
    }
};

/// One component, at the corners.
using OnNodes = Staggering<0>;
/// Where a current lies.
using OnEdges = Staggering<1, 2, 4>;
/// The three components of E, and then those of B.
using OnYeeGrid = Staggering<1, 2, 4, 6, 5, 3>;

/// Enough for particles of order 3 that move by up to a cell.
inline constexpr Index guard_cells = 3;

/// It starts at zero, and arrives in a kernel as a `View<T, 4>` of the component and the cell. Cells run from
/// `-guard_cells` to `cells + guard_cells`.
template <Backend Acc, std::floating_point T, class Places = OnNodes>
class Field {
public:
    using Memory = typename Acc::Memory;

    Field(const Queue<Acc>& queue, const Domain& domain)
        : queue_(queue), domain_(detail::checked_domain("Field", domain)),
          values_(queue.template alloc<T>(with_components(Places::count, domain.cells + 2 * guard_cells))) {
        clear();
    }

    const Domain& domain() const { return domain_; }

    View<T, 4> view() { return values_.view().with_origin(with_components(0, Vec<3>::all(guard_cells))); }
    View<const T, 4> view() const { return const_cast<Field*>(this)->view(); }

    /// Some components, with the guards.
    View<T, 4> components(int first, int count) {
        return values_.sub({first, 0, 0, 0}, with_components(count, domain_.cells + 2 * guard_cells))
            .with_origin(with_components(0, Vec<3>::all(guard_cells)));
    }

    /// All components, without the guards.
    View<T, 4> interior() { return view().sub({0, 0, 0, 0}, with_components(Places::count, domain_.cells)); }
    View<const T, 4> interior() const { return const_cast<Field*>(this)->interior(); }

    void clear() { queue_.fill(values_, 0); }

    /// Copies the cells of these components to their periodic images in the guards, as a gather needs them.
    void fill_guards(int first = 0, int count = Places::count) {
        strata::fill_guards(queue_, components(first, count), periodic_guards());
    }

    /// Moves what has been deposited in periodic guards to the cells of which they are images.
    void fold_guards() { strata::fold_guards(queue_, values_, periodic_guards()); }

private:
    static Vec<4> with_components(Index components, Vec<3> cells) { return {components, cells[0], cells[1], cells[2]}; }

    Vec<4> periodic_guards() const {
        return with_components(0, Vec<3>::generate([&](int d) { return domain_.periodic[d] ? guard_cells : 0; }));
    }

    Queue<Acc> queue_;
    Domain domain_;
    Buffer<Acc, T, 4> values_;
};

template <class Acc, class T, class Places>
inline constexpr bool detail::owns_memory<Field<Acc, T, Places>> = true;

} // namespace strata
