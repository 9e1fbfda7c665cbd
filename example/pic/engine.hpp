// The particle-in-cell loop.
#pragma once

#include "diagnostics.hpp"
#include "loading.hpp"
#include "radiation.hpp"
#include "state.hpp"

#include <algorithm>
#include <numeric>

namespace pic {

template <class T>
class Engine final : public Simulation {
public:
    explicit Engine(const Deck& deck)
        : parts_(ranks_, deck.cells, {.periodic = {true, true, true}, .thinnest = strata::guard_cells}),
          deck_(if_it_fits(deck)), fields_(queue_, domain_of(parts_)), current_(queue_, domain_of(parts_)),
          halo_(queue_, parts_, current_.view()), radiation_(queue_, deck.detector) {
        while (species_.size() < deck.species.size())
            species_.emplace_back(queue_, parts_, strata::Absorb{}, deck.tile);
    }

    void start() override {
        for (std::size_t k = 0; k < species_.size(); ++k) load_species(species_[k], parts_, deck_, k);
        count_particles();
        if (std::ranges::any_of(deck_.species, [](const SpeciesDeck& one) { return one.loading.density_wave != 0; }))
            solve_gauss_along_x();
    }

    // [step]
    void advance() override {
        for (std::size_t k = 0; k < species_.size(); ++k) push(species_[k], deck_.species[k]);
        for (Species<T>& species : species_) species.exchange();

        const Vec<3> cells = parts_.extent();
        const auto rates = along_each([&](int d) { return deck_.time_step / deck_.spacing[d]; });
        const auto per_area = along_each([&](int d) { return deck_.spacing[d] / deck_.spacing.product(); });
        halo_.start_add(current_.view());
        queue_.for_elements(cells, HalfStepMagnetic{}, fields_, rates);
        halo_.finish();
        halo_.copy(magnetic());
        queue_.for_elements(cells, StepElectric{}, fields_, current_, rates, per_area);
        halo_.copy(electric());
        queue_.for_elements(cells, HalfStepMagnetic{}, fields_, rates);
        halo_.copy(magnetic());
        queue_.wait();
        count_particles();
        ++step_;
    }
    // [step]

    Index step() const override { return step_; }

    void save(const Write& write) override {
        write_values<Index>(write, {step_});
        write_values(write, whole_field(queue_, parts_, components(0, 6)));
        write_values(write, radiation_.amplitudes());
        for (Species<T>& species : species_) write_species(write, species, parts_);
    }

    void load(const Read& read) override {
        step_ = read_values<Index>(read, 1)[0];
        std::vector<T> fields = read_values<T>(read, 6 * deck_.cells.product());
        queue_.copy(part_in(fields, parts_, ranks_.rank()), fields_.interior());
        halo_.copy(electric());
        halo_.copy(magnetic());
        radiation_.set_amplitudes(read_values<double>(read, radiation_.amplitude_count()));
        for (Species<T>& species : species_) read_species(read, species, parts_);
        count_particles();
    }

    std::string device() const override {
        const std::string name = queue_.device().properties().name;
        return ranks_.count() == 1 ? name : std::to_string(ranks_.count()) + " ranks of " + name;
    }

    Index peak_bytes() const override {
        const strata::PoolStatistics pool = queue_.device().pool().statistics();
        return ranks_.count() * std::max(pool.peak_used_bytes, pool.used_bytes + pool.cached_bytes);
    }

    Energies energies() override {
        const auto of_field = [&](int first) {
            const auto part = components(first, 3);
            return sum_over(part.extent(), SquaredField{}, part) * deck_.spacing.product() / 2;
        };
        Energies energies{of_field(0), of_field(3), {}};
        for (std::size_t k = 0; k < species_.size(); ++k)
            energies.kinetic.push_back(deck_.species[k].mass *
                                       sum_over(species_[k].slots(), KineticEnergy<T>{}, std::as_const(species_[k])));
        return energies;
    }

    std::vector<double> field(int component) override { return as_doubles(components(component, 1)); }

