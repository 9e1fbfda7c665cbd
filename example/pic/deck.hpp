// A run of strata-pic, as its TOML deck describes it. docs/pic.md has the keys and the units.
#pragma once

#include <strata/core/vec.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace pic {

using strata::Index;
using strata::Vec;

/// Along x, y and z.
struct Triple {
    double at[3]{};

    STRATA_INLINE double& operator[](int d) { return at[d]; }
    STRATA_INLINE double operator[](int d) const { return at[d]; }
    STRATA_INLINE double product() const { return at[0] * at[1] * at[2]; }
};

/// How a species starts.
struct Loading {
    double density = 1;
    Vec<3> lattice{1, 1, 1};
    bool random = false;
    bool single = false;
    Triple position;
    Triple momentum;
    bool shear = false;
    Triple thermal;
    bool quiet = false;
    double density_wave = 0;
    Triple momentum_wave;
    double clump = 0;
    double clump_radius = 0;
};

struct SpeciesDeck {
    std::string name;
    double charge = -1;
    double mass = 1;
    bool radiates = false;
    Loading loading;
};

/// Fields that the particles feel besides their own.
struct External {
    Triple electric;
    Triple magnetic;
    double laser_amplitude = 0;
    double laser_frequency = 1;
    double laser_cycles = 0;
    double laser_front = 0;
};

struct Detector {
    /// In radians from the x axis.
    std::vector<double> angles;
    /// From the y axis towards z.
    double azimuth = 0;
    std::vector<double> frequencies;
};

struct Output {
    std::filesystem::path directory;
    Index energy_every = 10;
    Index picture_every = 0;
    Index openpmd_every = 0;
    Index checkpoint_every = 0;
    /// In electrons per cubic metre. It gives openPMD files their SI units.
    double reference_density = 1e25;
};

struct Deck {
    Vec<3> cells{};
    Triple spacing;
    Vec<3> tile{};
    double time_step = 0;
    Index steps = 0;
    bool in_double = false;
    int shape = 2;
    bool vay = false;
    Index seed = 1;
    std::vector<SpeciesDeck> species;
    External external;
    Detector detector;
    Output output;

    /// About how many particles it starts with.
    double particles = 0;
    /// The file, line and key to blame if it is too large.
    std::string size_key;
    /// Every value that decides the result, so that a checkpoint is resumed only by its own run.
    std::string identity;
};

/// Both throw an error that names the file, the line, the key and the limit.
Deck read_deck(const std::filesystem::path& path);
Deck parse_deck(std::string_view text, const std::string& name);

} // namespace pic
