// One pass over a species that gathers fields, runs the user's physics, moves the particles and deposits.
#pragma once

#include <strata/particle/cpu/deposit.hpp>
#include <strata/particle/cpu/gather.hpp>
#include <strata/particle/gpu/deposit.hpp>
#include <strata/particle/species.hpp>

namespace strata {
namespace detail {

template <class Acc, int Order, class Kernel>
struct Sweep;

} // namespace detail

/// What the kernel of a sweep receives: one particle on a GPU, and a pack of them on a CPU. `Real` is a T or a pack.
template <class Page, class Position, class SourceTile, class TargetTile>
class SweptParticle {
public:
    using Real = decltype(index_as<typename decltype(Page{}.offsets(0))::value_type>(Position{}));
    using Int = Like<int, Real>;

    /// Along a dimension of the domain.
    STRATA_INLINE Int cell(int d) const { return cell_[d] + static_cast<int>(corner_[d]); }
    /// Within the cell, from 0 up to 1.
    STRATA_INLINE const Vector3<Real>& offset() const { return offset_; }
    /// An index for the user's own arrays of `species.slots()` elements.
    STRATA_INLINE Position slot() const { return place_ + first_slot_; }

    template <auto Member>
    STRATA_INLINE decltype(auto) attribute() const {
        return page_.attributes().template at<Member>(place_);
    }

    /// The source's components where the particle stood when the sweep began.
    STRATA_INLINE auto gather() const {
        static_assert(requires { source_.gather(cell_, offset_); }, "strata: this sweep has no field to gather from.");
        return source_.gather(cell_, offset_);
    }

    /// Adds one amount to each of the target's densities, around where the particle stood.
    template <class... Amounts>
    STRATA_INLINE void scatter(Amounts... amounts) const {
        const Components<Real, sizeof...(Amounts)> all{{static_cast<Real>(amounts)...}};
        static_assert(
            std::is_same_v<typename TargetTile::Field, detail::Target<Scalar<Real>, sizeof...(Amounts), false>>,
            "strata: scatter needs a target from densities_into, and an amount for each component.");
        target_.add_density(cell_, offset_, all, count());
    }

    /// Moves it, when the kernel has returned, by less than a cell along each dimension. If the target is a current,
    /// this much charge flows along the way. Only the last call counts.
    STRATA_INLINE void move(const Vector3<Real>& cells, Real charge = 0) {
        by_ = cells;
        charge_ = charge;
        changed_ = true;
    }

    /// Removes it after its move, if `where` holds.
    STRATA_INLINE void remove(decltype(Real{} < Real{}) where = true) {
        removed_ = removed_ || where;
        changed_ = true;
    }

private:
    template <class, int, class>
    friend struct detail::Sweep;
    using Code = detail::CellCode;

    STRATA_INLINE SweptParticle(Page page, Position place, Index first_slot, const Vec<3>& corner,
                                const SourceTile& source, TargetTile& target)
        : page_(page), place_(place), first_slot_(first_slot), corner_(corner), source_(source), target_(target) {
        const Int code = convert<int>(View<const std::uint16_t>(page.codes())[place]);
        cell_ = Vector3<Int>::generate([&](int d) { return Code::cell(code, d); });
        offset_ = Vector3<Real>::generate([&](int d) { return View<const Scalar<Real>>(page.offsets(d))[place]; });
    }

    STRATA_INLINE int count() const {
        if constexpr (PackType<Real>) return place_.count;
        else return 1;
    }

