#include "output.hpp"

#include "../colours.hpp"
#include "files.hpp"

#include <stb/stb_image_write.h>

#include <charconv>
#include <numbers>
#include <numeric>

namespace pic {
namespace {

std::string csv_line(const std::vector<double>& values) {
    std::string line;
    for (const double value : values) {
        char digits[32];
        line.append(digits, std::to_chars(digits, digits + sizeof digits, value, std::chars_format::general, 12).ptr) +=
            ',';
    }
    line.back() = '\n';
    return line;
}

/// `level_at(x, y)` lies from 0 to 1, and y runs upwards. Small grids are enlarged.
void write_png(const std::filesystem::path& path, Index columns, Index rows, Vec<2> zoom, const colours::Scale& scale,
               const std::function<double(Index, Index)>& level_at) {
    const Index width = columns * zoom[0];
    const Index height = rows * zoom[1];
    std::vector<colours::Rgb> pixels(static_cast<std::size_t>(width * height));
    for (Index i = 0; i < width * height; ++i)
        pixels.data()[i] = colours::on(scale, level_at(i % width / zoom[0], rows - 1 - i / width / zoom[1]));
    std::string bytes;
    const auto append = [](void* to, void* data, int size) {
        static_cast<std::string*>(to)->append(static_cast<char*>(data), static_cast<std::size_t>(size));
    };
    if (stbi_write_png_to_func(append, &bytes, static_cast<int>(width), static_cast<int>(height), 3, pixels.data(),
                               0) == 0)
        throw std::runtime_error("cannot encode " + path.string());
    write_file(path, bytes);
}

void write_plane(const Deck& deck, Index step, const std::string& name, const std::vector<double>& values,
                 bool has_sign) {
    const Vec<3> cells = deck.cells;
    const auto value_at = [&](Index x, Index y) { return values.data()[strata::ravel({x, y, cells[2] / 2}, cells)]; };
    // The scale ends short of the few most extreme cells.
    std::vector<double> sizes(static_cast<std::size_t>(cells[0] * cells[1]));
    for (Index i = 0; i < cells[0] * cells[1]; ++i) sizes.data()[i] = std::abs(value_at(i / cells[1], i % cells[1]));
    const auto nearly_most = sizes.begin() + (std::ssize(sizes) - 1 - std::ssize(sizes) / 500);
    std::ranges::nth_element(sizes, nearly_most);
    const double most = std::max(*nearly_most, 1e-300);

    char suffix[32];
    std::snprintf(suffix, sizeof suffix, "_%06ld.png", step);
    const Index zoom = std::max<Index>(1, 768 / std::max(cells[0], cells[1]));
    write_png(deck.output.directory / (name + suffix), cells[0], cells[1], {zoom, cells[1] == 1 ? 64 : zoom},
              has_sign ? colours::diverging : colours::rising,
              [&](Index x, Index y) { return has_sign ? (1 + value_at(x, y) / most) / 2 : value_at(x, y) / most; });
}

} // namespace

std::string energy_header(const Deck& deck) {
    std::string line = "step,time,total,electric,magnetic";
    for (const SpeciesDeck& species : deck.species) line += ",kinetic_" + species.name;
    return line + '\n';
}

std::string energy_row(const Deck& deck, Simulation& simulation) {
    const auto [electric, magnetic, kinetic] = simulation.energies();
    const auto step = static_cast<double>(simulation.step());
    std::vector row{step, step * deck.time_step, std::accumulate(kinetic.begin(), kinetic.end(), electric + magnetic),
                    electric, magnetic};
    row.insert(row.end(), kinetic.begin(), kinetic.end());
    return csv_line(row);
}

void write_pictures(const Deck& deck, Simulation& simulation) {
    write_plane(deck, simulation.step(), "ex", simulation.field(0), true);
    write_plane(deck, simulation.step(), "bz", simulation.field(5), true);
    for (std::size_t k = 0; k < deck.species.size(); ++k)
        write_plane(deck, simulation.step(), "density_" + deck.species[k].name, simulation.density(k), false);
}

void write_spectrum(const Deck& deck, Simulation& simulation) {
    const std::vector<double> energies = simulation.spectrum();
    const Index directions = std::ssize(deck.detector.angles);
    const Index frequencies = std::ssize(deck.detector.frequencies);
    std::string table = "angle,frequency,energy\n";
    for (Index i = 0; i < directions * frequencies; ++i)
        table += csv_line({deck.detector.angles.data()[i / frequencies] * 180 / std::numbers::pi,
                           deck.detector.frequencies.data()[i % frequencies], energies.data()[i]});
    write_file(deck.output.directory / "spectrum.csv", table);

    constexpr double decades = 6;
    const double most = std::max(std::ranges::max(energies), 1e-300);
    write_png(deck.output.directory / "spectrum.png", frequencies, directions,
              {std::max<Index>(1, 768 / frequencies), std::max<Index>(1, 384 / directions)}, colours::rising,
              [&](Index frequency, Index direction) {
                  return 1 + std::log10(energies.data()[direction * frequencies + frequency] / most) / decades;
              });
}

} // namespace pic
