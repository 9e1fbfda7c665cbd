// Far-field radiation: the Lienard-Wiechert amplitudes of all particles and steps, summed with their phases.
#pragma once

#include "physics.hpp"

namespace pic {

/// A direction, and two polarisations across it.
struct Observer {
    Vector3<double> along, across[2];
};

/// A block takes one direction, some frequencies and some particles. Each thread has a pack of frequencies.
template <class T>
struct Radiate {
    static constexpr const char* name = "radiate";
    static constexpr int width = strata::pack_width<Acc, T>;
    static constexpr Index tile = 256;
    using Pack = strata::Pack<T, width>;
    using Wide = strata::Pack<double, width>;

    /// One particle as the observer sees it.
    struct alignas(16) Term {
        T amplitude[2];
        /// The retarded time, in two parts.
        T time, time_rest;
    };

    struct Shared {
        Term terms[tile];
        /// Above this frequency a step is more than half a period, and the sum would be an alias.
        T highest[tile];
    };

    struct Sums {
        Wide at[4];
    };

    double time;
    double time_step;
    /// The particles of a block.
    Index each;

    /// `frequencies` are in turns. `sums` has the direction, the polarisation's real or imaginary part, and the
    /// frequency.
    STRATA_FN void operator()(auto block, Shared& shared, View<const double, 2> emissions,
                              View<const Observer> observers, View<const T> frequencies, View<double, 3> sums) const {
        const Index direction = block.index()[0];
        const Index end = strata::min(emissions.extent(1), (block.index()[1] + 1) * each);
        const auto for_own = [&](const auto& body) {
            block.for_threads([&](auto thread) {
                if (const Index first = thread.global_index()[2] * width; first < frequencies.size())
                    body(thread, strata::lanes_from<width>(first, frequencies.size()));
            });
        };
        auto totals = block.per_thread(Sums{});
        for (Index first = block.index()[1] * each; first < end; first += tile) {
            const auto count = static_cast<int>(strata::min(Index{tile}, end - first));
            block.for_elements(count, [&](Index k) {
                see(observers[direction], emissions, first + k, shared.terms[k], shared.highest[k]);
            });
            for_own([&](auto thread, auto lanes) { add_terms(shared, count, frequencies[lanes], totals[thread]); });
        }
        for_own([&](auto thread, auto lanes) {
            strata::unrolled<4 * width>([&](int k) {
                if (k % width < lanes.count)
                    strata::atomic_add(sums(direction, k / width, lanes.first + k % width),
                                       totals[thread].at[k / width][k % width]);
            });
        });
    }

    STRATA_INLINE void see(const Observer& observer, const View<const double, 2>& emissions, Index i, Term& term,
                           T& highest) const {
        const auto row = [&](int first) {
            return Vector3<double>::generate([&](int d) { return emissions(first + d, i); });
        };
        const Vector3<double> velocity = row(velocity_row), change = row(change_row);
        const double doppler = 1 - dot(observer.along, velocity);
        strata::unrolled<2>([&](int p) {
            const auto& across = observer.across[p];
            term.amplitude[p] =
                static_cast<T>(-(dot(across, velocity) * dot(observer.along, change) + dot(across, change) * doppler) /
                               (doppler * doppler));
        });
        const double retarded = time - dot(observer.along, row(position_row));
        term.time = static_cast<T>(retarded);
        term.time_rest = static_cast<T>(retarded - static_cast<double>(static_cast<T>(retarded)));
        highest = static_cast<T>(0.5 / (time_step * doppler));
    }

