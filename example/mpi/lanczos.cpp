// The lowest normal modes of an elastic network, by the Lanczos method on any number of ranks. Unit masses sit near the
// points of a lattice, with a spring to each of their 26 neighbours; the layer before the first is held still. LAPACK
// checks the result on the dense matrix.
#include <strata/mpi.hpp>

#include <lapacke.h>

#include <cstdio>

namespace {

using Acc = strata::Default;
using strata::Index;
using strata::Vec;
using strata::View;

constexpr Vec<3> lattice{11, 5, 4};
constexpr std::size_t modes = 6;

struct Network {
    Vec<3> nodes;

    STRATA_FN double position(Vec<3> node, int d) const {
        return static_cast<double>(node[d]) +
               0.4 * strata::Random(7, strata::ravel(node + 1, nodes + 2), static_cast<std::uint32_t>(d))
                         .uniform<double>();
    }

    /// Calls `add(step, c, d, stiffness)` for each spring of the node, and each pair of directions.
    STRATA_FN void for_springs(Vec<3> node, const auto& add) const {
        for (int k = 0; k < 27; ++k) {
            const Vec<3> step = strata::unravel(k, Vec{3, 3, 3}) - 1;
            const Vec<3> other = node + step;
            if (k == 13 || other[0] >= nodes[0] || other[1] < 0 || other[1] >= nodes[1] || other[2] < 0 ||
                other[2] >= nodes[2])
                continue;
            double along[3];
            for (int d = 0; d < 3; ++d) along[d] = position(other, d) - position(node, d);
            const double squared = along[0] * along[0] + along[1] * along[1] + along[2] * along[2];
            for (int c = 0; c < 9; ++c) add(step, c / 3, c % 3, along[c / 3] * along[c % 3] / (squared * squared));
        }
    }
};

/// The Hessian times a displacement. Held nodes lie in guards that stay zero.
struct Forces {
    Network network;
    Vec<3> origin;

