// Every rank runs all of these. They hold for any number of ranks, and without MPI.
#include "support/support.hpp"

#include <strata/mpi.hpp>
#include <strata/particle.hpp>

namespace {

using strata::Decomposition;
using strata::Ranks;

struct Affine {
    unsigned factor, offset;
};

/// Not commutative.
struct Compose {
    Affine operator()(Affine a, Affine b) const { return {a.factor * b.factor, a.offset * b.factor + b.offset}; }
};

/// The cell of the whole box that a position of a rank's array stands for, if there is one.
std::optional<Vec<3>> cell_at(const Decomposition<3>& parts, int rank, Vec<3> position) {
    Vec<3> cell = parts.part_of(rank).first + position;
    for (int d = 0; d < 3; ++d) {
        if (parts.is_periodic(d)) cell[d] = (cell[d] + 10 * parts.cells()[d]) % parts.cells()[d];
        if (cell[d] < 0 || cell[d] >= parts.cells()[d]) return std::nullopt;
    }
    return cell;
}

struct Tag {
    int number;
    float vx, vy, vz;
};

struct Drift {
    STRATA_FN void operator()(auto& particle) const {
        particle.move({{strata::attribute<&Tag::vx>(particle), strata::attribute<&Tag::vy>(particle),
                        strata::attribute<&Tag::vz>(particle)}});
    }
};

} // namespace

