// Histograms on a GPU: each block counts in shared memory.
#pragma once

#include <strata/algorithm/gpu/wide.hpp>
#include <strata/kernel/atomic.hpp>

namespace strata::detail {

inline constexpr Index histogram_threads = 1024;

/// Calls `count(value)` for this thread's part of the values, which it loads in aligned groups.
template <class T, class Count>
STRATA_INLINE void for_own_values(const auto& thread, const View<const T>& values, const Count& count) {
    constexpr int width = wide_count<T>();
    const Index threads = thread.grid().blocks * histogram_threads;
    Index head = values.size();
    Index groups = 0;
    if constexpr (width > 1) {
        using Group = Wide<const T, width>;
        if (const int phase = Group::phase_of(values.data()); phase >= 0) head = lesser(head, (width - phase) % width);
        groups = (values.size() - head) / width;
        const auto load = [&](Index group) { return Group::load(&values[head + group * width]); };
        const auto count_all = [&](const Group& group) { unrolled<width>([&](int k) { count(group.at[k]); }); };
        Index group = thread.global_index();
        for (; group + threads < groups; group += 2 * threads) {
            const Group both[] = {load(group), load(group + threads)};
            count_all(both[0]);
            count_all(both[1]);
        }
        if (group < groups) count_all(load(group));
    }
    for (Index i = thread.global_index(); i < values.size() - groups * width; i += threads)
        count(values[i < head ? i : i + groups * width]);
}

/// For bins that fit. Each has a power of two of `copies`, so that the lanes of a warp rarely meet in a bank.
struct CountInShared {
    static constexpr const char* name = "histogram";
    static constexpr Index threads = histogram_threads;

    template <class T, class C, class BinOf>
    STRATA_FN void operator()(auto thread, View<unsigned> counters, unsigned copies, View<const T> values, View<C> bins,
                              const BinOf& bin_of) const {
        const auto own = static_cast<unsigned>(thread.index());

        for (unsigned k = own; k < counters.size(); k += threads) counters[k] = 0;
        thread.sync_block();
        unsigned* const column = &counters[own & (copies - 1)];
        for_own_values(thread, values,
                       [&](const T& value) { atomic_add(column[bin_of(value) * copies], 1U, block_scope); });
        thread.sync_block();
        for (unsigned bin = own; bin < bins.size(); bin += threads) {
            unsigned sum = 0;
            for (unsigned k = 0; k < copies; ++k) sum += counters[bin * copies + ((own + k) & (copies - 1))];
            if (sum != 0) atomic_add(bins[bin], static_cast<C>(sum));
        }
    }
};

/// For more bins. The first to come take a place in shared memory, which frequent bins will, and the rest go straight
/// to the output.
struct CountThroughCache {
    static constexpr const char* name = "histogram";
    static constexpr Index threads = histogram_threads;
    static constexpr unsigned places = 4096;
    static constexpr unsigned free = ~0U;

    struct Shared {
        unsigned bins[places];
        unsigned counts[places];
    };

    template <class T, class C, class BinOf>
    STRATA_FN void operator()(auto thread, Shared& cache, View<const T> values, View<C> bins,
                              const BinOf& bin_of) const {
        for (Index k = thread.index(); k < places; k += threads) cache.bins[k] = free, cache.counts[k] = 0;
        thread.sync_block();
        for_own_values(thread, values, [&](const T& value) {
            const unsigned bin = bin_of(value);
            if (bin == bins.size()) return;
            const unsigned place = (bin * 0x9e3779b1U >> 20) % places;
            const unsigned holder =
                atomic_update(cache.bins[place], [&](unsigned old) { return old == free ? bin : old; }, block_scope);
            if (holder == free || holder == bin) atomic_add(cache.counts[place], 1U, block_scope);
            else atomic_add(bins[bin], C{1});
        });
        thread.sync_block();
        for (Index k = thread.index(); k < places; k += threads)
            if (cache.bins[k] != free) atomic_add(bins[cache.bins[k]], static_cast<C>(cache.counts[k]));
    }
};

} // namespace strata::detail
