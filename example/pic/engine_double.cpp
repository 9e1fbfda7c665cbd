#include "engine.hpp"

std::unique_ptr<pic::Simulation> pic::make_in_double(const Deck& deck) {
    return std::make_unique<Engine<double>>(deck);
}
