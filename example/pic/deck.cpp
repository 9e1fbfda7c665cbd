#include "deck_table.hpp"

#include <fstream>
#include <numbers>

namespace pic {
namespace {

class DeckReader {
public:
    DeckReader(const toml::table& root, const std::string& file)
        : root_(&root, file, "", {"grid", "time", "numerics", "species", "external", "laser", "radiation", "output"},
                nullptr),
          file_(file) {}

    Deck read() {
        read_grid_and_time();
        const DeckTable numerics = table("numerics", {"precision", "shape", "pusher", "seed"});
        deck_.in_double = numerics.chooses("precision", "float", "double");
        numerics.read("shape", deck_.shape, {1, 3});
        deck_.vay = numerics.chooses("pusher", "boris", "vay");
        numerics.read("seed", deck_.seed, {0, 1e15});

        root_.require({"species"});
        if (!root_.find("species")->is_array_of_tables())
            root_.refuse("species", "must be a list of [[species]] tables");
        for (const toml::node& node : *root_.find("species")->as_array()) read_species(node);
        read_external();
        read_radiation();
        read_output();
        return deck_;
    }

private:
    DeckTable table(const char* name, std::initializer_list<std::string_view> known, bool decides_result = true) {
        return {root_.find(name), file_, name, known, decides_result ? &deck_.identity : nullptr};
    }

    void read_grid_and_time() {
        const std::initializer_list<std::string_view> grid_keys{"cells", "spacing", "tile"};
        const DeckTable grid = table("grid", grid_keys);
        grid.require({"cells", "spacing"});
        grid.read("cells", deck_.cells, {1, 1 << 20});
        if (deck_.cells.product() > INT32_MAX)
            grid.refuse("cells", "makes ", deck_.cells.product(), " cells, and the limit is ", INT32_MAX);
        grid.read("spacing", deck_.spacing, {1e-9, 1e9}, true);
        table("grid", grid_keys, false).read("tile", deck_.tile, {0, 1024});
        deck_.size_key = grid.where("cells");

        const DeckTable time = table("time", {"step", "steps"});
        time.require({"step", "steps"});
        time.read("step", deck_.time_step, positive);
        table("time", {"step", "steps"}, false).read("steps", deck_.steps, {0, 2e9});
        double sum = 0;
        double limit = 1e30;
        for (int d = 0; d < 3; ++d) {
            if (deck_.cells[d] > 1) sum += 1 / (deck_.spacing[d] * deck_.spacing[d]);
            // A particle must stay short of a whole cell, in thin dimensions too.
            limit = std::min(limit, 0.999 * deck_.spacing[d]);
        }
        if (sum > 0) limit = std::min(limit, 1 / std::sqrt(sum));
        if (deck_.time_step > limit)
            time.refuse("step", "is ", deck_.time_step, ", above the Courant limit of ", limit, " for this grid");
    }

    void read_species(const toml::node& node) {
        const DeckTable one(&node, file_, "species",
                            {"name", "charge", "mass", "density", "lattice", "random", "position", "momentum", "shear",
                             "thermal", "quiet", "density_wave", "momentum_wave", "clump", "clump_radius", "radiates"},
                            &deck_.identity);
        SpeciesDeck species;
        one.require({"name"});
        one.read("name", species.name);
        // It becomes the name of files, columns and openPMD records.
        const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
        if (species.name.empty() || species.name.size() > 64 || !std::ranges::all_of(species.name, is_plain))
            one.refuse("name", "must have from 1 to 64 letters, digits and underscores");
        if (std::ranges::count(deck_.species, species.name, &SpeciesDeck::name) > 0)
            one.refuse("name", '"', species.name, "\" is taken");
        one.read("charge", species.charge, {-1e6, 1e6});
        one.read("mass", species.mass, {1e-6, 1e12});
        one.read("radiates", species.radiates);
        if (species.radiates && root_.find("radiation") == nullptr) one.refuse("radiates", "needs a [radiation] table");

        Loading& loading = species.loading;
        constexpr Limits momenta{-1e6, 1e6};
        one.read("density", loading.density, {1e-25, 1e12});
        one.read("lattice", loading.lattice, {1, 65536});
        one.read("random", loading.random);
        loading.single = one.find("position") != nullptr;
        one.read("position", loading.position, not_negative);
        for (int d = 0; d < 3; ++d)
            if (const double length = deck_.spacing[d] * static_cast<double>(deck_.cells[d]);
                loading.position[d] >= length)
                one.refuse("position", "must lie in the box, which ends at ", length, " along ", "xyz"[d]);
        one.read("momentum", loading.momentum, momenta);
        one.read("shear", loading.shear);
        one.read("thermal", loading.thermal, {0, 1e5}, true);
        one.read("quiet", loading.quiet);
        one.read("density_wave", loading.density_wave, {-1, 1});
        one.read("momentum_wave", loading.momentum_wave, momenta);
        one.read("clump", loading.clump, {0, 1e6});
        if (loading.clump > 0) one.require({"clump_radius"});
        one.read("clump_radius", loading.clump_radius, positive);
        deck_.species.push_back(species);

        double cells_in_clump = 1;
        for (int d = 0; d < 3; ++d)
            cells_in_clump *= std::clamp(std::sqrt(std::numbers::pi) * loading.clump_radius / deck_.spacing[d], 1.0,
                                         static_cast<double>(deck_.cells[d]));
        const double cells = static_cast<double>(deck_.cells.product()) + loading.clump * cells_in_clump;
        const double count = loading.single ? 1 : cells * static_cast<double>(loading.lattice.product());
        if (count > deck_.particles && count > 100 * cells) deck_.size_key = one.where("lattice");
        deck_.particles += count;
    }

