// The particles of one kind, kept by tile.
#pragma once

#include <strata/particle/migration.hpp>
#include <strata/particle/page_table.hpp>
#include <strata/particle/tile_work.hpp>
#include <strata/particle/walls.hpp>

namespace strata {
namespace detail {

struct SweepAccess;

struct AddListed {
    template <class Add, class P>
    STRATA_FN void operator()(Index i, const Add& add, View<const P> particles) const {
        add(particles[i]);
    }
};

struct ListParticles {
    template <class Species, class P>
    STRATA_FN void operator()(Index i, const Species& species, Index first, View<P> out) const {
        const Index tile = tile_holding<&TileCounts::particles>(species.starts, first + i);
        out[i] = species[species.first_slot(tile) + first + i - species.starts[tile].particles].load();
    }
};

} // namespace detail

/// Its storage grows as needed, and no call drops a particle: one that throws leaves them all. It arrives in an
/// ordinary kernel as a SpeciesView. All its work goes to the queue that it was made with.
template <Backend Acc, std::floating_point T, class Attributes, class Wall = Absorb>
class Species {
    using Table = detail::PageTable<Acc, T, Attributes>;

public:
    using Memory = typename Acc::Memory;
    using Particle = strata::Particle<T, Attributes>;

    Species(const Queue<Acc>& queue, const Domain& domain, Wall wall = {})
        : queue_(queue),
          table_(queue, detail::Tiling(detail::checked_domain("Species", domain), detail::largest_tile<Acc, T>())),
          wall_(std::move(wall)),
          tallies_(queue.template alloc<Index>(Vec{detail::Tallies::rows, table_.tiling().count() + 1})),
          history_(queue.template alloc<detail::SumHistory>(Vec{2, Acc::is_gpu ? table_.tiling().count() : 0})) {
        queue.fill(history_, {});
    }

    const Queue<Acc>& queue() const { return queue_; }
    /// With the tile that is in use.
    const Domain& domain() const { return table_.tiling().domain; }

    /// Particles that `remove` has marked count until they have disappeared.
    Index size() const { return table_.total().particles; }
    /// The extent of a kernel over all particles.
    Index slots() const { return table_.total().pages * Table::Page::size; }
    /// All the memory that it keeps.
    Index bytes() const {
        return table_.bytes() + tallies_.size() * Index{sizeof(Index)} +
               history_.size() * Index{sizeof(detail::SumHistory)};
    }

    SpeciesView<Acc, T, Attributes> view() {
        settled_ = false;
        return table_.view();
    }
    SpeciesView<Acc, T, const Attributes> view() const { return table_.template view<const Attributes>(); }

    /// Calls `kernel(index, add, args...)` for each index, and stores every Particle that it passes to `add`. The
    /// kernel runs twice, and must add the same both times. Offsets outside the cell, and cells beyond a periodic edge,
    /// are brought back. The arguments may include this species. It waits.
    template <Extent E, class Kernel, class... Args>
    void create(E extent, const Kernel& kernel, Args&&... args) {
        add_particles(extent, kernel, args...);
        migrate();
    }

    void upload(std::span<const Particle> particles) {
        const auto listed = queue_.upload(particles);
        // Those that are added lie in their tiles, so only what was unsettled before needs a pass over all.
        const bool was_settled = settled_;
        add_particles(listed.size(), named("upload", detail::AddListed{}), listed);
        queue_.wait();
        settled_ = was_settled;
        migrate();
    }

    /// Up to `count` particles from number `first` on, in no particular order. It waits.
    std::vector<Particle> download(Index first = 0, Index count = INT64_MAX) {
        migrate();
        if (first < 0 || first > size() || count < 0)
            detail::fail("download", {"a species of ", size(), " particles has no ", count, " from ", first, " on"});
        auto listed = queue_.template scratch<Particle>(detail::lesser(count, size() - first));
        queue_.for_elements(listed.size(), named("download", detail::ListParticles{}), table_.view(), first, listed);
        return queue_.download(listed);
    }