    /// `period` is the tile's extent where that is all of a periodic dimension, and otherwise zero.
    template <bool Deposits>
    STRATA_INLINE void finish(const Vector3<int>& extent, const Vector3<int>& period) {
        if (!changed_) return;
        // A little less than a cell, so that rounding cannot take it further than the guards reach.
        constexpr auto most = static_cast<Scalar<Real>>(0.999999);
        const auto fine = strata::fabs(by_[0]) <= most && strata::fabs(by_[1]) <= most && strata::fabs(by_[2]) <= most;
        if (!check(all(fine), "a particle must move by less than a cell, and by a number"))
            by_ = Vector3<Real>::generate([&](int d) { return select(fine, by_[d], 0); });
        const Vector3<Real> to = offset_ + by_;

        decltype(Real{} < Real{}) outside = false;
        Vector3<Int> cell;
        unrolled<3>([&](int d) {
            const Real whole = strata::floor(to[d]);
            page_.offsets(d)[place_] = strata::min(to[d] - whole, detail::below_one<Scalar<Real>>());
            cell[d] = cell_[d] + convert<int>(whole);
            cell[d] += select(cell[d] < 0, period[d], select(cell[d] >= extent[d], -period[d], 0));
            outside = outside || strata::bit_cast<unsigned>(cell[d]) >= static_cast<unsigned>(extent[d]);
        });
        const Int code = select(removed_, Int(Code::removed), Code::of(cell) | select(outside, Code::gone, 0));
        page_.codes()[place_] = convert<std::uint16_t>(code);
        if constexpr (Deposits) target_.add_current(cell_, offset_, to, charge_, count());
    }

    Page page_;
    Position place_;
    Index first_slot_;
    const Vec<3>& corner_;
    const SourceTile& source_;
    TargetTile& target_;
    Vector3<Int> cell_;
    Vector3<Real> offset_;
    Vector3<Real> by_{};
    Real charge_{};
    decltype(Real{} < Real{}) removed_ = false;
    bool changed_ = false;
};

namespace detail {

template <class Acc, int Order, class Kernel>
struct Sweep {
    static constexpr Index threads = Acc::is_gpu ? 256 : 1;
    /// Limiting the registers helps only if the shared memory of as many blocks fits too.
    static constexpr int resident_blocks = requires { typename Acc::has_small_shared_memory; } ? 1 : 3;

    Kernel kernel;

    template <class From, class To>
    struct Tiles {
        typename TileOf<Acc, Order, From>::Storage source;
        typename TileOf<Acc, Order, To>::Storage target;
    };

    /// A CPU's tiles are too large for its shared memory, and lie on the stack.
    template <class T, class Attributes, class From, class To, class Shared, class... Args>
    STRATA_FN void operator()(auto block, View<Shared> shared, const SpeciesView<Acc, T, Attributes>& species,
                              const From& source, const To& target, const Args&... args) const {
        if constexpr (Acc::is_gpu) {
            run(block, shared[0], species, source, target, args...);
        } else {
            Tiles<From, To> tiles;
            run(block, tiles, species, source, target, args...);
        }
    }

    template <class T, class Attributes, class From, class To, class... Args>
    STRATA_INLINE void run(const auto& block, Tiles<From, To>& tiles, const SpeciesView<Acc, T, Attributes>& species,
                           const From& source, const To& target, const Args&... args) const {
        using Page = detail::Page<Acc, T, Attributes>;
        using SourceTile = TileOf<Acc, Order, From>;
        using TargetTile = TileOf<Acc, Order, To>;
        const Index index = tile_holding<&TileCounts::blocks>(species.starts, block.index());
        const Vec<3> corner = species.tiling.origin(index);
        const TilePlace tile{index, corner, species.tiling.extent_at(corner)};
        const Domain& domain = species.tiling.domain;
        const auto extent = Vector3<int>::generate([&](int d) { return tile.extent[d]; });
        const auto period = Vector3<int>::generate(
            [&](int d) { return domain.periodic[d] && tile.extent[d] == domain.cells[d] ? extent[d] : 0; });

        const Index skipped = (block.index() - species.starts[index].blocks) * pages_per_block;
        const Index first_page = species.starts[index].pages + skipped;
        const auto count =
            static_cast<int>(lesser(pages_per_block * Page::size, species.count_in(index) - skipped * Page::size));

        const auto work = [&](int thread) STRATA_INLINE_LAMBDA {
            const SourceTile from(tiles.source, source, tile);
            TargetTile to(tiles.target, target, tile);
            constexpr int width = simd_width<Acc, T>;
            for (int first = thread; first < count; first += int{threads} * width) {
                const Index page = first_page + static_cast<unsigned>(first) / unsigned{Page::size};
                const Index place = static_cast<unsigned>(first) % unsigned{Page::size};
                const auto position = [&] {
                    if constexpr (Acc::is_gpu) return place;
                    else return lanes_from<width>(place, place + count - first);
                }();
                if constexpr (!Acc::is_gpu)
                    if (first + Page::size < count) prefetch_part<width>(species.pages[page + 1], place);
                SweptParticle<Page, std::remove_const_t<decltype(position)>, SourceTile, TargetTile> particle(
                    species.pages[page], position, page * Page::size, corner, from, to);
                kernel(particle, args...);
                particle.template finish<is_current<To>>(extent, period);
            }
            to.finish();
        };
        SourceTile::begin(block, tiles.source, source, tile);
        TargetTile::begin(block, tiles.target, target, tile);
        block.sync_block();
        if constexpr (Acc::is_gpu) block.for_threads([&](auto thread) { work(static_cast<int>(thread.index())); });
        else work(0);
        TargetTile::end(block, tiles.target, target, tile);
    }