    void read_external() {
        External& external = deck_.external;
        const DeckTable uniform = table("external", {"electric", "magnetic"});
        uniform.read("electric", external.electric, {-1e9, 1e9});
        uniform.read("magnetic", external.magnetic, {-1e9, 1e9});
        const DeckTable laser = table("laser", {"amplitude", "frequency", "cycles", "front"});
        if (laser.exists()) laser.require({"amplitude", "cycles", "front"});
        laser.read("amplitude", external.laser_amplitude, {0, 1e4});
        laser.read("frequency", external.laser_frequency, {1e-9, std::numbers::pi / deck_.time_step});
        laser.read("cycles", external.laser_cycles, not_negative);
        laser.read("front", external.laser_front);
    }

    void read_radiation() {
        const DeckTable radiation =
            table("radiation", {"directions", "angles", "azimuth", "frequencies", "range", "scale"});
        if (!radiation.exists()) return;
        radiation.require({"directions", "angles", "frequencies", "range"});
        const auto spread = [&](const char* count_key, const char* ends_key, Limits limits, bool logarithmic,
                                double unit) {
            std::size_t count = 0;
            radiation.read(count_key, count, {1, 16384});
            const std::vector<double> ends = radiation.list(ends_key, 2, limits, false);
            std::vector<double> all(count);
            for (std::size_t k = 0; k < count; ++k) {
                const double part = count > 1 ? static_cast<double>(k) / static_cast<double>(count - 1) : 0;
                all[k] = unit * (logarithmic ? ends[0] * std::pow(ends[1] / ends[0], part)
                                             : std::lerp(ends[0], ends[1], part));
            }
            return all;
        };
        constexpr double degree = std::numbers::pi / 180;
        Detector& detector = deck_.detector;
        detector.angles = spread("directions", "angles", {-360, 360}, false, degree);
        // Beyond this, a float holds no fraction of a turn.
        const double duration = deck_.time_step * static_cast<double>(deck_.steps) +
                                deck_.spacing[0] * static_cast<double>(deck_.cells[0]) +
                                deck_.spacing[1] * static_cast<double>(deck_.cells[1]) +
                                deck_.spacing[2] * static_cast<double>(deck_.cells[2]);
        const double highest = (deck_.in_double ? 1e15 : 2e7) / duration;
        detector.frequencies =
            spread("frequencies", "range", {1e-12, highest}, radiation.chooses("scale", "linear", "logarithmic"), 1);
        radiation.read("azimuth", detector.azimuth, {-360, 360});
        detector.azimuth *= degree;
    }

    void read_output() {
        const DeckTable output = table(
            "output",
            {"directory", "energy_every", "picture_every", "openpmd_every", "checkpoint_every", "reference_density"},
            false);
        std::string directory = std::filesystem::path(file_).stem().string() + "-output";
        output.read("directory", directory);
        deck_.output.directory = directory;
        constexpr Limits steps{0, 2e9};
        output.read("energy_every", deck_.output.energy_every, steps);
        output.read("picture_every", deck_.output.picture_every, steps);
        output.read("openpmd_every", deck_.output.openpmd_every, steps);
        output.read("checkpoint_every", deck_.output.checkpoint_every, steps);
        output.read("reference_density", deck_.output.reference_density, {1, 1e40});
    }

    DeckTable root_;
    std::string file_;
    Deck deck_;
};

} // namespace

Deck parse_deck(std::string_view text, const std::string& name) {
    try {
        const toml::table root = toml::parse(text);
        return DeckReader(root, name).read();
    } catch (const toml::parse_error& error) {
        throw std::runtime_error(text_of(name, ':', error.source().begin.line, ": ", error.description()));
    }
}

Deck read_deck(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    std::string text(1 << 20, '\0');
    file.read(text.data(), std::ssize(text));
    if (!file.is_open() || file.bad())
        throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
    if (!file.eof()) throw std::runtime_error(path.string() + " is no deck: it has more than 1 MiB");
    text.resize(static_cast<std::size_t>(file.gcount()));
    return parse_deck(text, path.string());
}

} // namespace pic
