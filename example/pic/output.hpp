// Tables, pictures and openPMD files, in the deck's output directory.
#pragma once

#include "simulation.hpp"

namespace pic {

/// Lines of CSV.
std::string energy_header(const Deck& deck);
std::string energy_row(const Deck& deck, Simulation& simulation);

/// Of the middle plane in z: Ex, Bz, and the density of each species.
void write_pictures(const Deck& deck, Simulation& simulation);

/// As a table and a picture.
void write_spectrum(const Deck& deck, Simulation& simulation);

bool has_openpmd();
void write_openpmd(const Deck& deck, Simulation& simulation);

} // namespace pic
