// Levels 1 and 2: small algorithms, and a kernel from an application.
#include "fft.hpp"
#include "gemm.hpp"
#include "irregular.hpp"

#include <strata/algorithm/stencil.hpp>

namespace bench {
namespace {

void gemm(Harness& harness, Index side) {
    const Queue& queue = harness.queue;
    const Uniform left{29, -1, 1};
    const Uniform right{30, -1, 1};
    const auto a = harness.random<float>(Vec{side, side}, left);
    const auto b = harness.random<float>(a.extent(), right);
    auto c = queue.alloc<float>(a.extent());
    const Check check = harness.each_of(c, [&](Index i, float value) {
        if (i % (c.size() / 4096 | 1) != 0) return value != 99;
        double sum = 0;
        for (Index k = 0; k < side; ++k) sum += left(i / side * side + k) * right(k * side + i % side);
        return near(value, sum, 1e-3);
    });
    using Kernel = Gemm<Acc>;
    const Grid<2> grid{strata::ceil_div(c.extent(), Vec{Kernel::rows, Kernel::columns}), Kernel::threads};
    harness.costs(12 * c.size(), 2 * side * c.size());
    harness.measure("blocks, packs", check, [&] { queue.for_blocks(grid, Kernel{}, a, b, c); });
    harness.measure_twin("BLAS", side % twin::side_grain == 0, check,
                         [&](auto) { twin::gemm(c.data(), a.data(), b.data(), side); });
}

struct NinePoint {
    STRATA_FN float operator()(auto u) const {
        return 0.2F * u(0, 0) + 0.15F * (u(0, -1) + u(0, 1) + u(-1, 0) + u(1, 0)) +
               0.05F * (u(-1, -1) + u(-1, 1) + u(1, -1) + u(1, 1));
    }
};

void stencil_2d(Harness& harness, Index side) {
    const Queue& queue = harness.queue;
    const Uniform source{31};
    const auto in = harness.random<float>(Vec{side, side}, source);
    auto out = queue.alloc<float>(in.extent());
    const Vec<2> inner = in.extent() - 2;
    const Check check = harness.each_of(out, [&](Index i, float value) {
        if (!out.sub({0, 0}, inner).contains(strata::unravel(i, in.extent()) - 1)) return value == 99;
        if (i % 7 != 0) return value != 99;
        double sum = 0;
        for (Index k = 0; k < 9; ++k)
            sum += (k == 4 ? 0.2 : k % 2 == 1 ? 0.15 : 0.05) * source(i + (k / 3 - 1) * side + k % 3 - 1);
        return near(value, sum, 1e-5);
    });
    harness.costs(8 * inner.product(), 11 * inner.product());
    harness.measure("stencil", check, [&] {
        strata::stencil<1>(queue, in.view().with_origin({1, 1}), out.sub({1, 1}, inner), NinePoint{});
    });
    harness.measure_twin("plain", true, check, [&](auto) { twin::nine_point(out.data(), in.data(), side - 2, side); });
}

struct MatchingKey {
    STRATA_FN int operator()(Index i, std::uint32_t first, Digest wanted) const {
        return has_digest(first + static_cast<std::uint32_t>(i), wanted) ? static_cast<int>(i) : -1;
    }
};

/// Searches keys around "strata" for its digest, which md5sum gives as 77194479b2a7c2698a54a10abfeeda85.
void md5(Harness& harness, Index count) {
    const Digest wanted{{0x79441977, 0x69c2a7b2, 0xaa1548a, 0x85daeebf}};
    std::uint32_t key = 0;
    for (int k = 0; k < 6; ++k) key |= static_cast<std::uint32_t>("strata"[k] - 'a') << 5 * k;
    const std::uint32_t first = key - static_cast<std::uint32_t>(count / 3);
    Index found = -1;
    const Check check{[&] { found = -1; }, [&] { return found == count / 3; }};
    harness.costs(16 * count);
    harness.measure("transform_reduce", check, [&] {
        found = strata::transform_reduce(harness.queue, count, strata::Max{}, MatchingKey{}, first, wanted);
    });
    harness.measure_twin("plain", true, check, [&](auto) { found = twin::find_md5(first, count, wanted.words); });
}

/// The first row of `state` is the temperature, and the others are concentrations.
struct ReactionRates {
    STRATA_FN void operator()(auto i, View<const double, 2> state, View<double, 2> rates) const {
        Mechanism::rates<StrataMath>(
            state(0, i), [&](int k) { return state(k + 1, i); }, [&](int k, auto rate) { rates(k, i) = rate; });
    }
};

void chemistry(Harness& harness, Index cells) {
    const Queue& queue = harness.queue;
    const auto given = [&](Index row, Index cell) {
        return row == 0 ? Uniform{32, 800, 2500}(cell) : Uniform{33}(row * cells + cell);
    };
    const auto state = queue.upload(
        tabulate<double>((Mechanism::species + 1) * cells, [&](Index i) { return given(i / cells, i % cells); }),
        Vec{Mechanism::species + 1, cells});
    auto rates = queue.alloc<double>(Vec{Mechanism::species, cells});
    const Check check = harness.each_of(rates, [&](Index i, double value) {
        if (i % (rates.size() / 1024 | 1) != 0) return value != 99;
        const double kelvin = given(0, i % cells);
        double sum = 0;
        double scale = 0;
        for (int r = 0; r < Mechanism::reactions; ++r) {
            double sides[] = {1, 1};
            double free_energy = 0;
            int gained = 0;
            for (int place = 0; place < 4; ++place) {
                const int which = Mechanism::partner(r, place);
                const int sign = place < 2 ? -1 : 1;
                sides[place / 2] *= given(which + 1, i % cells);
                free_energy += sign * Mechanism::gibbs(which, kelvin, std::log(kelvin), 1 / kelvin);
                gained += which == i / cells ? sign : 0;
            }
            const double forward = std::exp(Mechanism::log_factor(r) - Mechanism::barrier(r) / kelvin) *
                                   std::pow(kelvin, Mechanism::power(r));
            sum += gained * forward * (sides[0] - sides[1] * std::exp(free_energy));
            scale += forward * (sides[0] + sides[1] * std::exp(free_energy));
        }
        return near(value, sum, 1e-12 * scale);
    });
    // An exponential counts as 20 operations.
    harness.costs(8 * (state.size() + rates.size()), cells * (36 * Mechanism::reactions + 28 * Mechanism::species));
    harness.measure("packs", check, [&] {
        strata::for_packs<strata::simd_width<Acc, double>>(queue, cells, ReactionRates{}, state, rates);
    });
    harness.measure_twin("plain", true, check, [&](auto) { twin::reaction_rates(rates.data(), state.data(), cells); });
}

} // namespace

void list_applications(Catalogue& catalogue) {
    catalogue.add("level1", "", "fft", {1 << 15, 1 << 17, 1 << 3}, fft);
    catalogue.add("level1", "", "gemm", {4096, 4096, 64, 2}, gemm);
    catalogue.add("level1", "", "molecular_dynamics", {64, 128, 8, 2}, molecular_dynamics);
    catalogue.add("level1", "", "breadth_first", {1 << 20, 1 << 20, 1 << 10}, breadth_first);
    catalogue.add("level1", "", "spmv", {1 << 20, 1 << 20, 1 << 10}, spmv);
    catalogue.add("level1", "", "stencil_2d", {8192, 8192, 64, 2}, stencil_2d);
    catalogue.add("level1", "", "md5", {1 << 22, 1 << 26, 1 << 10}, md5);
    catalogue.add("level2", "", "chemistry", {1 << 16, 1 << 20, 1 << 8}, chemistry);
}

} // namespace bench
