// Histograms on a CPU: a private table for each part of the values.
#pragma once

#include <strata/backend/cpu/dispatch.hpp>
#include <strata/backend/cpu/loops.hpp>
#include <strata/backend/cpu/store.hpp>

namespace strata::cpu {

/// Calls `count(copy, bin)` for each value, where `bin` is `bins` for a value outside them and `copy` goes round 0
/// to 3.
template <class T, class BinOf, class Count>
__attribute__((always_inline)) inline void for_bins(const T* values, Index size, const BinOf& bin_of,
                                                    const Count& count) {
    constexpr Index piece = 128;
    Index i = 0;
    for (; i + piece <= size; i += piece) {
        prefetch_ahead(values + i, piece);
        alignas(64) std::uint32_t bins[piece];
        for (Index k = 0; k < piece; ++k) bins[k] = bin_of(values[i + k]);
        // Loading a bin is faster than taking it from a lane, as the compiler otherwise would.
        asm("" : "+m"(bins));
        for (Index k = 0; k < piece; k += 8) unrolled<8>([&](int next) { count(next % 4, bins[k + next]); });
    }
    for (; i < size; ++i) count(0, bin_of(values[i]));
}

template <class T, class C, class BinOf>
STRATA_FLATTEN void count_part(const T* values, Index size, const View<C> table, const BinOf bin_of) {
    // With copies, a run of equal values does not wait for its own stores. The odd length spreads them over the cache.
    constexpr Index small = 1024;
    const auto bins = static_cast<std::uint32_t>(table.size());
    if (bins <= small && size >= 16 * table.size()) {
        C copies[4][small + 80];
        for (auto& copy : copies) std::memset(copy, 0, (bins + 1) * sizeof(C));
        for_bins(values, size, bin_of, [&](int copy, std::uint32_t bin) { ++copies[copy][bin]; });
        for (Index bin = 0; bin < bins; ++bin)
            table[bin] = copies[0][bin] + copies[1][bin] + copies[2][bin] + copies[3][bin];
    } else {
        std::memset(table.data(), 0, bins * sizeof(C));
        for_bins(values, size, bin_of, [&](int /*copy*/, std::uint32_t bin) {
            if (bin < bins) ++table[bin];
        });
    }
}

/// The tables never take more room than the values would as counts.
template <Scheduler S>
Index histogram_parts(Index size, Index bins) {
    const Index most = size / detail::greater(bins, 8192);
    return most < 2 ? 1 : detail::lesser(most, Index{S::workers()} * (bins <= 4096 && most > 4096 ? 8 : 1));
}

/// Each row of `tables` takes one part.
template <Scheduler S, class T, class C, class BinOf>
void histogram(detail::Work work, const View<const T>& values, const View<C, 2>& tables, const BinOf& bin_of) {
    static CostHistory history;
    const Index length = detail::round_up(ceil_div(values.size(), tables.extent(0)), 128);
    const auto range = [=](Index first, Index last) {
        for (Index part = first; part < last; ++part) {
            const Index start = detail::lesser(values.size(), part * length);
            count_part(values.data() + start, detail::lesser(length, values.size() - start), tables.slice(part),
                       bin_of);
        }
    };
    dispatch<S>(work, tables.extent(0), history, values.size(), true, TaskRange(range));
}

} // namespace strata::cpu
