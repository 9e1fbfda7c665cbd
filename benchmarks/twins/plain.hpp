// The straightforward twins that OpenMP and CUDA spell alike. The including file defines `for_each`, one thread or
// iteration for each index, and `Flag`, an Index that those can write and the host can read.
#pragma once

#include "../workloads/formulas.hpp"
#include "twins.hpp"

// NOLINTBEGIN(misc-definitions-in-headers): each library includes it once
namespace bench::twin {

void lennard_jones(float* forces, const float* positions, const int* neighbours, Index atoms, Index each) {
    for_each(atoms, [=] STRATA_FN(Index i) {
        const float *x = positions, *y = x + atoms, *z = y + atoms;
        float fx = 0, fy = 0, fz = 0;
        for (Index k = 0; k < each; ++k) {
            const int j = neighbours[k * atoms + i];
            const float dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
            const float squared = dx * dx + dy * dy + dz * dz;
            if (squared >= cut_off_squared) continue;
            const float force = pair_force(squared);
            fx += force * dx, fy += force * dy, fz += force * dz;
        }
        forces[i] = fx, forces[atoms + i] = fy, forces[2 * atoms + i] = fz;
    });
}

void breadth_first(int* levels, const int* offsets, const int* targets, Index vertices) {
    static Flag grew;
    for (int level = 0;; ++level) {
        Index* const flag = grew.reset();
        for_each(vertices, [=] STRATA_FN(Index v) {
            if (levels[v] != level) return;
            for (int edge = offsets[v]; edge < offsets[v + 1]; ++edge) {
                if (levels[targets[edge]] >= 0) continue;
                levels[targets[edge]] = level + 1;
                if (*flag < 0) *flag = 1;
            }
        });
        if (grew.read() < 0) return;
    }
}

void spmv(float* y, const int* offsets, const int* columns, const float* values, const float* x, Index rows) {
    for_each(rows, [=] STRATA_FN(Index row) {
        float sum = 0;
        for (int k = offsets[row]; k < offsets[row + 1]; ++k) sum += values[k] * x[columns[k]];
        y[row] = sum;
    });
}

void nine_point(float* out, const float* in, Index side, Index pitch) {
    for_each(side, side, [=] STRATA_FN(Index row, Index column) {
        const Index i = (row + 1) * pitch + column + 1;
        out[i] = 0.2F * in[i] + 0.15F * (in[i - 1] + in[i + 1] + in[i - pitch] + in[i + pitch]) +
                 0.05F * (in[i - pitch - 1] + in[i - pitch + 1] + in[i + pitch - 1] + in[i + pitch + 1]);
    });
}

Index find_md5(Index first_key, Index count, const std::uint32_t* digest) {
    static Flag found;
    const Digest wanted{{digest[0], digest[1], digest[2], digest[3]}};
    Index* const flag = found.reset();
    for_each(count, [=] STRATA_FN(Index i) {
        if (has_digest(static_cast<std::uint32_t>(first_key + i), wanted)) *flag = i;
    });
    return found.read();
}

struct CellRates {
    double* rates;
    const double* state;
    Index cells;

    STRATA_FN void operator()(Index i) const {
        Mechanism::rates<StandardMath>(
            state[i], [&](int k) { return state[(k + 1) * cells + i]; },
            [&](int k, double rate) { rates[k * cells + i] = rate; });
    }
};

void reaction_rates(double* rates, const double* state, Index cells) {
    for_each(cells, CellRates{rates, state, cells});
}

} // namespace bench::twin
// NOLINTEND(misc-definitions-in-headers)
