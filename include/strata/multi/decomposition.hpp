// A box of cells, cut into one box for each rank.
#pragma once

#include <strata/multi/ranks.hpp>

#include <array>
#include <optional>

namespace strata {

template <int N>
struct Box {
    Vec<N> first;
    Vec<N> extent;
};

/// The ranks form a grid in row-major order. Along a dimension, their parts differ by at most one cell.
template <int N>
class Decomposition {
public:
    struct Options {
        std::array<bool, std::size_t{N}> periodic{};
        /// The ranks along each dimension. Where it is zero, the cut with the least surface is chosen.
        Vec<N> ranks{};
        /// No part is thinner along a dimension that is cut. A halo of this width then reaches only the next rank.
        Index thinnest = 1;
    };

    /// Throws if the cells cannot be cut for so many ranks.
    Decomposition(Ranks ranks, Vec<N> cells, const Options& options = {})
        : ranks_(ranks), cells_(cells), periodic_(options.periodic) {
        if (detail::checked_volume("Decomposition", cells) == 0)
            detail::fail("Decomposition", {"there are no cells in ", cells});
        std::optional<Vec<N>> best;
        choose(options, 0, ranks.count(), best);
        if (!best)
            detail::fail("Decomposition", {cells, " cells cannot be cut for ", ranks.count(),
                                           " ranks into parts that are at least ", options.thinnest, " thick",
                                           options.ranks == Vec<N>{} ? "" : ", with the ranks that were asked for"});
        grid_ = *best;
        own_ = part_of(ranks.rank());
    }

    const Ranks& ranks() const { return ranks_; }
    Vec<N> cells() const { return cells_; }
    bool is_periodic(int d) const { return periodic_[static_cast<std::size_t>(d)]; }
    /// The ranks along each dimension.
    Vec<N> grid() const { return grid_; }

    /// This rank's part, among all cells.
    Vec<N> first() const { return own_.first; }
    Vec<N> extent() const { return own_.extent; }

    Box<N> part_of(int rank) const {
        const Vec<N> place = unravel(rank, grid_);
        return {start(place), start(place + Index{1}) - start(place)};
    }

    /// Of a cell in the box.
    int owner_of(Vec<N> cell) const {
        return static_cast<int>(ravel(((cell + Index{1}) * grid_ - Index{1}) / cells_, grid_));
    }

    /// The rank so many parts away; none past an edge that is not periodic.
    std::optional<int> neighbour(Vec<N> steps) const {
        Vec<N> place = unravel(ranks_.rank(), grid_) + steps;
        for (int d = 0; d < N; ++d) {
            if (is_periodic(d)) place[d] = detail::wrapped(place[d], grid_[d]);
            if (place[d] < 0 || place[d] >= grid_[d]) return std::nullopt;
        }
        return static_cast<int>(ravel(place, grid_));
    }

    /// The steps to all neighbours along the dimensions that are cut, diagonal ones too, in row-major order.
    std::vector<Vec<N>> directions() const {
        std::vector<Vec<N>> all;
        for (Index code = 0; code < Vec<N>::all(3).product(); ++code) {
            const Vec<N> steps = unravel(code, Vec<N>::all(3)) - Index{1};
            const bool crosses_only_cuts =
                Vec<N>::generate([&](int d) { return grid_[d] == 1 ? steps[d] : 0; }) == Vec<N>{};
            if (steps != Vec<N>{} && crosses_only_cuts && neighbour(steps)) all.push_back(steps);
        }
        return all;
    }

private:
    Vec<N> start(Vec<N> place) const { return cells_ * place / grid_; }

    /// Of equal cuts, the one that leaves the last dimension longest comes first.
    void choose(const Options& options, int d, Index left, std::optional<Vec<N>>& best) {
        if (d == N) {
            if (left == 1 && (!best || surface(grid_) < surface(*best))) best = grid_;
            return;
        }
        for (grid_[d] = detail::lesser(left, detail::greater(1, cells_[d] / detail::greater(1, options.thinnest)));
             grid_[d] > 0; --grid_[d])
            if (left % grid_[d] == 0 && (options.ranks[d] == 0 || options.ranks[d] == grid_[d]))
                choose(options, d + 1, left / grid_[d], best);
    }

    Index surface(Vec<N> grid) const {
        const Vec<N> largest = ceil_div(cells_, grid);
        Index sum = 0;
        for (int d = 0; d < N; ++d) sum += grid[d] > 1 ? largest.product() / largest[d] : 0;
        return sum;
    }

    Ranks ranks_;
    Vec<N> cells_;
    std::array<bool, std::size_t{N}> periodic_;
    Vec<N> grid_{};
    Box<N> own_{};
};

template <int N>
Decomposition(Ranks, Vec<N>, const typename Decomposition<N>::Options& = {}) -> Decomposition<N>;

} // namespace strata
