// Workloads that follow lists of indices.
#pragma once

#include "harness.hpp"

#include <deque>

namespace bench {

struct NeighbourForces {
    STRATA_FN void operator()(auto i, View<const float, 2> at, View<const int, 2> neighbours,
                              View<float, 2> out) const {
        const auto x = at(0, i), y = at(1, i), z = at(2, i);
        std::remove_const_t<decltype(x)> fx = 0, fy = 0, fz = 0;
        for (Index k = 0; k < neighbours.extent(0); ++k) {
            const auto j = neighbours(k, i);
            const auto dx = x - strata::gather(&at(0, 0), j), dy = y - strata::gather(&at(1, 0), j),
                       dz = z - strata::gather(&at(2, 0), j);
            const auto squared = dx * dx + dy * dy + dz * dz;
            const auto force = strata::select(squared < cut_off_squared, pair_force(squared), 0.0F);
            fx += force * dx, fy += force * dy, fz += force * dz;
        }
        out(0, i) = fx;
        out(1, i) = fy;
        out(2, i) = fz;
    }
};

/// Atoms on a shaken cubic lattice, each with the 124 nearest sites, round the edges, as its neighbours.
inline void molecular_dynamics(Harness& harness, Index side) {
    constexpr Index each = 124;
    const Queue& queue = harness.queue;
    const auto box = Vec<3>::all(side);
    const Index atoms = box.product();
    const auto position = [&](Index i) {
        const Index site = strata::unravel(i % atoms, box)[static_cast<int>(i / atoms)];
        return static_cast<float>(1.1 * static_cast<double>(site) + Uniform{23, -0.1, 0.1}(i));
    };
    const auto neighbour = [&](Index i) {
        const Vec<3> step = strata::unravel((i / atoms + 63) % 125, Vec<3>::all(5)) - 2;
        return strata::ravel((strata::unravel(i % atoms, box) + step + side) % side, box);
    };
    const auto at = queue.upload(tabulate<float>(3 * atoms, position), Vec{3, atoms});
    const auto neighbours = queue.upload(tabulate<int>(each * atoms, neighbour), Vec{each, atoms});
    auto out = queue.alloc<float>(at.extent());
    const Check check = harness.each_of(out, [&](Index i, float value) {
        if (i % (atoms / 512 | 1) != 0) return value != 99;
        double sum = 0;
        for (Index k = 0; k < each; ++k) {
            const Index j = neighbour(k * atoms + i % atoms);
            const auto distance = [&](Index d) {
                return static_cast<double>(position(d * atoms + i % atoms) - position(d * atoms + j));
            };
            const double r = std::hypot(distance(0), distance(1), distance(2));
            if (r < 3) sum += (48 * std::pow(r, -14) - 24 * std::pow(r, -8)) * distance(i / atoms);
        }
        // A pair right at the cut-off may fall on either side.
        return near(value, sum, 0.012);
    });
    harness.costs((4 * each + 24) * atoms, 21 * each * atoms);
    harness.measure("packs", check, [&] {
        strata::for_packs<strata::simd_width<Acc, float>>(queue, atoms, NeighbourForces{}, at, neighbours, out);
    });
    harness.measure_twin("plain", true, check,
                         [&](auto) { twin::lennard_jones(out.data(), at.data(), neighbours.data(), atoms, each); });
}

/// Compressed rows.
struct Sparse {
    std::vector<int> offsets{0};
    std::vector<int> columns;
};

struct RowTimesVector {
    STRATA_FN void operator()(Index row, View<const int> offsets, const int* columns, const float* values,
                              const float* x, float* y) const {
        constexpr int width = strata::simd_width<Acc, float>;
        const auto lane = strata::Pack<int, width>::generate([](int k) { return k; });
        strata::Pack<float, width> sums = 0;
        for (int k = offsets[row], end = offsets[row + 1]; k < end; k += width) {
            const auto inside = lane + k < end;
            sums += strata::load(values + k, inside) * strata::gather(x, strata::load(columns + k, inside), inside);
        }
        y[row] = strata::reduce_lanes(sums);
    }
};

/// Rows have from 1 to 63 entries, within 4,096 of the diagonal.
inline void spmv(Harness& harness, Index rows) {
    const Queue& queue = harness.queue;
    Sparse matrix;
    for (Index row = 0; row < rows; ++row) {
        const auto count = static_cast<Index>(Uniform{24, 1, 64}(row));
        for (Index k = 0; k < count; ++k) {
            const auto shift = static_cast<Index>((static_cast<double>(k) + Uniform{25}(64 * row + k)) * 8192) / count;
            matrix.columns.push_back(static_cast<int>((row + shift + 4096 * (rows - 1)) % rows));
        }
        matrix.offsets.push_back(static_cast<int>(matrix.columns.size()));
    }
    const auto offsets = queue.upload(matrix.offsets);
    const auto columns = queue.upload(matrix.columns);
    const auto values = harness.random<float>(columns.size(), {26});
    const auto x = harness.random<float>(rows, {27});
    auto y = queue.alloc<float>(rows);
    const Check check = harness.each_of(y, [&](Index row, float value) {
        double sum = 0;
        for (Index k = matrix.offsets.data()[row]; k < matrix.offsets.data()[row + 1]; ++k)
            sum += Uniform{26}(k)*Uniform{27}(matrix.columns.data()[k]);
        return near(value, sum, 1e-4);
    });
    harness.costs(8 * columns.size() + 12 * rows, 2 * columns.size());
    harness.measure("elements, packs", check, [&] {
        queue.for_elements(rows, RowTimesVector{}, offsets, columns.data(), values.data(), x.data(), y.data());
    });
    harness.measure_twin("plain", true, check, [&](auto) {
        twin::spmv(y.data(), offsets.data(), columns.data(), values.data(), x.data(), rows);
    });
}

/// While the frontier is small it claims its neighbours; when it is large, the other vertices look for one neighbour in
/// it (Beamer's method).
struct Advance {
    STRATA_FN void operator()(Index v, int level, bool inward, View<const int> offsets, const int* targets,
                              View<int> levels) const {
        if (strata::atomic_load(levels[v]) != (inward ? -1 : level)) return;
        for (int edge = offsets[v], end = offsets[v + 1]; edge < end; ++edge) {
            int& other = levels[targets[edge]];
            if (strata::atomic_load(other) != (inward ? level : -1)) continue;
            strata::atomic_store(inward ? levels[v] : other, level + 1);
            if (inward) return;
        }
    }
};

struct IsOnLevel {
    STRATA_FN int operator()(Index v, int level, View<const int> levels) const { return levels[v] == level ? 1 : 0; }
};

/// An undirected random graph with a mean degree of 16.
inline void breadth_first(Harness& harness, Index vertices) {
    const Queue& queue = harness.queue;
    const auto ends = tabulate<std::size_t>(16 * vertices, Uniform{28, 0, static_cast<double>(vertices)});
    Sparse graph{std::vector<int>(static_cast<std::size_t>(vertices) + 1), std::vector<int>(ends.size())};
    for (const std::size_t end : ends) ++graph.offsets[end];
    std::inclusive_scan(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
    for (std::size_t k = 0; k < ends.size(); ++k)
        graph.columns.data()[--graph.offsets[ends[k]]] = static_cast<int>(ends[k ^ 1]);

    std::vector<int> expected(static_cast<std::size_t>(vertices), -1);
    expected[0] = 0;
    for (std::deque<int> open{0}; !open.empty(); open.pop_front()) {
        for (int edge = graph.offsets.data()[open[0]]; edge < graph.offsets.data()[open[0] + 1]; ++edge) {
            int& level = expected.data()[graph.columns.data()[edge]];
            if (level < 0) level = expected.data()[open[0]] + 1, open.push_back(graph.columns.data()[edge]);
        }
    }

    const auto offsets = queue.upload(graph.offsets);
    const auto targets = queue.upload(graph.columns);
    auto levels = queue.alloc<int>(vertices);
    const auto start = [&] { queue.fill(levels, -1), queue.fill(levels.sub(0, 1), 0); };
    const Check check = harness.equal(levels, expected);
    harness.costs(4 * targets.size() + 8 * vertices);
    harness.measure("elements", check, [&] {
        start();
        int level = 0;
        for (Index frontier = 1, left = vertices - 1; frontier > 0; left -= frontier) {
            queue.for_elements(vertices, Advance{}, level, 14 * frontier > left, offsets, targets.data(), levels);
            frontier = strata::transform_reduce(queue, vertices, strata::Sum{}, IsOnLevel{}, ++level, levels);
        }
    });
    harness.measure_twin("plain", true, check, [&](auto) {
        start(), queue.wait();
        twin::breadth_first(levels.data(), offsets.data(), targets.data(), vertices);
    });
}

} // namespace bench