    std::vector<double> density(std::size_t species) override {
        return as_doubles(deposit([species](std::size_t k) { return k == species ? 1.0 : 0.0; }).interior());
    }

    double gauss_residual() override {
        const auto charge = charge_density();
        const auto all = charge.interior();
        const double mean = sum_over(all.extent(), AsDouble{}, all) / static_cast<double>(deck_.cells.product());
        double scale = 0;
        for (const SpeciesDeck& one : deck_.species)
            scale += std::abs(one.charge) * one.loading.density * (1 + one.loading.clump);
        const double largest = strata::transform_reduce(queue_, parts_.extent(), strata::Max{}, GaussResidual{},
                                                        std::as_const(fields_), charge, deck_.spacing, mean);
        return ranks_.all_reduce(largest, strata::Max{}) / std::max(scale, 1e-300);
    }

    Index count(std::size_t species) const override { return counts_[species]; }

    std::vector<Sample> particles(std::size_t species, Index first, Index count) override {
        const auto wide = [](T x) { return static_cast<double>(x); };
        std::vector<Sample> samples;
        for (const auto& [cell, offset, macro] : whole_particles(species_[species], parts_, first, count)) {
            samples.push_back({{}, {wide(macro.ux), wide(macro.uy), wide(macro.uz)}, wide(macro.weight)});
            for (int d = 0; d < 3; ++d)
                samples.back().position[d] = (static_cast<double>(cell[d]) + wide(offset[d])) * deck_.spacing[d];
        }
        return samples;
    }

    std::vector<double> spectrum() override { return radiation_.spectrum(); }

private:
    using Density = strata::Field<Acc, T>;

    Deck if_it_fits(const Deck& deck) const {
        const bool radiates = !deck.detector.angles.empty();
        const double bytes =
            deck.particles / ranks_.count() * (1.1 * (7 * sizeof(T) + 2) + (radiates ? 36 : 0)) +
            static_cast<double>((parts_.extent() + 2 * strata::guard_cells).product()) * 10 * sizeof(T) +
            32.0 * static_cast<double>(deck.detector.angles.size() * deck.detector.frequencies.size());
        const strata::Device<Acc> device = queue_.device();
        // A host's free memory leaves out its file cache, which it would give up.
        const auto limit = static_cast<double>(Acc::is_gpu ? device.free_bytes() : device.properties().memory_bytes);
        if (bytes <= limit) return deck;
        char reason[160];
        std::snprintf(reason, sizeof reason,
                      " makes %.3g particles and needs about %.3g GiB, but the device has %.3g GiB", deck.particles,
                      bytes * 0x1p-30, limit * 0x1p-30);
        throw std::runtime_error(deck.size_key + reason);
    }

    static Vector3<T> along_each(const auto& value) { return Vector3<T>::generate(value); }

    /// Over all ranks.
    template <class Extent, class... Args>
    double sum_over(Extent extent, const Args&... kernel_and_arguments) const {
        return ranks_.all_reduce(strata::transform_reduce(queue_, extent, strata::Sum{}, kernel_and_arguments...));
    }

    void count_particles() {
        counts_.clear();
        for (const Species<T>& species : species_) counts_.push_back(species.size());
        ranks_.all_reduce_each(counts_);
    }

    /// The deck chooses the shape, so all three are compiled.
    template <class... Args>
    void sweep(Species<T>& species, const Args&... args) {
        if (deck_.shape == 1) strata::sweep<1>(species, args...);
        else if (deck_.shape == 2) strata::sweep<2>(species, args...);
        else strata::sweep<3>(species, args...);
    }

