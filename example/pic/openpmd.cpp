// Fields and particles through openPMD-api, one HDF5 file for each step.
#include "output.hpp"

#if defined(PIC_HAS_OPENPMD)
#include <openPMD/openPMD.hpp>

#include <cmath>

namespace pic {
namespace {

using openPMD::UnitDimension;

/// What 1 means in SI, for a plasma of the reference density.
struct Units {
    static constexpr double light = 299'792'458;
    static constexpr double charge = 1.602176634e-19;
    static constexpr double mass = 9.1093837139e-31;
    double time;
    double length = light * time;
    double magnetic = mass / (charge * time);

    explicit Units(double density) : time(std::sqrt(8.8541878188e-12 * mass / density) / charge) {}
};

constexpr const char* axes[] = {"x", "y", "z"};

void write_fields(openPMD::Iteration& iteration, const Deck& deck, Simulation& simulation, const Units& units) {
    const openPMD::Extent extent(deck.cells.data(), deck.cells.data() + 3);
    for (const bool electric : {true, false}) {
        openPMD::Mesh mesh = iteration.meshes[electric ? "E" : "B"];
        mesh.setAxisLabels({"x", "y", "z"}).setGridSpacing(std::vector(deck.spacing.at, deck.spacing.at + 3));
        mesh.setGridGlobalOffset({0, 0, 0}).setGridUnitSI(units.length);
        mesh.setUnitDimension({{UnitDimension::M, 1},
                               {UnitDimension::L, electric ? 1 : 0},
                               {UnitDimension::T, electric ? -3 : -2},
                               {UnitDimension::I, -1}});
        for (int c = 0; c < 3; ++c) {
            openPMD::MeshRecordComponent component = mesh[axes[c]];
            const auto place = [&](int d) { return (d == c) == electric ? 0.5 : 0.0; };
            component.setPosition(std::vector{place(0), place(1), place(2)});
            component.setUnitSI(units.magnetic * (electric ? Units::light : 1));
            component.resetDataset({openPMD::Datatype::DOUBLE, extent});
            std::vector<double> values = simulation.field(electric ? c : 3 + c);
            component.storeChunk(values, {0, 0, 0}, extent);
            iteration.seriesFlush();
        }
    }
}

void write_species(openPMD::Iteration& iteration, const Deck& deck, Simulation& simulation, std::size_t which,
                   const Units& units) {
    const SpeciesDeck& kind = deck.species[which];
    openPMD::ParticleSpecies species = iteration.particles[kind.name];
    const openPMD::Dataset dataset(openPMD::Datatype::DOUBLE, {static_cast<std::uint64_t>(simulation.count(which))});
    const auto declare = [&](const char* record, const char* component, double unit,
                             std::map<UnitDimension, double> dimension) {
        species[record].setUnitDimension(dimension);
        return species[record][component].resetDataset(dataset).setUnitSI(unit);
    };
    for (const char* axis : axes) {
        declare("position", axis, units.length, {{UnitDimension::L, 1}});
        declare("positionOffset", axis, units.length, {{UnitDimension::L, 1}}).makeConstant(0.0);
        declare("momentum", axis, kind.mass * Units::mass * Units::light,
                {{UnitDimension::M, 1}, {UnitDimension::L, 1}, {UnitDimension::T, -1}});
    }
    species["momentum"].setTimeOffset(-deck.time_step / 2);
    const char* const scalar = openPMD::RecordComponent::SCALAR;
    declare("charge", scalar, Units::charge, {{UnitDimension::T, 1}, {UnitDimension::I, 1}}).makeConstant(kind.charge);
    declare("mass", scalar, Units::mass, {{UnitDimension::M, 1}}).makeConstant(kind.mass);
    declare("weighting", scalar, 1, {});

    const double real_particles = deck.output.reference_density * std::pow(units.length, 3);
    constexpr Index piece = 1 << 20;
    for (Index first = 0; first < simulation.count(which); first += piece) {
        const std::vector<Sample> samples = simulation.particles(which, first, piece);
        const auto store = [&](const char* record, const char* component, const auto& value_of) {
            std::vector<double> values(samples.size());
            std::ranges::transform(samples, values.begin(), value_of);
            species[record][component].storeChunk(values, {static_cast<std::uint64_t>(first)}, {values.size()});
            iteration.seriesFlush();
        };
        for (int d = 0; d < 3; ++d) {
            store("position", axes[d], [d](const Sample& one) { return one.position[d]; });
            store("momentum", axes[d], [d](const Sample& one) { return one.momentum[d]; });
        }
        store("weighting", scalar, [&](const Sample& one) { return one.weight * real_particles; });
    }
}

} // namespace

bool has_openpmd() { return true; }

void write_openpmd(const Deck& deck, Simulation& simulation) {
    // Creating a series removes its other steps, so each is made apart and then moved in.
    const std::filesystem::path partial = deck.output.directory / "openpmd.partial";
    std::filesystem::remove_all(partial);
    const Units units(deck.output.reference_density);
    openPMD::Series series((partial / "data_%06T.h5").string(), openPMD::Access::CREATE);
    series.setSoftware("strata-pic");
    openPMD::Iteration iteration = series.iterations[static_cast<std::uint64_t>(simulation.step())];
    iteration.setTime(static_cast<double>(simulation.step()) * deck.time_step)
        .setDt(deck.time_step)
        .setTimeUnitSI(units.time);
    write_fields(iteration, deck, simulation, units);
    for (std::size_t k = 0; k < deck.species.size(); ++k) write_species(iteration, deck, simulation, k, units);
    series.close();
    for (const auto& file : std::filesystem::directory_iterator(partial))
        std::filesystem::rename(file, deck.output.directory / file.path().filename());
    std::filesystem::remove(partial);
}

} // namespace pic

#else

bool pic::has_openpmd() { return false; }
void pic::write_openpmd(const Deck& /*deck*/, Simulation& /*simulation*/) {}

#endif
