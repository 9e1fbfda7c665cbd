// The stable radix sort of a CPU. Rows are split by their leading bits into buckets of about equal size, whatever the
// distribution of the keys, until a bucket fits a core's cache.
#pragma once

#include <strata/algorithm/cpu/radix_digits.hpp>
#include <strata/backend/cpu/dispatch.hpp>
#include <strata/backend/cpu/loops.hpp>
#include <strata/backend/cpu/store.hpp>

#include <memory>
#include <vector>

namespace strata::cpu {

template <Scheduler S, class Key, class Value, class Order>
class RadixSort {
    using Digits = DigitSort<Key, Value, Order>;
    using Rows = typename Digits::Rows;
    using Rank = typename Digits::Rank;
    using Span = typename Digits::Span;

public:
    RadixSort(detail::Work work, Rows rows, Rows spare, Index size)
        : work_(work), rows_(rows), spare_(spare), size_(size),
          workers_(size < least_shared ? 1 : workers_for<S>(work)) {}

    void run() const {
        if (!any_pair([](Rank a, Rank b) { return a > b; })) return;
        if (any_pair([](Rank a, Rank b) { return Rows::has_values || std::is_floating_point_v<Key> ? a <= b : a < b; }))
            return sort({0, size_, false, false}, workers_ > 1);
        for_pieces(size_ / 2, [rows = rows_, back = size_ - 1](Index first, Index last) {
            for (Index i = first; i < last; ++i) {
                const auto row = rows.get(i);
                rows.set(i, rows.get(back - i));
                rows.set(back - i, row);
            }
        });
    }

private:
    static constexpr Index cached = detail::lesser(3 << 17, detail::greater(1024, 1536 * 1024 / Rows::row_bytes));
    static constexpr Index least_shared = 16384;
    static constexpr Index piece = 256;
    static constexpr Index most_bins = 4096 + 3;

    struct Bucket {
        Index first;
        Index count;
        bool in_spare;
        /// Its keys are known to be equal.
        bool uniform;
    };

    /// Cuts a span of ranks into bins. The first and the last bin take what lies outside it.
    struct Bins {
        Span span;
        int shift;
        Index count() const { return static_cast<Index>(static_cast<Rank>(span.high - span.low) >> shift) + 3; }

        std::uint32_t of(Key key) const {
            const Rank rank = Digits::rank(key);
            const Rank inside = rank < span.low ? span.low : rank > span.high ? span.high : rank;
            return static_cast<std::uint32_t>(static_cast<Rank>(inside - span.low) >> shift) + (rank >= span.low) +
                   (rank > span.high);
        }
    };

    /// Calls `task(k)` for each k below `count`. `rows` tells how long that takes.
    template <class Task>
    void for_each(Index count, Index rows, bool shared, const Task& task) const {
        static CostHistory history;
        const auto range = [&](Index first, Index last) STRATA_INLINE_LAMBDA {
            for (Index k = first; k < last; ++k) task(k);
        };
        if (shared) dispatch<S>(work_, count, history, rows, true, TaskRange(range));
        else range(0, count);
    }

    template <class Use>
    void for_pieces(Index count, const Use& use) const {
        constexpr Index length = 8192;
        for_each(ceil_div(count, length), count, workers_ > 1,
                 [&](Index k) { use(k * length, detail::lesser(count, (k + 1) * length)); });
    }

    /// Whether `holds` for the ranks of any two neighbours. For random keys the first few decide it.
    template <class Holds>
    bool any_pair(const Holds& holds) const {
        const auto within = [&holds, keys = rows_.keys](Index first, Index last) {
            unsigned count = 0;
            for (Index i = first; i < last; ++i) count += holds(Digits::rank(keys[i]), Digits::rank(keys[i + 1]));
            return count != 0;
        };
        std::atomic<bool> found = within(0, detail::lesser(size_ - 1, 16));
        if (!found)
            for_pieces(size_ - 1, [&](Index first, Index last) {
                if (!found.load(std::memory_order_relaxed) && within(first, last)) found = true;
            });
        return found;
    }

    void sort(Bucket whole, bool shared) const {
        const Index parts = shared ? detail::lesser(workers_, whole.count / 4096) : 1;
        const Index length = ceil_div(whole.count, parts);
        if (whole.uniform) {
            for_each(whole.in_spare ? parts : 0, whole.count, shared, [&](Index part) {
                const Index first = whole.first + part * length;
                (spare_ + first).copy_to(rows_ + first, detail::lesser(length, whole.count - part * length));
            });
        } else if (!shared && whole.count <= cached) {
            Digits::sort(rows_ + whole.first, spare_ + whole.first, whole.count, whole.in_spare);
        } else {
            const std::vector<Bucket> buckets = split(whole, parts);
            const auto is_large = [&](const Bucket& bucket) {
                return shared && bucket.count >= detail::greater(least_shared, size_ / workers_ / 2);
            };
            for_each(static_cast<Index>(buckets.size()), whole.count, shared, [&](Index k) {
                if (const Bucket& bucket = buckets[static_cast<std::size_t>(k)]; !is_large(bucket)) sort(bucket, false);
            });
            for (const Bucket& bucket : buckets)
                if (is_large(bucket)) sort(bucket, true);
        }
    }

