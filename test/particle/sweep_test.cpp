// Gathering and depositing, against sums over B-splines from their definition.
#include "particle/common.hpp"

namespace {

double spline(int order, double x) {
    if (order == 0) return x >= -0.5 && x < 0.5 ? 1 : 0;
    const double half = (order + 1) / 2.0;
    return ((half + x) * spline(order - 1, x + 0.5) + (half - x) * spline(order - 1, x - 0.5)) / order;
}

/// Calls `use(index, weight)` for the points of a periodic grid around a position.
void for_points(int order, Vec<3> cells, const auto& position, const auto& use) {
    double weights[3][6];
    const auto first = Vec<3>::generate([&](int d) { return static_cast<Index>(std::floor(position(d))) - 2; });
    for (int k = 0; k < 18; ++k)
        weights[k / 6][k % 6] = spline(order, position(k / 6) - static_cast<double>(first[k / 6] + k % 6));
    for (Index k = 0; k < 216; ++k) {
        const Vec<3> p = strata::unravel(k, Vec<3>::all(6));
        use(static_cast<std::size_t>(strata::ravel((first + p + 9 * cells) % cells, cells)),
            weights[0][p[0]] * weights[1][p[1]] * weights[2][p[2]]);
    }
}

template <class T>
std::vector<double> charge_of(int order, Vec<3> cells, const test::Tracers<T>& particles, bool absolute = false) {
    std::vector<double> sums(static_cast<std::size_t>(cells.product()));
    for (const auto& one : particles) {
        const auto charge = static_cast<double>(one.attributes.charge);
        for_points(
            order, cells, [&](int d) { return test::position(one, d); },
            [&](std::size_t at, double weight) { sums[at] += weight * (absolute ? std::abs(charge) : charge); });
    }
    return sums;
}

/// Keeps the fields by the particles' slots, and scatters the charge and its negative.
template <class T>
struct Probe {
    STRATA_FN void operator()(auto& particle, View<T, 2> values) const {
        const auto fields = particle.gather();
        for (int c = 0; c < 6; ++c) values(c, particle.slot()) = fields[c];
        values(6, particle.slot()) = strata::convert<T>(strata::attribute<&test::Tracer<T>::id>(particle));
        values(7, particle.slot()) = strata::convert<T>(particle.cell(2)) + particle.offset()[2];
        const auto charge = strata::attribute<&test::Tracer<T>::charge>(particle);
        particle.scatter(charge, -charge);
    }
};

template <class T, int Order>
void probe(const Queue& queue, const strata::Domain& domain, test::Random& random) {
    constexpr double tolerance = sizeof(T) == 4 ? 2e-6 : 1e-14;
    const Index nodes = domain.cells.product();
    const auto given = test::random_tracers<T>(random, 1500, domain.cells, 0);
    strata::Species<Acc, T, test::Tracer<T>> species(queue, domain);
    species.upload(given);
    strata::Field<Acc, T, strata::OnYeeGrid> fields(queue, domain);
    strata::Field<Acc, T, strata::Staggering<0, 0>> densities(queue, domain);
    const auto values = random.values<T>(6 * nodes, -1, 1);
    queue.copy(values, fields.interior());
    fields.fill_guards();
    auto kept = queue.alloc<T>(Vec{8, species.slots()});
    queue.fill(kept, -1);
    strata::sweep<Order>(species, strata::gather_from(fields), strata::densities_into(densities), Probe<T>{}, kept);
    densities.fold_guards();

    const auto all = queue.download(kept);
    const View found(all.data(), kept.extent());
    Index seen = 0;
    REQUIRE(test::first_wrong(species.slots(), [&](Index slot) {
                if (found(6, slot) < 0) return true;
                const auto& one = given[static_cast<std::size_t>(found(6, slot))];
                bool right = std::abs(static_cast<double>(found(7, slot)) - test::position(one, 2)) < tolerance;
                for (int c = 0; c < 6; ++c) {
                    double sum = 0;
                    const auto shifted = [&](int d) {
                        return test::position(one, d) - ((d == c % 3) == (c < 3) ? 0.5 : 0);
                    };
                    for_points(Order, domain.cells, shifted, [&](std::size_t at, double weight) {
                        sum += weight * static_cast<double>((values.data() + c * nodes)[at]);
                    });
                    right = right && std::abs(static_cast<double>(found(c, slot)) - sum) < tolerance;
                }
                return ++seen, right;
            }) == -1);
    REQUIRE(seen == 1500);

    const auto expected = charge_of(Order, domain.cells, given);
    const auto deposited = queue.download(densities.interior());
    REQUIRE(test::first_wrong(2 * nodes, [&](Index i) {
                const double error =
                    static_cast<double>(deposited.data()[i]) - (i < nodes ? 1 : -1) * expected.data()[i % nodes];
                return std::abs(error) < tolerance * (2 + 3000.0 / static_cast<double>(nodes));
            }) == -1);
}

/// For several steps, since a GPU's scales follow the last. At each node, the divergence of the current must match the
/// change of the charge to within `tolerance` of the charge that is around.
template <class T, int Order>
void conserve(const Queue& queue, const strata::Domain& domain, test::Tracers<T> particles, double tolerance) {
    const Vec<3> cells = domain.cells;
    strata::Species<Acc, T, test::Tracer<T>> species(queue, domain);
    species.upload(particles);
    strata::Field<Acc, T, strata::OnEdges> current(queue, domain);
    for (int step = 0; step < 3; ++step) {
        current.clear();
        strata::sweep<Order>(species, strata::NoField{}, strata::current_into(current), test::Drift<T>{});
        current.fold_guards();
        const auto moved = species.download();
        const auto before = charge_of(Order, cells, particles);
        const auto after = charge_of(Order, cells, moved);
        const auto weight = charge_of(3, cells, particles, true);
        const auto flows = queue.download(current.interior());
        const auto flow = [&](int d, Vec<3> node) {
            return static_cast<double>(
                flows.data()[d * cells.product() + strata::ravel((node + cells) % cells, cells)]);
        };
        CAPTURE(step, Order, sizeof(T));
        REQUIRE(test::first_wrong(cells.product(), [&](Index i) {
                    const Vec<3> node = strata::unravel(i, cells);
                    double balance = after.data()[i] - before.data()[i];
                    for (int d = 0; d < 3; ++d)
                        balance += flow(d, node) - flow(d, node - Vec<3>::generate([d](int e) { return e == d; }));
                    double around = 0;
                    for (Index k = 0; k < 27; ++k)
                        around += weight.data()[strata::ravel(
                            (node + cells + strata::unravel(k, Vec{3, 3, 3}) - 1) % cells, cells)];
                    return std::abs(balance) <= tolerance * around + 1e-30;
                }) == -1);
        // The divergence leaves a uniform current open.
        for (int d = 0; d < 3; ++d) {
            double balance = 0;
            double scale = 0;
            for (const auto& one : particles) {
                balance += static_cast<double>(one.attributes.charge) * test::velocity(one, d);
                scale += std::abs(static_cast<double>(one.attributes.charge));
            }
            for (Index i = 0; i < cells.product(); ++i) balance -= flow(d, strata::unravel(i, cells));
            REQUIRE(std::abs(balance) <= tolerance * scale);
        }
        particles = moved;
    }
}

template <class T, int Order>
void check_order(const Queue& queue) {
    test::Random random(64 + Order);
    for (const strata::Domain& domain :
         {strata::Domain{{9, 6, 11}}, {{1, 2, 17}}, {.cells = {5, 7, 1}, .tile = {1, 3, 2}}}) {
        probe<T, Order>(queue, domain, random);
        conserve<T, Order>(queue, domain, test::random_tracers<T>(random, 1500, domain.cells, 0.99),
                           sizeof(T) == 4 ? 1e-6 : 1e-14);
    }
}

} // namespace

