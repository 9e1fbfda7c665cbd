// Single particles and their radiation, against closed forms.
#include "pic/support.hpp"
#include "radiation.hpp"

namespace {

using test::pi;

/// One electron, too light to act on itself.
pic::Deck lone_electron(Vec<3> cells, double spacing, pic::Triple position, pic::Triple momentum) {
    pic::Loading loading;
    loading.density = 1e-25;
    loading.single = true;
    loading.position = position;
    loading.momentum = momentum;
    return test::deck_of(cells, spacing, {test::species_of(-1, 1, loading)});
}

// An electron with gamma 2 circles in the x-y plane at the frequency 1, seen from 30 degrees above it.
constexpr int turns = 8;
constexpr int steps_per_turn = 256;
constexpr double step_length = 2 * pi / steps_per_turn;

pic::Detector synchrotron_detector() { return {{pi / 6}, pi / 2, {1, 2, 5, 10, 20}}; }

/// `energies` are those of a charge of 1.
void check_harmonics(const std::vector<double>& energies, double tolerance) {
    constexpr double expected[] = {0.159809, 0.257056, 0.292242, 0.152936, 0.0209318};
    // The table is in Gaussian units.
    for (std::size_t k = 0; k < 5; ++k)
        CHECK(std::abs(4 * pi * energies[k] / (turns * turns) / expected[k] - 1) < tolerance);
}

std::vector<double> spectrum_of_exact_orbit(Index electrons) {
    const Queue queue;
    pic::Radiation<float> radiation(queue, synchrotron_detector());
    const double v = std::sqrt(0.75);
    for (int step = 0; step < turns * steps_per_turn; ++step) {
        const double c = v * std::cos(step * step_length), s = v * std::sin(step * step_length);
        std::vector<double> rows;
        for (const double value : {c, s, 0.0, -s, c, 0.0, -c * step_length, -s * step_length, 0.0})
            rows.resize(rows.size() + static_cast<std::size_t>(electrons), value);
        const auto emissions = queue.upload(rows, Vec{9, electrons});
        radiation.add(emissions, step * step_length, step_length);
    }
    return radiation.spectrum();
}

} // namespace

TEST_CASE("an electron gyrates with the angle and radius of the scheme", "[gyration]") {
    for (const bool in_double : {false, true}) {
        const double u = std::sqrt(99.0);
        pic::Deck deck = lone_electron({16, 16, 1}, 2, {16, 6, 0}, {u, 0, 0});
        deck.external.magnetic[2] = 1;
        deck.in_double = in_double;
        const auto simulation = test::started(deck);
        test::advance(*simulation, 9999);
        const pic::Sample before = simulation->particles(0, 0, 1)[0];
        simulation->advance();
        const pic::Sample after = simulation->particles(0, 0, 1)[0];

        const double tolerance = in_double ? 1e-12 : 5e-5;
        const double angle = 2 * std::atan(0.05);
        const double chord = std::hypot(after.position[0] - before.position[0], after.position[1] - before.position[1]);
        CHECK(std::abs(std::remainder(std::atan2(after.momentum[1], after.momentum[0]) - 1e4 * angle, 2 * pi)) <
              tolerance * 1e4 * angle);
        CHECK(std::abs(chord / (2 * std::sin(angle / 2)) / (u * std::hypot(1, 0.05)) - 1) < tolerance);
        CHECK(std::abs(std::hypot(after.momentum[0], after.momentum[1]) / u - 1) < tolerance);
    }
}

TEST_CASE("Vay's pusher keeps a particle straight where the forces cancel, and Boris's does not", "[gyration]") {
    for (const bool vay : {true, false}) {
        pic::Deck deck = lone_electron({4, 4, 1}, 2, {}, {3, 0, 0});
        deck.external.magnetic[2] = 1;
        deck.external.electric[1] = 3 / std::sqrt(10.0);
        deck.in_double = true;
        deck.vay = vay;
        const auto simulation = test::started(deck);
        test::advance(*simulation, 20);
        CHECK((std::abs(simulation->particles(0, 0, 1)[0].momentum[1]) < 1e-13) == vay);
    }
}

TEST_CASE("an exact orbit radiates the synchrotron harmonics, and N electrons N squared times as much",
          "[synchrotron]") {
    const std::vector<double> one = spectrum_of_exact_orbit(1);
    check_harmonics(one, 1e-3);
    const std::vector<double> many = spectrum_of_exact_orbit(300);
    for (std::size_t k = 0; k < one.size(); ++k) CHECK(std::abs(many[k] / one[k] / (300 * 300) - 1) < 1e-4);
}

TEST_CASE("a pushed orbit radiates them too", "[synchrotron]") {
    pic::Deck deck = lone_electron({16, 16, 1}, 0.25, {2, 1, 0}, {std::sqrt(3.0), 0, 0});
    deck.time_step = step_length;
    deck.external.magnetic[2] = 4 * std::tan(step_length / 2) / step_length;
    deck.detector = synchrotron_detector();
    deck.species[0].radiates = true;
    deck.species[0].loading.density = 1e-9;
    const auto simulation = test::started(deck);
    test::advance(*simulation, turns * steps_per_turn);
    std::vector<double> energies = simulation->spectrum();
    for (double& energy : energies) energy /= std::pow(1e-9 * deck.spacing.product(), 2);
    check_harmonics(energies, 0.01);
}

TEST_CASE("a laser scatters back at the shifted frequency, without even harmonics", "[thomson]") {
    for (const auto& [amplitude, expected] : {std::pair{0.1, 97.502}, {1.0, 65.327}}) {
        pic::Deck deck = test::shipped_deck("thomson.toml");
        deck.external.laser_amplitude = amplitude;
        deck.detector = {{0}, 0, {2 * expected}};
        for (int k = -200; k <= 200; ++k) deck.detector.frequencies.push_back(expected * (1 + k * 5e-4));
        const auto simulation = test::started(deck);
        test::advance(*simulation, deck.steps);
        const std::vector<double> energies = simulation->spectrum();
        const auto peak = std::ranges::max_element(energies);
        CHECK(std::abs(deck.detector.frequencies.data()[peak - energies.begin()] / expected - 1) < 0.005);
        CHECK(energies[0] < 1e-4 * *peak);
    }
}
