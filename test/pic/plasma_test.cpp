// strata-pic against the theory of plasmas.
#include "pic/support.hpp"

namespace {

using test::pi;

pic::Deck pair_plasma(double thermal) {
    pic::Loading loading;
    loading.density = 0.5;
    loading.lattice = {2, 2, 2};
    loading.random = true;
    loading.thermal = {thermal, thermal, thermal};
    return test::deck_of({12, 12, 12}, 0.1, {test::species_of(-1, 1, loading), test::species_of(1, 1, loading)});
}

double total_energy(pic::Simulation& simulation) {
    const auto [electric, magnetic, kinetic] = simulation.energies();
    return std::accumulate(kinetic.begin(), kinetic.end(), electric + magnetic);
}

/// Cold electrons and protons whose middle half in y flows the other way, in a box one wavelength long.
pic::Deck shear_flow(Vec<3> cells, double wave_number, double gamma, int flow_dimension) {
    pic::Loading loading;
    loading.lattice = {2, 2, 1};
    loading.shear = true;
    loading.momentum[flow_dimension] = std::sqrt(gamma * gamma - 1);
    const pic::SpeciesDeck protons = test::species_of(1, 1836.15, loading);
    loading.momentum_wave[1] = 1e-5 * loading.momentum[flow_dimension];
    return test::deck_of(cells, 2 * pi / wave_number / static_cast<double>(cells[0]),
                         {test::species_of(-1, 1, loading), protons});
}

/// Calls `use(time, value)` for each step with the first mode of Ex, which stands still.
void follow_standing_wave(const pic::Deck& deck, Index steps, const auto& use) {
    const auto simulation = test::started(deck);
    simulation->advance();
    const std::complex<double> first = test::first_mode(deck, *simulation, 0)[0];
    for (; simulation->step() <= steps; simulation->advance())
        use(static_cast<double>(simulation->step()) * deck.time_step,
            (test::first_mode(deck, *simulation, 0)[0] / first).real());
}

/// The frequency of a signal, from the times at which it changes its sign.
class Crossings {
public:
    void add(double time, double value) {
        if (value * value_ < 0) fit_.add(++count_, time_ + (time - time_) * value_ / (value_ - value));
        time_ = time, value_ = value;
    }
    double frequency() const { return pi / fit_.slope(); }

private:
    test::Fit fit_;
    double count_ = 0, time_ = 0, value_ = 0;
};

} // namespace

TEST_CASE("a cold plasma oscillates at the frequency of the scheme", "[oscillation]") {
    for (const auto& [cells, expected] : {std::pair{64, 0.999412}, {16, 0.984442}}) {
        pic::Loading loading;
        loading.lattice = {16, 1, 1};
        loading.momentum_wave[0] = 1e-3;
        Crossings crossings;
        follow_standing_wave(test::deck_of({cells, 1, 1}, 0.2, {test::species_of(-1, 1, loading)}), 1300,
                             [&](double time, double value) { crossings.add(time, value); });
        CHECK(std::abs(crossings.frequency() - expected) < 1e-4);
    }
}

TEST_CASE("a thermal plasma keeps Gauss's law, its energy and its particles", "[conservation]") {
    for (const auto& [in_double, thermal] : {std::pair{false, 0.1}, {false, 1.0}, {true, 0.1}}) {
        pic::Deck deck = pair_plasma(thermal);
        deck.in_double = in_double;
        const auto simulation = test::started(deck);
        const double energy = total_energy(*simulation);
        test::advance(*simulation, 1000);
        CAPTURE(in_double, thermal);
        CHECK(simulation->gauss_residual() < (in_double ? 1e-13 : 2e-5));
        CHECK(std::abs(total_energy(*simulation) / energy - 1) < 1e-3);
        CHECK(simulation->count(0) + simulation->count(1) == 16 * 12 * 12 * 12);
    }
}

TEST_CASE("every shape gives the same fields for any tile, and keeps Gauss's law", "[tiles]") {
    for (const int shape : {1, 2, 3}) {
        pic::Deck deck = pair_plasma(1);
        deck.cells = {7, 10, 5};
        deck.in_double = true;
        deck.shape = shape;
        deck.vay = shape != 2;
        std::vector<double> first;
        for (const Vec<3> tile : {Vec{0, 0, 0}, {1, 3, 2}}) {
            deck.tile = tile;
            const auto simulation = test::started(deck);
            test::advance(*simulation, 30);
            const std::vector<double> field = simulation->field(4);
            if (first.empty()) first = field;
            CHECK(std::ranges::max(field) > 1e-3);
            CHECK(test::first_wrong(
                      350, [&](Index i) { return std::abs(field.data()[i] - first.data()[i]) < 1e-13; }) == -1);
            CHECK(simulation->gauss_residual() < 1e-13);
        }
    }
}

TEST_CASE("two relativistic beams grow at the two-stream rate", "[two_stream]") {
    CHECK(std::abs(test::growth_ratio(test::shipped_deck("two-stream.toml"), 0, 0.125, 5, 9) - 1) < 0.01);
}

TEST_CASE("a wave in a warm plasma is damped as Landau found", "[landau]") {
    Crossings crossings;
    test::Fit peaks;
    double before[2]{};
    follow_standing_wave(test::shipped_deck("landau.toml"), 1324, [&](double time, double value) {
        if (time >= 2) crossings.add(time, value);
        if (time >= 2 && before[0] > before[1] && before[0] >= std::abs(value)) peaks.add(time, std::log(before[0]));
        before[1] = std::exchange(before[0], std::abs(value));
    });
    CHECK(std::abs(crossings.frequency() / 1.41245 - 1) < 0.01);
    CHECK(std::abs(-peaks.slope() / 0.14701 - 1) < 0.08);
}

TEST_CASE("a shear flow grows at the electron-scale Kelvin-Helmholtz rate", "[kelvin_helmholtz]") {
    const double gamma = 1.1;
    const double wave_number = std::sqrt(3.0 / 8) * std::pow(gamma, -1.5) / std::sqrt(1 - 1 / (gamma * gamma));
    const double coarse = test::growth_ratio(shear_flow({32, 64, 1}, wave_number, gamma, 0), 5, 0.30645, 5, 8);
    const double fine = test::growth_ratio(shear_flow({64, 128, 1}, wave_number, gamma, 0), 5, 0.30645, 5, 8);
    CHECK(fine > 0.88);
    CHECK(fine < 1);
    // The error is of first order in the spacing.
    CHECK(std::abs(2 * fine - coarse - 1) < 0.03);
}

TEST_CASE("a flow out of the plane grows at the mushroom rate", "[mushroom]") {
    CHECK(std::abs(test::growth_ratio(shear_flow({32, 128, 1}, 1, 3, 2), 4, 0.48296, 4, 7) - 1) < 0.05);
}