    STRATA_INLINE static void add_terms(const Shared& shared, int count, const Pack& frequency, Sums& totals) {
        // Adding and taking this away rounds to a whole number, and the fused product keeps the fraction exact.
        constexpr T rounder = T{1.5} / std::numeric_limits<T>::epsilon();
        Pack sums[4]{};
        for (int k = 0; k < count; ++k) {
            const Term term = shared.terms[k];
            if (!Acc::is_gpu && term.amplitude[0] == 0 && term.amplitude[1] == 0) continue;
            const Pack whole = strata::fma(frequency, term.time, rounder) - rounder;
            const Pack turns = strata::fma(frequency, term.time, -whole) + frequency * term.time_rest;
            const auto phase = strata::fast::sincos(turns * (2 * std::numbers::pi_v<T>));
            const auto sampled = frequency < shared.highest[k];
            const Pack cos = strata::select(sampled, phase.cos, 0), sin = strata::select(sampled, phase.sin, 0);
            strata::unrolled<4>(
                [&](int part) { sums[part] += term.amplitude[part / 2] * (part % 2 == 0 ? cos : sin); });
        }
        strata::unrolled<4>([&](int part) { totals.at[part] += strata::convert<double>(sums[part]); });
    }
};

template <class T>
class Radiation {
public:
    Radiation(const Queue& queue, const Detector& detector)
        : queue_(queue), sums_(queue.alloc<double>(Vec{detector.angles.size(), 4, detector.frequencies.size()})) {
        std::vector<Observer> observers;
        for (const double angle : detector.angles) {
            const auto turned = [&](double from_x) {
                const auto polar = strata::sincos(from_x);
                const auto azimuth = strata::sincos(detector.azimuth);
                return Vector3<double>{polar.cos, polar.sin * azimuth.cos, polar.sin * azimuth.sin};
            };
            const Vector3<double> along = turned(angle), across = turned(angle + std::numbers::pi / 2);
            observers.push_back({along, {across, cross(along, across)}});
        }
        std::vector<T> turns;
        turns.reserve(detector.frequencies.size());
        for (const double frequency : detector.frequencies)
            turns.push_back(static_cast<T>(frequency / (2 * std::numbers::pi)));
        observers_ = queue.upload(observers);
        frequencies_ = queue.upload(turns);
        queue.fill(sums_, 0);
    }

    /// Adds one step. `emissions` has the rows that Emission names.
    void add(View<const double, 2> emissions, double time, double time_step) {
        using Kernel = Radiate<T>;
        const Index packs = strata::ceil_div(frequencies_.size(), Kernel::width);
        const Index threads = std::min<Index>(256, Acc::is_gpu ? 32 * strata::ceil_div(packs, 32) : packs);
        const Index parts = strata::ceil_div(Acc::is_gpu ? 16384 : 256, observers_.size());
        const Index each = Kernel::tile * std::max<Index>(1, emissions.extent(1) / parts / Kernel::tile);
        const strata::Grid<3> grid{
            {observers_.size(), strata::ceil_div(emissions.extent(1), each), strata::ceil_div(packs, threads)},
            {1, 1, threads}};
        queue_.for_blocks(grid, Kernel{time, time_step, each}, emissions, observers_, frequencies_, sums_);
    }

    /// Of all ranks together.
    std::vector<double> amplitudes() const {
        std::vector<double> all = queue_.download(sums_);
        strata::Ranks().all_reduce_each(all);
        return all;
    }

    Index amplitude_count() const { return sums_.size(); }

    void set_amplitudes(const std::vector<double>& all) {
        if (strata::Ranks().rank() == 0) queue_.copy(all, sums_);
    }

    std::vector<double> spectrum() const {
        const std::vector<double> all = amplitudes();
        const Index frequencies = frequencies_.size();
        std::vector<double> energies(all.size() / 4);
        constexpr double pi = std::numbers::pi;
        for (Index i = 0; i < sums_.size(); ++i)
            energies.data()[i / (4 * frequencies) * frequencies + i % frequencies] +=
                all.data()[i] * all.data()[i] / (16 * pi * pi * pi);
        return energies;
    }

private:
    Queue queue_;
    strata::Buffer<Acc, Observer> observers_;
    strata::Buffer<Acc, T> frequencies_;
    strata::Buffer<Acc, double, 3> sums_;
};

} // namespace pic