    /// Moves the particles that have left their tiles, and drops the removed. A sweep does it by itself. It waits.
    void migrate() {
        if (settled_) return;
        constexpr Name call = "migrate";
        queue_.fill(tallies_, 0);
        const detail::Tallies tallies(tallies_);
        const Index groups = slots() / detail::code_group<typename Table::Page>;
        queue_.for_elements(groups, named(call, detail::CountGone{}), table_.view(), tallies.gone);
        auto offsets = queue_.template scratch<Index>(tallies.gone.size());
        exclusive_scan(queue_, tallies.gone, offsets);
        if (const Index count = queue_.download(offsets.sub(offsets.size() - 1, 1))[0]; count > 0) {
            make_room(count);
            auto travellers = queue_.template scratch<detail::Traveller<T, Attributes>>(room_);
            auto holes = queue_.template scratch<Index>(room_);
            const detail::Vacancies vacancies{tallies, table_.view().starts, offsets, holes};
            queue_.for_elements(groups, named(call, detail::CopyGone{}), table_.view(), open_wall(), tallies,
                                vacancies.offsets, travellers);

            auto next = table_.plan(tallies.gone, tallies.arrivals);
            queue_.for_elements(count, named(call, detail::ListHoles{}), travellers, std::as_const(next.starts),
                                vacancies);
            queue_.for_elements(count, named(call, detail::Shrink{}), travellers, table_.view(),
                                std::as_const(next.starts), vacancies);
            const auto before = table_.adopt(std::move(next));
            queue_.for_elements(count, named(call, detail::Arrive{}), travellers, table_.view(), vacancies);
            if constexpr (wall_has_memory) wall_.close(queue_);
        }
        settled_ = true;
    }

protected:
    Wall& wall() { return wall_; }

private:
    friend detail::SweepAccess;

    /// Migration could invalidate the extent and the arguments, so removed particles stay.
    template <Extent E, class Kernel, class... Args>
    void add_particles(E extent, const Kernel& kernel, Args&... args) {
        queue_.fill(tallies_, 0);
        const detail::Tallies tallies(tallies_);
        detail::Births<Acc, T, Attributes> births{table_.view(), {tallies, table_.view().starts, {}, {}}, false};
        [&](const auto&... bound) {
            queue_.for_elements(extent, kernel, births, bound...);
            const auto before = table_.adopt(table_.plan(tallies.gone, tallies.arrivals));
            births.species = table_.view();
            births.stores = true;
            settled_ = false;
            queue_.for_elements(extent, kernel, births, bound...);
            queue_.for_elements(table_.tiling().count(), named("create", detail::CloseBirths{}), births);
        }(detail::bind(args)...);
    }

    /// Such a wall keeps the particles that it removes.
    static constexpr bool wall_has_memory =
        requires(Wall& wall, Queue<Acc> queue) { wall.open(queue, Index{}), wall.close(queue); };

    auto open_wall() {
        if constexpr (wall_has_memory) return wall_.open(queue_, room_);
        else return wall_;
    }

    /// Counts swing from step to step, and the pool would keep a block of each size. So the room shrinks only late.
    void make_room(Index travellers) {
        roomy_steps_ = travellers < room_ / 4 ? roomy_steps_ + 1 : 0;
        if (travellers > room_ || roomy_steps_ > 100) room_ = travellers + travellers / 8;
    }

    Queue<Acc> queue_;
    Table table_;
    Wall wall_;
    Buffer<Acc, Index, 2> tallies_;
    /// That of the last sweep with a current, and room for the next.
    Buffer<Acc, detail::SumHistory, 2> history_;
    Index sweeps_with_current_ = 0;
    /// For travellers.
    Index room_ = 0;
    int roomy_steps_ = 0;
    /// No particle can have left its tile or been removed.
    bool settled_ = true;
};

template <class Acc, class T, class Attributes, class Wall>
inline constexpr bool detail::owns_memory<Species<Acc, T, Attributes, Wall>> = true;

} // namespace strata
