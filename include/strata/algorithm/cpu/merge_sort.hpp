// Sorting by any order on a CPU: each worker sorts a part, and all of them share each round of merges.
#pragma once

#include <strata/algorithm/sort_rows.hpp>
#include <strata/backend/cpu/dispatch.hpp>

#include <algorithm>

namespace strata::cpu {

template <Scheduler S, bool Stable, class Key, class Value, class Order>
class MergeSort {
    using Rows = detail::SortRows<Key, Value>;

public:
    /// A power of two.
    static Index parts_for(Index size) {
        return size < 4096 ? 1 : detail::floor_power_of_two(detail::lesser(2 * Index{S::workers()} - 1, size / 1024));
    }

    /// One part of a sort that is not stable needs no spare rows.
    static void run(detail::Work work, Rows rows, Rows spare, Index size, Index parts, const Order& order) {
        static CostHistory sorting;
        static CostHistory merging;
        const auto start = [=](Index part) { return size / parts * part + detail::lesser(part, size % parts); };
        // The parts begin in whichever array makes the last round end in `rows`.
        bool in_spare = detail::floor_log2(parts) % 2 == 1;
        const auto sort_parts = [&](Index first, Index last) {
            for (Index part = first; part < last; ++part) {
                const Index at = start(part);
                const Index count = start(part + 1) - at;
                if constexpr (Stable) {
                    sort_stably(rows + at, spare + at, count, in_spare, order);
                } else {
                    std::sort(rows.keys + at, rows.keys + at + count, order);
                    if (in_spare) (rows + at).copy_to(spare + at, count);
                }
            }
        };
        dispatch<S>(work, parts, sorting, size, true, TaskRange(sort_parts));
        for (Index width = 1; width < parts; width *= 2, in_spare = !in_spare) {
            const auto merge_parts = [&, from = in_spare ? spare : rows, to = in_spare ? rows : spare](Index first,
                                                                                                       Index last) {
                for (Index part = first; part < last; ++part) {
                    const Index pair = part / (2 * width) * (2 * width);
                    const Index at = start(pair);
                    const Run left{from + at, start(pair + width) - at};
                    const Run right{left.rows + left.count, start(pair + 2 * width) - at - left.count};
                    const Index begin = start(part) - at;
                    const Index end = start(part + 1) - at;
                    const Index left_begin = left_share(left, right, begin, order);
                    const Index left_end = left_share(left, right, end, order);
                    merge({left.rows + left_begin, left_end - left_begin},
                          {right.rows + (begin - left_begin), end - begin - (left_end - left_begin)}, to + start(part),
                          order);
                }
            };
            dispatch<S>(work, parts, merging, size, true, TaskRange(merge_parts));
        }
    }

private:
    struct Run {
        Rows rows;
        Index count;
    };

    /// How many of the first `count` rows of the merge come from the left.
    static Index left_share(Run left, Run right, Index count, const Order& order) {
        Index low = detail::greater(0, count - right.count);
        for (Index high = detail::lesser(count, left.count); low < high;) {
            const Index middle = (low + high) / 2;
            if (order(right.rows.keys[count - middle - 1], left.rows.keys[middle])) high = middle;
            else low = middle + 1;
        }
        return low;
    }

    STRATA_FLATTEN static void merge(Run left, Run right, Rows to, const Order order) {
        Index l = 0;
        Index r = 0;
        if (left.count > 0 && right.count > 0 && order(right.rows.keys[0], left.rows.keys[left.count - 1])) {
            // Both runs lie in one array, so the choice is that of an index, and needs no branch.
            const Index gap = right.rows.keys - left.rows.keys;
            while (l < left.count && r < right.count) {
                const bool from_right = order(right.rows.keys[r], left.rows.keys[l]);
                to.set(l + r, left.rows.get(l + ((gap + r - l) & -Index{from_right})));
                r += Index{from_right};
                l += Index{!from_right};
            }
        }
        (left.rows + l).copy_to(to + (l + r), left.count - l);
        (right.rows + r).copy_to(to + (left.count + r), right.count - r);
    }

    /// Sorts what is in `rows`, and leaves it in `spare` if `to_spare`.
    static void sort_stably(Rows rows, Rows spare, Index count, bool to_spare, const Order& order) {
        if (count <= 12) {
            rows.insertion_sort(count, order);
            if (to_spare) rows.copy_to(spare, count);
            return;
        }
        const Index half = count / 2;
        sort_stably(rows, spare, half, !to_spare, order);
        sort_stably(rows + half, spare + half, count - half, !to_spare, order);
        const Rows from = to_spare ? rows : spare;
        merge({from, half}, {from + half, count - half}, to_spare ? spare : rows, order);
    }
};

} // namespace strata::cpu
