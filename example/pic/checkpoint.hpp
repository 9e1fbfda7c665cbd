// Checkpoints. docs/pic.md describes the format.
#pragma once

#include "simulation.hpp"

namespace pic {

/// `history` is the energy table so far. The file is replaced only when the new one is whole and on the disk.
void write_checkpoint(const std::filesystem::path& path, const Deck& deck, const std::string& history,
                      Simulation& simulation);

/// Returns the history. Throws for a file that is damaged, of a later version, or of another deck.
std::string read_checkpoint(const std::filesystem::path& path, const Deck& deck, Simulation& simulation);

} // namespace pic