TEST_CASE("ranks reduce, broadcast and gather", "[ranks]") {
    const Ranks ranks;
    const auto affine_of = [](int rank) {
        return Affine{3U + static_cast<unsigned>(rank), 7U * static_cast<unsigned>(rank) + 1};
    };
    Affine expected{1, 0};
    std::vector<int> all;
    for (int rank = 0; rank < ranks.count(); ++rank) {
        expected = Compose{}(expected, affine_of(rank));
        all.insert(all.end(), static_cast<std::size_t>(rank % 3 * 40'000), rank);
    }
    REQUIRE(ranks.all_reduce(affine_of(ranks.rank()), strata::Reduction{Compose{}, Affine{1, 0}}).offset ==
            expected.offset);
    REQUIRE(ranks.all_reduce(ranks.rank() == 1 ? NAN : static_cast<float>(-ranks.rank()), strata::Max{}) == 0);

    const int last = ranks.count() - 1;
    std::vector<int> own = test::repeated(ranks.rank() % 3 * 40'000, ranks.rank());
    REQUIRE_SAME(ranks.gather(own, last), ranks.rank() == last ? all : std::vector<int>());
    own = test::repeated(3, ranks.rank());
    ranks.broadcast(own, last);
    ranks.all_reduce_each(own);
    REQUIRE_SAME(own, test::repeated(3, last * ranks.count()));
    REQUIRE_ERROR(ranks.broadcast(own, last + 1), "there is no rank");
}

#if defined(STRATA_HAS_MPI)
TEST_CASE("ranks may be those of a communicator", "[ranks]") {
    const Ranks all;
    int has_started = 0;
    MPI_Initialized(&has_started);
    if (has_started == 0) {
        REQUIRE_ERROR(Ranks(MPI_COMM_WORLD), "between MPI_Init and MPI_Finalize");
        return;
    }
    MPI_Comm same_parity = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, all.rank() % 2, all.rank(), &same_parity);
    if (all.rank() % 2 == 0) {
        const Ranks even(same_parity);
        REQUIRE(even.rank() == all.rank() / 2);
        REQUIRE(even.all_reduce(1) == (all.count() + 1) / 2);
    }
    MPI_Comm_free(&same_parity);
    REQUIRE_ERROR(Ranks(MPI_COMM_NULL), "MPI_COMM_NULL");
    REQUIRE(all.all_reduce(1) == all.count());
}
#endif

TEST_CASE("the exact sum does not depend on the split", "[ranks]") {
    const Ranks ranks;
    const Queue queue(ranks.device<Acc>());
    test::Random random(82);
    std::vector<double> values(10'007);
    for (double& value : values) value = std::ldexp(random.uniform(-1, 1), static_cast<int>(random.between(-300, 300)));
    const auto all = queue.upload(values);
    const Decomposition parts(ranks, Vec<1>(all.size()));
    REQUIRE(strata::exact_sum(ranks, queue, all.sub(parts.first()[0], parts.extent()[0])) ==
            strata::exact_sum(queue, all));
}

TEST_CASE("halos agree with the whole array", "[ranks]") {
    const Ranks ranks;
    const Queue queue(ranks.device<Acc>());
    test::Random random(83);
    for (int round = 0; round < 12; ++round) {
        const Index width = random.between(1, 3);
        const Vec<3> cells{random.between(8, 9) * width + random.between(0, 5), random.between(1, 13),
                           random.between(1, 13)};
        const auto flip = [&] { return random.between(0, 1) == 1; };
        const Decomposition parts(ranks, cells, {.periodic = {flip(), flip(), flip()}, .thinnest = width});
        // In odd rounds, the guards on the two sides differ.
        const auto draw_widths = [&] {
            return round % 2 == 0 ? Vec{width, width, width}
                                  : Vec{random.between(0, width), random.between(0, width), random.between(0, width)};
        };
        const Vec<3> lower = draw_widths();
        const Vec<3> upper = draw_widths();
        const auto padded = [&](int rank) { return parts.part_of(rank).extent + lower + upper; };
        const auto start = [](int rank, Index i) { return static_cast<int>((i * 31 + rank * 7) % 1000); };
        const Vec<3> own = padded(ranks.rank());
        std::vector<int> values(static_cast<std::size_t>(2 * own.product()));
        for (Index i = 0; i < std::ssize(values); ++i) test::indexed(values)[i] = start(ranks.rank(), i);
        auto array = queue.upload(values, Vec{2, own[0], own[1], own[2]});
        const auto view = array.view().with_origin({0, lower[0], lower[1], lower[2]});

        // Each cell gains all that stand for it, on any rank, and the guards then copy it.
        std::vector<int> sums(static_cast<std::size_t>(2 * cells.product()));
        const auto sum_for = [&](int rank, Index i) -> int* {
            const auto cell = cell_at(parts, rank, strata::unravel(i % padded(rank).product(), padded(rank)) - lower);
            return cell ? sums.data() + i / padded(rank).product() * cells.product() + strata::ravel(*cell, cells)
                        : nullptr;
        };
        for (int rank = 0; rank < ranks.count(); ++rank)
            for (Index i = 0; i < 2 * padded(rank).product(); ++i)
                if (int* const sum = sum_for(rank, i)) *sum += start(rank, i);

        strata::HaloExchange halo(queue, parts, view);
        halo.add(view);
        Index covered = 0;
        halo.copy_during(view, [&](strata::Box<3> box) { covered += box.extent.product(); });
        REQUIRE(covered == parts.extent().product());
        values = queue.download(array);
        REQUIRE(test::first_wrong(std::ssize(values), [&](Index i) {
                    return sum_for(ranks.rank(), i) == nullptr || test::indexed(values)[i] == *sum_for(ranks.rank(), i);
                }) == -1);
        REQUIRE(parts.owner_of(parts.first() + parts.extent() - 1) == ranks.rank());
        REQUIRE_ERROR(halo.copy(array.view()), "it is for views from");
        REQUIRE_ERROR(strata::HaloExchange(queue, parts, view, {.width = 4}), "lacks", "4 guards");
    }
    if (ranks.count() > 1) REQUIRE_ERROR(Decomposition(ranks, Vec{3, 3}, {.thinnest = 2}), "cannot be cut");
}

TEST_CASE("particles cross ranks and meet the walls of the whole box", "[ranks]") {
    using Wall = strata::Reflect<&Tag::vx, &Tag::vy, &Tag::vz>;
    using Particle = strata::Particle<float, Tag>;
    const Ranks ranks;
    const Queue queue(ranks.device<Acc>());
    const Decomposition parts(ranks, Vec{9, 7, 5}, {.periodic = {true, false, true}});
    strata::RankSpecies<Acc, float, Tag, Wall> spread(queue, parts);
    strata::Species<Acc, float, Tag, Wall> whole(queue, {parts.cells(), {true, false, true}});

    // Most start in one corner, so that messages differ widely in size. Sixteenths add up exactly.
    test::Random random(84);
    const auto sixteenths = [&](Index low, Index high) { return static_cast<float>(random.between(low, high)) / 16; };
    std::vector<Particle> all;
    std::vector<Particle> own;
    for (int number = 0; number < 3000; ++number) {
        const Vec<3> cell =
            Vec<3>::generate([&](int d) { return number % 10 == 0 ? random.between(0, parts.cells()[d] - 1) : 0; });
        all.push_back({cell,
                       {{0.03125F, 0.53125F, 0.78125F}},
                       {number, sixteenths(-15, 15), sixteenths(-15, 15), sixteenths(-15, 15)}});
        if (parts.owner_of(cell) == ranks.rank())
            own.push_back({cell - parts.first(), all.back().offset, all.back().attributes});
    }
    whole.upload(all);
    spread.upload(own);
    for (int step = 0; step < 15; ++step) {
        strata::sweep<1>(whole, strata::NoField{}, strata::NoField{}, Drift{});
        strata::sweep<1>(spread, strata::NoField{}, strata::NoField{}, Drift{});
        spread.exchange();
    }
    REQUIRE(ranks.all_reduce(spread.size()) == 3000);
    for (const Particle& particle : whole.download())
        all[static_cast<std::size_t>(particle.attributes.number)] = particle;
    own = spread.download();
    REQUIRE(std::ranges::all_of(own, [&](const Particle& particle) {
        const Particle& twin = all[static_cast<std::size_t>(particle.attributes.number)];
        return particle.cell + parts.first() == twin.cell && particle.offset[1] == twin.offset[1] &&
               particle.attributes.vy == twin.attributes.vy;
    }));
}

TEST_CASE("ranks get the devices near them, in equal numbers", "[ranks]") {
    using strata::detail::assign_devices;
    REQUIRE(assign_devices({{0, 0, 8, 8}, {0, 0, 8, 8}, {8, 8, 0, 0}, {8, 8, 0, 0}}) == std::vector{2, 3, 0, 1});
    REQUIRE(assign_devices({{0, 4}, {0, 4}, {4, 0}, {4, 0}}) == std::vector{1, 1, 0, 0});
    REQUIRE(assign_devices({{4, 0}, {4, 0}, {4, 0}}) == std::vector{0, 1, 0});
}
