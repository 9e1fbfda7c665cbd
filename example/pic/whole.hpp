// Arrays and particles of the whole box, gathered from the ranks' parts. Only rank 0 gets them.
#pragma once

#include "physics.hpp"

namespace pic {

/// One rank's cells among the components of all.
template <class T>
View<T, 4> part_in(std::vector<T>& whole, const Parts& parts, int rank) {
    const auto [first, extent] = parts.part_of(rank);
    const Index components = std::ssize(whole) / parts.cells().product();
    return View(whole.data(), Vec{components, parts.cells()[0], parts.cells()[1], parts.cells()[2]})
        .sub({0, first[0], first[1], first[2]}, {components, extent[0], extent[1], extent[2]});
}

/// `own` has the components of this rank's cells.
template <class T>
std::vector<T> whole_field(const Queue& queue, const Parts& parts, View<const T, 4> own) {
    // A copy of many short rows from a GPU is slow.
    auto dense = queue.scratch<T>(own.extent());
    queue.copy(own, dense);
    std::vector<T> by_rank = parts.ranks().gather(queue.download(dense));
    if (by_rank.empty() || parts.ranks().count() == 1) return by_rank;
    std::vector<T> whole(by_rank.size());
    const T* next = by_rank.data();
    for (int rank = 0; rank < parts.ranks().count(); ++rank) {
        const View<T, 4> part = part_in(whole, parts, rank);
        strata::Queue<strata::Serial>().copy(View(next, part.extent()), part);
        next += part.size();
    }
    return whole;
}

/// Up to `count` particles from number `first` on, counted through the ranks, with their cells in the whole box.
template <class T>
auto whole_particles(Species<T>& species, const Parts& parts, Index first, Index count) {
    std::vector<Index> sizes(static_cast<std::size_t>(parts.ranks().count()));
    sizes.data()[parts.ranks().rank()] = species.size();
    parts.ranks().all_reduce_each(sizes);
    const Index before = std::accumulate(sizes.begin(), sizes.begin() + parts.ranks().rank(), Index{0});
    const auto own_place = [&](Index place) { return std::clamp<Index>(place - before, 0, species.size()); };
    const Index end = first + std::min(count, INT64_MAX - first);
    auto own = species.download(own_place(first), own_place(end) - own_place(first));
    for (auto& particle : own) particle.cell += parts.first();
    return parts.ranks().gather(own);
}

} // namespace pic
