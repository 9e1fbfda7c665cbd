// Particles that pass from one rank's cells to another's.
#pragma once

#include <strata/multi/decomposition.hpp>
#include <strata/particle/species.hpp>

namespace strata {

/// A rank's own cells, for its species and fields. They are periodic where the rank is its own neighbour.
inline Domain domain_of(const Decomposition<3>& parts, Vec<3> tile = {0, 0, 0}) {
    Domain domain{.cells = parts.extent(), .tile = tile};
    for (int d = 0; d < 3; ++d) domain.periodic[d] = parts.is_periodic(d) && parts.grid()[d] == 1;
    return domain;
}

namespace detail {

/// The edges of a rank's cells, in a kernel.
template <class P, class Wall>
struct RankBorder {
    Wall wall;
    /// Of all cells.
    Tiling whole;
    Box<3> own;
    P* leavers;
    Index* count;

    STRATA_FN bool operator()(P& particle, int /*dimension*/, Index /*cells*/) const {
        particle.cell += own.first;
        if (!CopyGone::meet_walls(particle, whole, wall)) return false;
        bool stays = true;
        unrolled<3>([&](int d) {
            stays &= particle.cell[d] >= own.first[d] && particle.cell[d] < own.first[d] + own.extent[d];
        });
        if (!stays) leavers[atomic_add(*count, 1)] = particle;
        particle.cell -= own.first;
        return stays;
    }
};

/// The wall of a species on a rank's cells. It keeps those that leave them until the next exchange.
template <Backend Acc, class P, class Wall>
class RankWalls {
public:
    RankWalls(const Decomposition<3>& parts, Wall wall) : parts_(parts), wall_(wall) {
        for (const Vec<3> steps : parts.directions()) outboxes_.try_emplace(*parts.neighbour(steps));
        for (const auto& [rank, outbox] : outboxes_) neighbours_.push_back(rank);
    }

    /// A species calls these two around a migration in which at most so many leave their tiles.
    auto open(const Queue<Acc>& queue, Index most) {
        if (!neighbours_.empty()) leavers_ = queue.template scratch<P>(most);
        count_ = queue.template scratch<Index>(1);
        queue.fill(count_, 0);
        const Domain whole{parts_.cells(), {parts_.is_periodic(0), parts_.is_periodic(1), parts_.is_periodic(2)}};
        return RankBorder<P, Wall>{
            wall_, Tiling(whole, whole.cells), {parts_.first(), parts_.extent()}, leavers_.data(), count_.data()};
    }

    void close(const Queue<Acc>& queue) {
        if (neighbours_.empty()) return;
        const Index count = queue.download(count_)[0];
        for (const P& particle : queue.download(leavers_.sub(0, count)))
            outboxes_[parts_.owner_of(particle.cell)].push_back(particle);
        leavers_ = {};
    }

    /// Returns those that arrive, with this rank's cells.
    std::vector<P> exchange() {
        if (outboxes_.size() > neighbours_.size())
            fail("exchange", {"a wall has put a particle past the neighbouring ranks"});
        if (parts_.ranks().world() == nullptr) return {};
        messages_.clear();
        for (auto& [rank, outbox] : outboxes_) messages_.push_back({rank, bytes_of(std::span(outbox))});
        received_.clear();
        parts_.ranks().world()->exchange(messages_, neighbours_, received_);
        for (auto& [rank, outbox] : outboxes_) outbox.clear();
        std::vector<P> arrivals = values_in<P>(received_);
        for (P& particle : arrivals) particle.cell -= parts_.first();
        return arrivals;
    }

private:
    Decomposition<3> parts_;
    Wall wall_;
    std::vector<int> neighbours_;
    Buffer<Acc, P> leavers_;
    Buffer<Acc, Index> count_;
    // These keep their memory from step to step.
    std::map<int, std::vector<P>> outboxes_;
    std::vector<detail::RankMessage> messages_;
    std::vector<std::byte> received_;
};

} // namespace detail

/// A species of which each rank has the particles in its own cells, which it counts from its part's first. `Wall` meets
/// particles at those edges of the whole box that are not periodic, and sees their cells in the whole box.
template <Backend Acc, std::floating_point T, class Attributes, class Wall = Absorb>
class RankSpecies : public Species<Acc, T, Attributes, detail::RankWalls<Acc, Particle<T, Attributes>, Wall>> {
    using Walls = detail::RankWalls<Acc, strata::Particle<T, Attributes>, Wall>;

public:
    RankSpecies(const Queue<Acc>& queue, const Decomposition<3>& parts, Wall wall = {}, Vec<3> tile = {0, 0, 0})
        : Species<Acc, T, Attributes, Walls>(queue, domain_of(parts, tile), Walls(parts, wall)) {}

    /// Sends the particles that have left this rank's cells to their new ranks. All ranks call it, after each sweep
    /// that moves.
    void exchange() {
        this->migrate();
        if (const auto arrivals = this->wall().exchange(); !arrivals.empty()) this->upload(arrivals);
    }
};

template <class Acc, class T, class Attributes, class Wall>
inline constexpr bool detail::owns_memory<RankSpecies<Acc, T, Attributes, Wall>> = true;

} // namespace strata
