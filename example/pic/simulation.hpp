// A running simulation, whatever its back-end and precision.
#pragma once

#include "deck.hpp"

#include <functional>
#include <memory>
#include <span>

namespace pic {

struct Energies {
    double electric = 0;
    double magnetic = 0;
    /// Of each species, half a step before the fields.
    std::vector<double> kinetic;
};

struct Sample {
    Triple position;
    /// Gamma times the velocity.
    Triple momentum;
    double weight;
};

using Write = std::function<void(std::span<const std::byte>)>;
/// Fills the span, or throws.
using Read = std::function<void(std::span<std::byte>)>;

/// Arrays of cells have x as their slowest index. Every call waits for the device.
class Simulation {
public:
    Simulation() = default;
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;
    virtual ~Simulation() = default;

    // One of these two comes first.
    virtual void start() = 0;
    virtual void load(const Read& read) = 0;

    virtual void advance() = 0;
    virtual Index step() const = 0;
    virtual void save(const Write& write) = 0;

    virtual std::string device() const = 0;
    /// The most device memory that it has held so far, as if all ranks held as much as this one.
    virtual Index peak_bytes() const = 0;

    virtual Energies energies() = 0;
    /// Ex, Ey, Ez, Bx, By or Bz.
    virtual std::vector<double> field(int component) = 0;
    virtual std::vector<double> density(std::size_t species) = 0;
    /// The largest difference of div E from the charge density, less its mean, over the sum of the species's densities.
    virtual double gauss_residual() = 0;
    virtual Index count(std::size_t species) const = 0;
    virtual std::vector<Sample> particles(std::size_t species, Index first, Index count) = 0;
    /// The energy radiated so far per solid angle and angular frequency, by direction and then frequency.
    virtual std::vector<double> spectrum() = 0;
};

using MakeSimulation = std::unique_ptr<Simulation>(const Deck& deck);

// For strata::Default. They refuse a deck that is too large for the device. On any rank but the first,
// make_simulation takes part in all that rank 0 does with its result, and then returns null.
MakeSimulation make_simulation;
MakeSimulation make_in_float;
MakeSimulation make_in_double;

} // namespace pic