    /// Calls `use(i, bin)` for the rows of one part.
    template <class Use>
    __attribute__((always_inline)) static void for_bins(const Key* keys, Index first, Index last, const Bins bins,
                                                        const Use& use) {
        for (; first < last; first += piece) {
            const Index count = detail::lesser(piece, last - first);
            alignas(64) std::uint32_t found[piece];
            prefetch_ahead(keys + first, piece);
            for (Index k = 0; k < count; ++k) found[k] = bins.of(keys[first + k]);
            Index k = 0;
            for (; k + 4 <= count; k += 4) unrolled<4>([&](int next) { use(first + k + next, found[k + next]); });
            for (; k < count; ++k) use(first + k, found[k]);
        }
    }

    /// Moves the rows to the other array, in buckets. The span is that of a sample, so outliers do not blunt the bins.
    __attribute__((noinline)) std::vector<Bucket> split(Bucket whole, Index parts) const {
        const Rows from = (whole.in_spare ? spare_ : rows_) + whole.first;
        const Rows to = (whole.in_spare ? rows_ : spare_) + whole.first;
        const Span span = Digits::span_of(from.keys, whole.count, whole.count / 256 | 1);
        const Index bin_bits = detail::lesser(12, detail::greater(6, detail::floor_log2(whole.count) - 9));
        const auto shift = static_cast<int>(detail::greater(0, span.bits() - bin_bits));
        const Bins bins{{static_cast<Rank>(span.low >> shift << shift), span.high}, shift};
        const Index length = ceil_div(whole.count, parts);
        const auto for_part = [&](Index part, const auto& use) {
            for_bins(from.keys, part * length, detail::lesser(whole.count, (part + 1) * length), bins, use);
        };

        const Index pitch = detail::round_up(bins.count(), 16);
        // Not zeroed here, so that each part finds its row in its own cache.
        const std::unique_ptr<Index[]> memory(new Index[static_cast<std::size_t>(parts * pitch)]);
        const View table(memory.get(), Vec{parts, pitch});
        for_each(parts, whole.count, parts > 1, [&](Index part) {
            Index* const counts = &table(part, 0);
            for (Index bin = 0; bin < pitch; ++bin) counts[bin] = 0;
            for_part(part, [counts](Index /*i*/, std::uint32_t bin) { ++counts[bin]; });
        });
        std::uint16_t bucket_of[most_bins];
        const std::vector<Bucket> buckets = group_bins(whole, bins, table, bucket_of);
        if (buckets.size() == 1 && buckets[0].uniform) return {{whole.first, whole.count, whole.in_spare, true}};

        for_each(parts, whole.count, parts > 1, [&](Index part) {
            for_part(part, [from, to, next = &table(part, 0), bucket = +bucket_of](Index i, std::uint32_t bin) {
                const Index place = next[bucket[bin]]++;
                __builtin_prefetch(reinterpret_cast<const char*>(to.keys + place) + line_bytes, 1);
                if constexpr (Rows::has_values)
                    __builtin_prefetch(reinterpret_cast<const char*>(to.values + place) + line_bytes, 1);
                to.set(place, from.get(i));
            });
        });
        return buckets;
    }

    /// Joins neighbouring bins into buckets, and turns the counts of bins into the first places of buckets.
    std::vector<Bucket> group_bins(Bucket whole, const Bins& bins, View<Index, 2> table,
                                   std::uint16_t* bucket_of) const {
        const Index parts = table.extent(0);
        const Index wanted = detail::greater(whole.count / 250, detail::lesser(cached / 6, whole.count / parts / 4));
        std::vector<Index> totals(static_cast<std::size_t>(bins.count()));
        for (Index part = 0; part < parts; ++part)
            for (Index bin = 0; bin < bins.count(); ++bin) totals.data()[bin] += table(part, bin);
        std::vector<Bucket> buckets;
        std::vector<Index> first_bins;
        for (Index bin = 0, before = 0; bin < bins.count(); before += totals.data()[bin++]) {
            const Index count = totals.data()[bin];
            if (count == 0) continue;
            if (buckets.empty() || buckets.back().count + count > wanted) {
                buckets.push_back({whole.first + before, count, !whole.in_spare,
                                   bins.shift == 0 && bin > 0 && bin + 1 < bins.count()});
                first_bins.push_back(bin);
            } else {
                buckets.back().count += count;
                buckets.back().uniform = false;
            }
            bucket_of[bin] = static_cast<std::uint16_t>(buckets.size() - 1);
        }
        first_bins.push_back(bins.count());
        // A bucket's number is at most that of its first bin, so no count is overwritten before it is read.
        for (std::size_t k = 0; k < buckets.size(); ++k) {
            Index place = buckets[k].first - whole.first;
            for (Index part = 0; part < parts; ++part) {
                const Index start = place;
                for (Index bin = first_bins[k]; bin < first_bins[k + 1]; ++bin) place += table(part, bin);
                table(part, k) = start;
            }
        }
        return buckets;
    }

    detail::Work work_;
    Rows rows_;
    Rows spare_;
    Index size_;
    Index workers_;
};

} // namespace strata::cpu