TEST_CASE("gathers and densities match the splines, and currents conserve charge", "[sweep]") {
    const Queue queue;
    check_order<float, 1>(queue);
    check_order<float, 2>(queue);
    check_order<float, 3>(queue);
    check_order<double, 2>(queue);
}

TEST_CASE("no crowd overflows a current, and no weak particle is lost beside a strong one", "[sweep]") {
    const Queue queue;
    test::Random random(68);
    const strata::Domain domain{{8, 4, 24}};

    auto crowd = test::random_tracers<float>(random, 40'000, {1, 1, 1}, 0);
    for (auto& one : crowd) one = {{2, 2, 2}, {0.9F, 0.01F, 0.01F}, {0, 3e20F, 0.03F, 0, 0.001F}};
    conserve<float, 2>(queue, domain, crowd, 2e-4);

    // Heavy ones that stay at one end of a tile, and ones 10^12 times lighter at the other.
    auto mixed = test::random_tracers<float>(random, 4000, {1, 4, 24}, 0.05);
    for (auto& one : mixed) {
        one.offset[0] = 0.2F + one.offset[0] / 5;
        one.attributes.v0 /= 10;
        if (one.attributes.id % 2 == 0) one.cell[0] = 4, one.attributes.charge *= 1e-12F;
    }
    strata::Species<Acc, float, test::Tracer<float>> species(queue, domain);
    species.upload(mixed);
    strata::Field<Acc, float, strata::OnEdges> current(queue, domain);
    double expected = 0;
    for (const auto& one : mixed)
        expected += one.cell[0] == 4 ? static_cast<double>(one.attributes.charge) * test::velocity(one, 2) : 0;
    for (int step = 0; step < 3; ++step) {
        current.clear();
        strata::sweep<2>(species, strata::NoField{}, strata::current_into(current), test::Drift<float>{});
        current.fold_guards();
        const auto weak =
            static_cast<double>(strata::reduce(queue, current.interior().sub({2, 3, 0, 0}, {1, 3, 4, 24})));
        REQUIRE(std::abs(weak - expected) < 1e-16);
    }
}