    /// Pages lie anywhere, so each pack asks for its share of the next.
    template <int Width, class Page>
    STRATA_INLINE static void prefetch_part(const Page& next, Index place) {
        constexpr Index share = Page::bytes * Width / Page::size;
        for (Index at = 0; at < share; at += 64) simd::prefetch(next.data + place / Width * share + at);
    }
};

struct SweepAccess {
    /// Gives a current the history of the species's last.
    template <class Species, class To>
    static To with_history(Species& species, To target) {
        if constexpr (is_current<To>) {
            if (species.history_.empty()) return target;
            const Index turn = species.sweeps_with_current_++ % 2;
            species.queue_.fill(species.history_.view().slice(turn), {});
            target.last = species.history_.view().slice(1 - turn).data();
            target.next = species.history_.view().slice(turn).data();
        }
        return target;
    }

    template <class Species>
    static Index blocks(const Species& species) {
        return species.table_.total().blocks;
    }
};

template <class T, class F>
void require_cells(const Domain& domain, const F& field) {
    if constexpr (!std::is_same_v<F, NoField>) {
        static_assert(std::is_same_v<typename decltype(field.values)::value_type, T>,
                      "strata: a species and its fields must have the same precision.");
        const Vec<3> cells = without_first(field.values.extent()) - 2 * guard_cells;
        if (cells != domain.cells) fail("sweep", {"the species has ", domain.cells, " cells, but a field ", cells});
    }
}

} // namespace detail

/// Its guards must have been filled.
template <class Acc, class T, class Places>
detail::Source<T, Places> gather_from(const Field<Acc, T, Places>& field) {
    return {field.view()};
}

/// Component d at a cell gains the charge that passes from that node to the next along dimension d, so the change of
/// the charge at the nodes is minus its divergence.
template <class Acc, class T>
detail::Target<T, 3, true> current_into(Field<Acc, T, OnEdges>& field) {
    return {field.view()};
}

template <class Acc, class T, unsigned... Bits>
detail::Target<T, sizeof...(Bits), false> densities_into(Field<Acc, T, Staggering<Bits...>>& field) {
    static_assert(((Bits == 0) && ...), "strata: densities lie on the nodes.");
    return {field.view()};
}

/// Calls `kernel(particle, args...)` for all particles, with shapes of this order, and then migrates them. `source`
/// comes from gather_from, and `target` from current_into or densities_into; either may be NoField. It waits.
template <int Order, class Acc, class T, class Attributes, class Wall, class From, class To, class K, class... Args>
void sweep(Species<Acc, T, Attributes, Wall>& species, const From& source, const To& target, const K& kernel,
           Args&&... args) {
    using Sweep = detail::Sweep<Acc, Order, detail::KernelOf<K>>;
    using Shared = std::conditional_t<Acc::is_gpu, typename Sweep::template Tiles<From, To>, char>;
    static_assert(!detail::is_wrapped_lambda<detail::KernelOf<K>>,
                  "strata: under nvcc, the kernel of a sweep must be a functor.");
    detail::require_cells<T>(species.domain(), source);
    detail::require_cells<T>(species.domain(), target);
    if constexpr (requires { source.values, target.values; })
        if (detail::overlap(source.values, target.values)) detail::fail("sweep", {"the source is also the target"});
    species.migrate();
    species.queue().for_blocks(Grid<1>{detail::SweepAccess::blocks(species), Sweep::threads},
                               named(detail::name_of(kernel), Sweep{detail::kernel_of(kernel)}),
                               shared_array<Shared>(1), species, source,
                               detail::SweepAccess::with_history(species, target), args...);
    species.migrate();
}

} // namespace strata
