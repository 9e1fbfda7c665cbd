#include "particle/common.hpp"

namespace {

using Tracer = test::Tracer<float>;
using Traced = strata::Particle<float, Tracer>;
using strata::NoField;

template <class Wall = strata::Absorb>
using Species = strata::Species<Acc, float, Tracer, Wall>;

template <class Wall>
void drift(Species<Wall>& species) {
    strata::sweep<1>(species, NoField{}, NoField{}, test::Drift<float>{});
}

/// A wall of the user's: it reflects at the lower edges, and counts those that it takes at the upper.
struct Collector {
    Index* taken;

    STRATA_FN bool operator()(Traced& particle, int d, Index cells) const {
        if (particle.cell[d] < 0) return strata::Reflect<&Tracer::v0, &Tracer::v1, &Tracer::v2>{}(particle, d, cells);
        return strata::atomic_add(*taken, 1), false;
    }
};

struct Careless {
    STRATA_FN bool operator()(Traced& /*particle*/, int /*d*/, Index /*cells*/) const { return true; }
};

struct Inject {
    STRATA_FN void operator()(Index i, const auto& add, std::uint32_t step) const {
        strata::Random random(60, i, step);
        for (Index k = 0; k < i % 3; ++k)
            add({{0, 0, 0},
                 {0.5F, 9 * random.uniform(), 30 * random.uniform()},
                 {0, 1, random.uniform() * 0.9F, 0.3F, 0}});
    }
};

/// Those with even numbers split in two.
struct Split {
    STRATA_FN void operator()(Index slot, const auto& add, const auto& parents) const {
        if (!parents.holds(slot) || strata::attribute<&Tracer::id>(parents[slot]) % 2 != 0) return;
        Traced child = parents[slot].load();
        child.attributes.id += 100'000;
        child.offset[2] += 7;
        add(child);
    }
};

struct Fickle {
    STRATA_FN void operator()(Index /*i*/, const auto& add, View<int> runs, int adding_run) const {
        if (strata::atomic_add(runs[0], 1) == adding_run) add({});
    }
};

struct RemoveThirds {
    STRATA_FN void operator()(auto& particle) const {
        particle.remove(strata::attribute<&Tracer::id>(particle) % 3 == 0);
    }
};

/// All but the lowest number merge into it.
struct Merge {
    STRATA_FN void operator()(Vec<3> cell, const auto& list) const {
        const auto here = list[cell];
        Index lowest = 0;
        for (Index k = 0; k < here.size(); ++k)
            if (strata::attribute<&Tracer::id>(here[k]) < strata::attribute<&Tracer::id>(here[lowest])) lowest = k;
        for (Index k = 0; k < here.size(); ++k) {
            strata::check(here[k].load().cell == cell, "in its cell");
            if (k == lowest) continue;
            strata::attribute<&Tracer::charge>(here[lowest]) += strata::attribute<&Tracer::charge>(here[k]);
            here[k].remove();
        }
    }
};

} // namespace

