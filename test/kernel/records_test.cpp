#include "support/support.hpp"

#if __has_include(<boost/pfr/core.hpp>)
#include <strata/records.hpp>

namespace {

struct Particle {
    std::uint8_t kind;
    double x;
    float weight;
    float speed;
    std::int16_t cell;
    bool operator==(const Particle&) const = default;
};

struct Push {
    STRATA_FN void operator()(auto i, Index shift, auto particles) const {
        particles.template at<&Particle::x>(i + shift) +=
            strata::convert<double>(particles.template at<&Particle::speed>(i + shift));
    }
};

struct SwapWeightAndSpeed {
    STRATA_FN void operator()(Index i, auto particles) const {
        const Particle old = particles.load(i);
        particles.store(i, {old.kind, old.x, old.speed, old.weight, old.cell});
    }
};

std::vector<Particle> random_particles(Index count) {
    test::Random random(37);
    const auto next = [&] { return static_cast<float>(random.between(0, 100)); };
    std::vector<Particle> particles(static_cast<std::size_t>(count));
    for (Particle& one : particles)
        one = {static_cast<std::uint8_t>(next()), static_cast<double>(next()), next(), next(),
               static_cast<std::int16_t>(next())};
    return particles;
}

struct Lone {
    double only;
};

} // namespace

TEMPLATE_TEST_CASE("records behave as an array of structs in every layout", "[records]", strata::SoA,
                   strata::BlockedSoA<16>, strata::AoS) {
    const Queue queue;
    const Index size = GENERATE(0, 4, 128, 1003);
    const Index shift = std::min<Index>(size, GENERATE(0, 3));
    auto expected = random_particles(size);
    auto particles = strata::upload_records<TestType>(queue, expected);
    queue.for_elements(size, Push{}, Index{0}, particles);
    queue.for_elements(size, SwapWeightAndSpeed{}, particles);
    strata::for_packs<double>(queue, size - shift, Push{}, shift, particles);
    for (Index i = 0; i < size; ++i) {
        Particle& one = test::indexed(expected)[i];
        one.x += static_cast<double>(one.speed + (i < shift ? 0 : one.weight));
        std::swap(one.speed, one.weight);
    }
    REQUIRE_SAME(strata::download_records(queue, particles), expected);
}

TEST_CASE("a column of SoA records is a view, and AoS is the struct's own layout", "[records]") {
    const Queue queue;
    const auto values = random_particles(777);
    const auto particles = strata::upload_records(queue, values);
    const auto add_cell = [](Index sum, const Particle& one) { return sum + one.cell; };
    REQUIRE(strata::reduce(queue, particles.view().column<&Particle::cell>()) ==
            std::accumulate(values.begin(), values.end(), Index{0}, add_cell));
    STATIC_REQUIRE(strata::Records<Particle, strata::AoS>::block_bytes == sizeof(Particle));
    REQUIRE_ERROR((strata::RecordBuffer<Acc, Particle>(queue, -1)), "RecordBuffer", "negative");
}

TEST_CASE("a record may have a single member", "[records]") {
    const Queue queue;
    const auto records = strata::upload_records(queue, std::vector<Lone>{{1.5}, {-2}, {4}});
    REQUIRE(queue.download(records.view().column<&Lone::only>()) == std::vector{1.5, -2.0, 4.0});
    REQUIRE(strata::download_records(queue, records)[1].only == -2);
}
#else
TEST_CASE("records", "[records]") { test::skip("Boost.PFR is not installed"); }
#endif
