// What the physics tests share. c and the plasma frequency are 1.
#pragma once

#include "simulation.hpp"
#include "support/support.hpp"

#include <complex>
#include <numbers>

namespace test {

inline constexpr double pi = std::numbers::pi;

inline pic::Deck shipped_deck(const std::string& name) {
    return pic::read_deck(std::filesystem::path(PIC_DECKS) / name);
}

/// With the light crossing half a cell in a step.
inline pic::Deck deck_of(Vec<3> cells, double spacing, const std::vector<pic::SpeciesDeck>& species) {
    pic::Deck deck;
    deck.cells = cells;
    deck.spacing = {spacing, spacing, spacing};
    deck.time_step = spacing / 2;
    deck.species = species;
    return deck;
}

inline pic::SpeciesDeck species_of(double charge, double mass, const pic::Loading& loading) {
    return {"", charge, mass, false, loading};
}

inline std::unique_ptr<pic::Simulation> started(const pic::Deck& deck) {
    auto simulation = pic::make_simulation(deck);
    simulation->start();
    return simulation;
}

inline void advance(pic::Simulation& simulation, Index steps) {
    while (steps-- > 0) simulation.advance();
}

/// The first Fourier mode along x, for each y, of a field that is thin in z.
inline std::vector<std::complex<double>> first_mode(const pic::Deck& deck, pic::Simulation& simulation, int component) {
    const std::vector<double> field = simulation.field(component);
    std::vector<std::complex<double>> modes(static_cast<std::size_t>(deck.cells[1]));
    for (Index x = 0; x < deck.cells[0]; ++x) {
        const auto turn = std::polar(1.0, -2 * pi * static_cast<double>(x) / static_cast<double>(deck.cells[0]));
        for (Index y = 0; y < deck.cells[1]; ++y) modes.data()[y] += field.data()[x * deck.cells[1] + y] * turn;
    }
    return modes;
}

/// A least-squares line.
class Fit {
public:
    void add(double x, double y) { ++count_, x_ += x, y_ += y, xx_ += x * x, xy_ += x * y; }
    double slope() const { return (count_ * xy_ - x_ * y_) / (count_ * xx_ - x_ * x_); }

private:
    double count_ = 0, x_ = 0, y_ = 0, xx_ = 0, xy_ = 0;
};

/// The growth rate of the first mode's rms over y, over `expected`. It is fitted from `first` to `last` growth times.
inline double growth_ratio(const pic::Deck& deck, int component, double expected, double first, double last) {
    const auto simulation = started(deck);
    Fit fit;
    for (double time = 0; time * expected < last; time += deck.time_step, simulation->advance()) {
        if (time * expected < first) continue;
        double sum = 0;
        for (const auto mode : first_mode(deck, *simulation, component)) sum += std::norm(mode);
        fit.add(time, std::log(sum) / 2);
    }
    return fit.slope() / expected;
}

} // namespace test