TEST_CASE("fast particles migrate through any tiling, and all arrive where they should", "[species]") {
    const Queue queue = test::each_queue();
    test::Random random(61);
    for (int round = 0; round < 12; ++round) {
        const auto cells = Vec<3>::generate([&](int) { return random.between(1, round % 3 == 0 ? 3 : 19); });
        Species<> species(queue, {.cells = cells, .tile = Vec<3>::generate([&](int) { return random.between(0, 9); })});
        // Some rounds start with all in one cell, whose tile then needs several blocks.
        const auto given = test::random_tracers<float>(random, round == 1 ? 0 : random.between(1, 40'000),
                                                       round % 4 == 2 ? Vec{1, 1, 1} : cells, 0.99);
        species.upload(given);
        for (int step = 0; step < 9; ++step) drift(species);
        const auto found = test::by_id(species);
        REQUIRE(found.size() == given.size());
        REQUIRE(test::first_wrong(std::ssize(given), [&](Index i) {
                    const Traced &before = given.data()[i], &after = found.data()[i];
                    bool right = after.attributes.id == i && after.attributes.charge == before.attributes.charge;
                    for (int d = 0; d < 3; ++d) {
                        const double error =
                            test::position(after, d) - test::position(before, d) - 9 * test::velocity(before, d);
                        right = right && std::abs(std::remainder(error, static_cast<double>(cells[d]))) < 2e-6 &&
                                after.cell[d] >= 0 && after.cell[d] < cells[d] && after.offset[d] >= 0 &&
                                after.offset[d] < 1;
                    }
                    return right;
                }) == -1);
    }
}

TEST_CASE("reflecting walls fold the paths", "[species]") {
    const Queue queue;
    test::Random random(62);
    const Vec cells{5, 1, 11};
    Species<strata::Reflect<&Tracer::v0, &Tracer::v1, &Tracer::v2>> species(queue, {cells, {false, false, false}});
    const auto given = test::random_tracers<float>(random, 3000, cells, 0.9);
    species.upload(given);
    for (int step = 0; step < 40; ++step) drift(species);
    const auto found = test::by_id(species);
    REQUIRE(found.size() == given.size());
    REQUIRE(test::first_wrong(3 * 3000, [&](Index i) {
                const auto d = static_cast<int>(i % 3);
                const double free =
                    test::position(given.data()[i / 3], d) + 40 * test::velocity(given.data()[i / 3], d);
                return std::abs(std::abs(std::remainder(free, 2 * static_cast<double>(cells[d]))) -
                                test::position(found.data()[i / 3], d)) < 1e-5;
            }) == -1);
}

TEST_CASE("what is injected equals what is absorbed and what is left, in steady memory", "[species]") {
    const Queue queue = test::each_queue();
    auto taken = queue.upload(std::vector<Index>{0});
    const strata::Domain domain{{6, 9, 13}, {false, true, true}};
    Species<Collector> species(queue, domain, {taken.data()});
    Species<> absorbed(queue, domain);
    for (std::uint32_t step = 1; step <= 120; ++step) {
        species.create(300, Inject{}, step);
        absorbed.create(300, Inject{}, step);
        drift(species);
        drift(absorbed);
        REQUIRE(species.size() + queue.download(taken)[0] == 300 * step);
        REQUIRE(absorbed.size() == species.size());
    }
    REQUIRE(queue.download(taken)[0] > 3 * species.size());
    REQUIRE(species.bytes() < 60 * species.slots());
}

TEST_CASE("kernels split, remove and merge particles", "[species]") {
    const Queue queue = test::each_queue();
    test::Random random(63);
    const Vec cells{3, 10, 9};
    Species<> species(queue, {cells});
    auto expected = test::random_tracers<float>(random, 5000, cells, 0);
    species.upload(expected);

    species.create(species.slots(), Split{}, species);
    for (int id = 0; id < 5000; id += 2) {
        Traced& child = expected.emplace_back(Traced(expected.data()[id]));
        child.attributes.id += 100'000;
        child.cell[2] = (child.cell[2] + 7) % 9;
    }
    strata::sweep<1>(species, NoField{}, NoField{}, RemoveThirds{});
    std::erase_if(expected, [](const Traced& one) { return one.attributes.id % 3 == 0; });
    REQUIRE(species.size() == std::ssize(expected));

    queue.for_elements(cells, Merge{}, strata::CellList(species));
    const auto found = test::by_id(species);
    REQUIRE(std::ssize(found) == cells.product());
    for (const Traced& one : found) {
        double charge = 0;
        for (const Traced& other : expected)
            charge += other.cell == one.cell ? static_cast<double>(other.attributes.charge) : 0;
        REQUIRE(std::ranges::find(expected, one.cell, &Traced::cell)->attributes.id == one.attributes.id);
        REQUIRE(std::abs(static_cast<double>(one.attributes.charge) - charge) < 1e-4);
    }
}

TEST_CASE("mistakes throw, and lose no particle", "[species]") {
    const Queue queue = test::each_queue();
    REQUIRE_ERROR(Species<>(queue, {{4, 0, 4}}), "{4, 0, 4}");
    const strata::Domain domain{{4, 4, 20}, {false, true, true}};
    Species<> species(queue, domain);
    const test::Tracers<float> given{{{0, 0, 7}, {0.5F, 0.5F, 0.5F}, {0, 1, 0, 0, 0.9F}},
                                     {{1, 1, 1}, {}, {1, 1, 0, 1.5F, 0}},
                                     {{2, 2, 2}, {}, {2, 1, NAN, 0, 0}}};
    species.upload(given);
    REQUIRE_ERROR(drift(species), "less than a cell");
    REQUIRE_ERROR(species.upload(test::Tracers<float>{{{-1, 0, 0}, {}, {}}}), "must lie in the domain");
    for (const int adding_run : {0, 1})
        REQUIRE_ERROR(species.create(1, Fickle{}, queue.upload(std::vector{0}), adding_run), "both of its runs");
    const strata::Field<Acc, float> other(queue, {{4, 4, 4}});
    REQUIRE_ERROR(strata::sweep<1>(species, strata::gather_from(other), NoField{}, RemoveThirds{}), "{4, 4, 20}",
                  "{4, 4, 4}");
    const auto found = test::by_id(species);
    REQUIRE(found.size() == 3);
    REQUIRE(found[0].cell == Vec{0, 0, 8});
    REQUIRE(found[1].cell == Vec{1, 1, 1});

    Species<Careless> stray(queue, domain);
    stray.upload(test::Tracers<float>{{{0, 0, 0}, {}, {0, 1, -0.5F, 0, 0}}});
    REQUIRE_ERROR(drift(stray), "a wall must bring");
    REQUIRE(stray.size() == 1);
}
