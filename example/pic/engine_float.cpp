#include "engine.hpp"
#include "leader.hpp"

std::unique_ptr<pic::Simulation> pic::make_in_float(const Deck& deck) { return std::make_unique<Engine<float>>(deck); }

std::unique_ptr<pic::Simulation> pic::make_simulation(const Deck& deck) {
    return Leader::over(deck.in_double ? make_in_double(deck) : make_in_float(deck));
}
