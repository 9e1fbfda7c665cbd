// A stable radix sort of as many rows as one core's cache holds.
#pragma once

#include <strata/algorithm/sort_rows.hpp>
#include <strata/backend/simd/memory.hpp>

#include <limits>
#include <utility>

namespace strata::cpu {

/// An unsigned integer that rises in the order of the keys. Both zeros have one, and so do all NaN.
template <class Order, class Key>
__attribute__((always_inline)) inline auto rank_of_key(Key key) {
    using Rank = simd::Unsigned<sizeof(Key)>;
    constexpr auto top = static_cast<Rank>(Rank{1} << (8 * sizeof(Key) - 1));
    constexpr auto turn = static_cast<Rank>(std::is_same_v<Order, Less> ? 0 : ~Rank{0});
    const auto bits = simd::bit_cast<Rank>(key);
    if constexpr (std::is_floating_point_v<Key>) {
        const Rank size = bits & ~top;
        const Rank minus = Rank{0} - (bits >> (8 * sizeof(Key) - 1));
        const Rank nan = Rank{0} - (size > simd::bit_cast<Rank>(std::numeric_limits<Key>::infinity()));
        return static_cast<Rank>(((top + ((size ^ minus) - minus)) ^ turn) | nan);
    } else {
        return static_cast<Rank>(bits ^ (std::is_signed_v<Key> ? top : 0) ^ turn);
    }
}

template <class Key, class Value, class Order>
struct DigitSort {
    using Rows = detail::SortRows<Key, Value>;
    using Rank = simd::Unsigned<sizeof(Key)>;
    static constexpr Index few = 24;

    struct Span {
        Rank low;
        Rank high;
        int bits() const { return low == high ? 0 : 64 - __builtin_clzll(static_cast<Rank>(high - low)); }
    };

    static Rank rank(Key key) { return rank_of_key<Order>(key); }

    static Span span_of(const Key* keys, Index count, Index step = 1) {
        Span span{rank(keys[0]), rank(keys[0])};
        for (Index i = 0; i < count; i += step) {
            const Rank next = rank(keys[i]);
            span = {next < span.low ? next : span.low, next > span.high ? next : span.high};
        }
        return span;
    }

    static void sort_few(Rows rows, Index count) {
        rows.insertion_sort(count, [](Key a, Key b) { return rank(a) < rank(b); });
    }

    /// Sorts the rows that are in `rows`, or in `spare` if `in_spare`, into `rows`. Only enough leading digits to tell
    /// most keys apart get a pass; the runs that they leave are sorted in turn.
    __attribute__((noinline)) static void sort(Rows rows, Rows spare, Index count, bool in_spare) {
        Rows from = in_spare ? spare : rows;
        const Span span = count <= few ? Span{0, 0} : span_of(from.keys, count);
        const int width = count < 128 ? 6 : 8;
        const auto passes = static_cast<int>(
            ceil_div(detail::lesser(span.bits(), detail::floor_log2(count) + (count < 128 ? 0 : 4)), width));
        // The top digit may wrap round, but must not come back to where it starts.
        auto shift = static_cast<int>(detail::greater(0, span.bits() - passes * width));
        const auto top = [&](Rank of) { return static_cast<Rank>(of >> (shift + (passes - 1) * width)); };
        if (passes > 0 && static_cast<Rank>(top(span.high) - top(span.low)) >> width != 0) ++shift;

        const Rows to = in_spare ? rows : spare;
        if (passes == 1 && width == 6) distribute<1, 6>(from, to, count, shift, top(span.low));
        else if (passes == 1) distribute<1, 8>(from, to, count, shift, top(span.low));
        else if (passes == 2) distribute<2, 8>(from, to, count, shift, top(span.low));
        else if (passes == 3) distribute<3, 8>(from, to, count, shift, top(span.low));
        if (in_spare != (passes % 2 == 1)) spare.copy_to(rows, count);
        if (count <= few) sort_few(rows, count);
        else if (shift > 0) sort_runs(rows, spare, count, [shift](Key key) { return rank(key) >> shift; });
    }

private:
    template <int Passes, int Width>
    __attribute__((always_inline)) static void distribute(Rows from, Rows to, Index count, int shift,
                                                          std::size_t least_top) {
        constexpr std::size_t digits = std::size_t{1} << Width;
        std::uint32_t next[static_cast<unsigned>(Passes)][digits];
        std::memset(next, 0, sizeof next);
        const auto tally = [&](Index i) {
            const std::size_t bits = rank(from.keys[i]) >> shift;
            unrolled<Passes>([&](int pass) { ++next[pass][(bits >> Width * pass) % digits]; });
        };
        Index i = 0;
        for (; i + 8 <= count; i += 8) {
            __builtin_prefetch(to.keys + i, 1);
            unrolled<8>([&](int k) { tally(i + k); });
        }
        for (; i < count; ++i) tally(i);

        unrolled<Passes>([&](int pass) STRATA_INLINE_LAMBDA {
            std::uint32_t* const places = next[pass];
            std::uint32_t before = 0;
            for (std::size_t k = 0, first = pass == Passes - 1 ? least_top : 0; k < digits; ++k)
                before += std::exchange(places[(first + k) % digits], before);
            const auto digit = [=, by = shift + Width * pass](Key key) {
                return static_cast<std::size_t>(rank(key) >> by) % digits;
            };
            // Loading several rows first spares the processor guessing whether a store has changed them.
            for (i = 0; i + 4 <= count; i += 4) {
                const typename Rows::Row some[] = {from.get(i), from.get(i + 1), from.get(i + 2), from.get(i + 3)};
                unrolled<4>([&](int k) { to.set(places[digit(some[k].key)]++, some[k]); });
            }
            for (; i < count; ++i) to.set(places[digit(from.keys[i])]++, from.get(i));
            std::swap(from, to);
        });
    }

    /// Finds each place where the order is wrong, and sorts the run of equal leading digits around it.
    template <class Leading>
    static void sort_runs(Rows rows, Rows spare, Index count, const Leading& leading) {
        for (Index i = 1; i < count; ++i) {
            if (rank(rows.keys[i - 1]) <= rank(rows.keys[i])) [[likely]]
                continue;
            const auto digits = leading(rows.keys[i]);
            Index first = i - 1;
            while (first > 0 && leading(rows.keys[first - 1]) == digits) --first;
            while (i + 1 < count && leading(rows.keys[i + 1]) == digits) ++i;
            if (i + 1 - first <= few) sort_few(rows + first, i + 1 - first);
            else sort(rows + first, spare + first, i + 1 - first, false);
        }
    }
};

} // namespace strata::cpu