    STRATA_FN void operator()(Vec<3> p, View<const double, 4> x, View<double, 4> out) const {
        double sums[3]{};
        network.for_springs(origin + p, [&](Vec<3> step, int c, int d, double stiffness) {
            sums[c] += stiffness * (x(d, p[0], p[1], p[2]) - x(d, p[0] + step[0], p[1] + step[1], p[2] + step[2]));
        });
        for (int c = 0; c < 3; ++c) out(c, p[0], p[1], p[2]) = sums[c];
    }
};

struct Draw {
    STRATA_FN void operator()(Vec<4> p, Vec<3> origin, Vec<3> nodes, View<double, 4> x) const {
        x[p] = strata::Random(8, strata::ravel(origin + Vec{p[1], p[2], p[3]}, nodes), static_cast<std::uint32_t>(p[0]))
                   .uniform<double>();
    }
};

struct Multiply {
    STRATA_FN double operator()(Index i, View<const double> a, View<const double> b) const { return a[i] * b[i]; }
};

struct Overlaps {
    STRATA_FN void operator()(auto block, View<const double, 2> basis, View<const double> w, View<double> out) const {
        const double sum = strata::block_transform_reduce(block, w.size(), strata::Sum{},
                                                          [&](Index i) { return basis(block.index(), i) * w[i]; });
        block.once([&] { out[block.index()] = sum; });
    }
};

struct Subtract {
    STRATA_FN void operator()(Index i, View<const double, 2> basis, View<const double> amounts, View<double> w) const {
        double rest = w[i];
        for (Index k = 0; k < amounts.size(); ++k) rest -= amounts[k] * basis(k, i);
        w[i] = rest;
    }
};

struct Scale {
    STRATA_FN void operator()(Index i, double factor, View<const double> w, View<double> out) const {
        out[i] = factor * w[i];
    }
};

/// Whether the lowest eigenvalues of the tridiagonal matrix, which it leaves in `values`, have converged.
bool has_converged(std::vector<double>& values, std::vector<double> beside, double next_beside) {
    const auto size = static_cast<lapack_int>(values.size());
    std::vector<double> vectors(values.size() * values.size());
    if (values.size() < modes ||
        LAPACKE_dstev(LAPACK_ROW_MAJOR, 'V', size, values.data(), beside.data(), vectors.data(), size) != 0)
        return false;
    return std::all_of(vectors.end() - size, vectors.end() - size + modes,
                       [&](double last) { return std::abs(last * next_beside) < 1e-8; });
}

std::vector<double> by_lanczos(const strata::Ranks& ranks, const Network& network) {
    const strata::Queue queue(ranks.device<Acc>());
    const strata::Decomposition parts(ranks, network.nodes);
    const Vec<4> own{3, parts.extent()[0], parts.extent()[1], parts.extent()[2]};
    const Index size = own.product();
    const Index most_steps = std::min<Index>(500, 3 * network.nodes.product());
    auto basis = queue.alloc<double>(Vec{most_steps, size});
    auto w = queue.alloc<double>(size);
    auto amounts = queue.alloc<double>(most_steps);
    auto padded = queue.alloc<double>(own + Vec{0, 2, 2, 2});
    queue.fill(padded, 0);
    const auto x = padded.view().with_origin({0, 1, 1, 1});
    strata::HaloExchange halo(queue, parts, x);

    queue.for_elements(own, Draw{}, parts.first(), network.nodes, View(w.data(), own));
    std::vector<double> diagonal;
    std::vector<double> beside;
    for (Index step = 0; step < most_steps; ++step) {
        const double length =
            std::sqrt(ranks.all_reduce(strata::transform_reduce(queue, size, strata::Sum{}, Multiply{}, w, w)));
        if (std::vector<double> values = diagonal; step % 10 == 0 && has_converged(values, beside, length))
            return values;
        if (step > 0) beside.push_back(length);
        const View<double> latest = basis.view().slice(step);
        queue.for_elements(size, Scale{}, 1 / length, w, latest);

        queue.copy(View(latest.data(), own), x.sub({0, 0, 0, 0}, own));
        halo.copy_during(x, [&](strata::Box<3> box) {
            const Vec<4> corner{0, box.first[0], box.first[1], box.first[2]};
            queue.for_elements(box.extent, Forces{network, parts.first() + box.first}, x.with_origin(corner),
                               View(w.data(), own).with_origin(corner));
        });

        // Twice against the whole basis, or rounding brings back modes that have been found.
        diagonal.push_back(0);
        for (int pass = 0; pass < 2; ++pass) {
            const View<double> used = amounts.sub(0, step + 1);
            queue.for_blocks(strata::Grid<1>{step + 1, 128}, Overlaps{}, basis, w, used);
            std::vector<double> overlaps = queue.download(used);
            ranks.all_reduce_each(overlaps);
            queue.copy(overlaps, used);
            queue.for_elements(size, Subtract{}, basis, used, w);
            diagonal.back() += overlaps.back();
        }
    }
    throw std::runtime_error("the Lanczos method has not converged");
}

std::vector<double> by_dense_solver(const Network& network) {
    const Index size = 3 * network.nodes.product();
    std::vector<double> storage(static_cast<std::size_t>(size * size));
    const View hessian(storage.data(), Vec{size, size});
    for (Index i = 0; i < network.nodes.product(); ++i) {
        const Vec<3> node = strata::unravel(i, network.nodes);
        network.for_springs(node, [&](Vec<3> step, int c, int d, double stiffness) {
            hessian(3 * i + c, 3 * i + d) += stiffness;
            if (node[0] + step[0] >= 0)
                hessian(3 * i + c, 3 * strata::ravel(node + step, network.nodes) + d) -= stiffness;
        });
    }
    std::vector<double> values(static_cast<std::size_t>(size));
    const auto order = static_cast<lapack_int>(size);
    if (LAPACKE_dsyev(LAPACK_ROW_MAJOR, 'N', 'U', order, storage.data(), order, values.data()) != 0)
        throw std::runtime_error("LAPACK has failed");
    return values;
}

} // namespace

int main() {
    const strata::Ranks ranks;
    const std::vector<double> found = by_lanczos(ranks, {lattice});
    if (ranks.rank() != 0) return 0;
    const std::vector<double> expected = by_dense_solver({lattice});
    std::printf("%zu steps on %d ranks\nmode       frequency    dense solver\n", found.size(), ranks.count());
    bool agree = true;
    for (std::size_t k = 0; k < modes; ++k) {
        std::printf("%4zu  %14.12f  %14.12f\n", k + 1, std::sqrt(found[k]), std::sqrt(expected[k]));
        agree = agree && std::abs(found[k] / expected[k] - 1) < 1e-9;
    }
    return agree ? 0 : 1;
}