    void push(Species<T>& species, const SpeciesDeck& kind) {
        const External& external = deck_.external;
        const double time = static_cast<double>(step_) * deck_.time_step;
        const double half_turns = external.laser_frequency / std::numbers::pi;
        auto emissions = queue_.scratch<double>(Vec{Index{emission_rows}, kind.radiates ? species.slots() : 0});
        queue_.fill(emissions, 0);
        const Push<T> kernel{.charge = static_cast<T>(kind.charge),
                             .kick = static_cast<T>(kind.charge / kind.mass * deck_.time_step / 2),
                             .cells_per_step = along_each([&](int d) { return deck_.time_step / deck_.spacing[d]; }),
                             .by_vay = deck_.vay,
                             .spacing = along_each([&](int d) { return deck_.spacing[d]; }),
                             .origin = Vector3<int>::generate([&](int d) { return parts_.first()[d]; }),
                             .uniform_e = along_each([&](int d) { return external.electric[d]; }),
                             .uniform_b = along_each([&](int d) { return external.magnetic[d]; }),
                             .laser_field = static_cast<T>(external.laser_amplitude * external.laser_frequency),
                             .laser_phase = static_cast<T>(half_turns * (time - external.laser_front)),
                             .laser_wave_number = static_cast<T>(half_turns * deck_.spacing[0]),
                             .laser_end = static_cast<T>(2 * external.laser_cycles),
                             .emissions = emissions};
        sweep(species, strata::gather_from(fields_), strata::current_into(current_), kernel);
        if (kind.radiates) radiation_.add(emissions, time, deck_.time_step);
    }

    /// The sum of the species's densities, each times `factor_of(species)`.
    Density deposit(const std::function<double(std::size_t)>& factor_of) {
        Density sums(queue_, domain_of(parts_));
        for (std::size_t k = 0; k < species_.size(); ++k)
            if (const auto factor = static_cast<T>(factor_of(k) / deck_.spacing.product()); factor != 0)
                sweep(species_[k], strata::NoField{}, strata::densities_into(sums), ScatterWeight<T>{}, factor);
        strata::HaloExchange(queue_, parts_, sums.view()).add(sums.view());
        return sums;
    }

    Density charge_density() {
        return deposit([this](std::size_t k) { return deck_.species[k].charge; });
    }

    /// Sets Ex for a charge that varies along x alone. Its mean is taken to be neutralised by a fixed background.
    void solve_gauss_along_x() {
        std::vector<double> charge = as_doubles(charge_density().interior());
        charge.resize(static_cast<std::size_t>(deck_.cells.product()));
        ranks_.broadcast(charge);
        const Index plane = deck_.cells[1] * deck_.cells[2];
        const auto mean_of = [](auto first, Index count) {
            return std::accumulate(first, first + count, 0.0) / static_cast<double>(count);
        };
        const double background = mean_of(charge.begin(), std::ssize(charge));
        std::vector<double> field(static_cast<std::size_t>(deck_.cells[0]));
        for (Index x = 0; x < deck_.cells[0]; ++x)
            field.data()[x] = (mean_of(charge.begin() + x * plane, plane) - background) * deck_.spacing[0];
        std::partial_sum(field.begin(), field.end(), field.begin());
        const double offset = mean_of(field.begin(), deck_.cells[0]);
        for (Index x = 0; x < parts_.extent()[0]; ++x)
            queue_.fill(fields_.interior().slice(0).slice(x),
                        static_cast<T>(field.data()[parts_.first()[0] + x] - offset));
        halo_.copy(electric());
    }

    View<const T, 4> components(int first, int count) const {
        const Vec<3> cells = parts_.extent();
        return fields_.interior().sub({first, 0, 0, 0}, {count, cells[0], cells[1], cells[2]});
    }

    // With their guards.
    View<T, 4> electric() { return fields_.components(0, 3); }
    View<T, 4> magnetic() { return fields_.components(3, 3); }

    std::vector<double> as_doubles(View<const T, 4> values) const {
        const std::vector<T> all = whole_field(queue_, parts_, values);
        return {all.begin(), all.end()};
    }

    strata::Ranks ranks_;
    Queue queue_{ranks_.device<Acc>()};
    Parts parts_;
    Deck deck_;
    strata::Field<Acc, T, strata::OnYeeGrid> fields_;
    strata::Field<Acc, T, strata::OnEdges> current_;
    /// For three components at a time.
    strata::HaloExchange<Acc, T, 4, 3> halo_;
    std::vector<Species<T>> species_;
    /// Over all ranks.
    std::vector<Index> counts_;
    Radiation<T> radiation_;
    Index step_ = 0;
};

} // namespace pic
