// Rank 0 runs the program and writes its files. The other ranks repeat each call that it makes on the simulation.
#pragma once

#include "simulation.hpp"

#include <strata/multi/ranks.hpp>

namespace pic {

class Leader final : public Simulation {
public:
    /// On the other ranks, it returns null when rank 0 has finished.
    static std::unique_ptr<Simulation> over(std::unique_ptr<Simulation> own) {
        const strata::Ranks ranks;
        if (ranks.count() == 1) return own;
        if (ranks.rank() == 0) return std::make_unique<Leader>(std::move(own));
        while (repeat(*own, announce({}))) {
        }
        return nullptr;
    }

    explicit Leader(std::unique_ptr<Simulation> own) : own_(std::move(own)) {}

    /// After an error the others may be anywhere, and the exit ends them.
    ~Leader() override {
        if (std::uncaught_exceptions() == 0) announce({Call::end});
    }

    void start() override { tell({Call::start}).start(); }
    void load(const Read& read) override { tell({Call::load}).load(read); }
    void advance() override { tell({Call::advance}).advance(); }
    void save(const Write& write) override { tell({Call::save}).save(write); }
    Energies energies() override { return tell({Call::energies}).energies(); }
    std::vector<double> field(int component) override { return tell({Call::field, 0, component}).field(component); }
    std::vector<double> density(std::size_t species) override {
        return tell({Call::density, species}).density(species);
    }
    double gauss_residual() override { return tell({Call::gauss_residual}).gauss_residual(); }
    std::vector<double> spectrum() override { return tell({Call::spectrum}).spectrum(); }

    std::vector<Sample> particles(std::size_t species, Index first, Index count) override {
        return tell({Call::particles, species, first, count}).particles(species, first, count);
    }

    Index step() const override { return own_->step(); }
    Index count(std::size_t species) const override { return own_->count(species); }
    Index peak_bytes() const override { return own_->peak_bytes(); }
    std::string device() const override { return own_->device(); }

private:
    struct Call {
        enum Kind : unsigned char {
            end,
            start,
            load,
            advance,
            save,
            energies,
            field,
            density,
            gauss_residual,
            spectrum,
            particles
        };

        Kind kind = end;
        std::size_t species = 0;
        Index first = 0;
        Index count = 0;
    };

    static Call announce(Call call) {
        strata::Ranks().broadcast(std::span(&call, 1));
        return call;
    }

    Simulation& tell(const Call& call) {
        announce(call);
        return *own_;
    }

    static bool repeat(Simulation& own, const Call& call) {
        switch (call.kind) {
        case Call::end: return false;
        case Call::start: own.start(); break;
        case Call::load: own.load([](std::span<std::byte>) {}); break;
        case Call::advance: own.advance(); break;
        case Call::save: own.save([](std::span<const std::byte>) {}); break;
        case Call::energies: own.energies(); break;
        case Call::field: own.field(static_cast<int>(call.first)); break;
        case Call::density: own.density(call.species); break;
        case Call::gauss_residual: own.gauss_residual(); break;
        case Call::spectrum: own.spectrum(); break;
        case Call::particles: own.particles(call.species, call.first, call.count); break;
        }
        return true;
    }

    std::unique_ptr<Simulation> own_;
};

} // namespace pic
