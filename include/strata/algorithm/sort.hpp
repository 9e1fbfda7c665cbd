// Sorting an array's elements into row-major order. Numbers under Less or Greater get a radix sort, and anything else a
// merge sort. Both need one more copy of the data.
#pragma once

#include <strata/algorithm/cpu/merge_sort.hpp>
#include <strata/algorithm/cpu/radix_sort.hpp>
#include <strata/algorithm/vendor/sort.hpp>
#include <strata/backend/cpu/lane_sums.hpp>

namespace strata {

namespace detail {

template <class Acc, class Key, class Value>
class SpareRows {
public:
    SpareRows(const Queue<Acc>& queue, Index size)
        : keys_(queue.template scratch<Key>(size)),
          values_(queue.template scratch<Value>(SortRows<Key, Value>::has_values ? size : 0)) {}

    SortRows<Key, Value> rows() { return {keys_.data(), values_.data()}; }

private:
    Buffer<Acc, Key> keys_;
    Buffer<Acc, Value> values_;
};

/// Sets `found` to how many rows must move, all or none, and how many NaN lie before the numbers.
struct FindLeadingNan {
    STRATA_FN void operator()(Index /*i*/, const auto* keys, Index size, View<Index> found) const {
        Index low = 0;
        const auto is_leading = [&](Index i) {
            return keys[i] != keys[i] && __builtin_signbit(keys[i]) == __builtin_signbit(keys[0]);
        };
        for (Index high = keys[0] == keys[0] ? 0 : size; low < high;) {
            if (is_leading((low + high) / 2)) low = (low + high) / 2 + 1;
            else high = (low + high) / 2;
        }
        found[0] = low > 0 ? size : 0;
        found[1] = low;
    }
};

/// Row `i` comes from `*turn` rows further on, round the end.
struct MoveRow {
    template <class Rows>
    STRATA_FN void operator()(Index i, Rows from, Rows to, Index size, const Index* turn) const {
        const Index source = turn == nullptr ? i : i + *turn;
        to.set(i, from.get(source < size ? source : source - size));
    }
};

template <class Acc, class Key, class Value, class Order>
void sort_on_gpu(const Queue<Acc>& queue, Name call, SortRows<Key, Value> rows, Index size, const Order& order) {
    if constexpr (sorts_by_radix<Key, Order> && vendor::has_radix_sort<Key>) {
        SpareRows<Acc, Key, Value> spare(queue, size);
        const Index* const straight = nullptr;
        if (vendor::radix_sort<Order>(queue, call, rows, spare.rows(), size))
            queue.for_elements(size, named(call, MoveRow{}), spare.rows(), rows, size, straight);
        if constexpr (std::is_floating_point_v<Key>) {
            auto found = queue.template scratch<Index>(2);
            queue.for_elements(1, named(call, FindLeadingNan{}), rows.keys, size, found);
            queue.for_elements(extent_from(found.sub(0, 1)), named(call, MoveRow{}), rows, spare.rows(), size,
                               straight);
            queue.for_elements(extent_from(found.sub(0, 1)), named(call, MoveRow{}), spare.rows(), rows, size,
                               static_cast<const Index*>(found.data() + 1));
        }
    } else {
        vendor::merge_sort(queue, call, rows, size, order);
    }
}

template <bool Stable, class Acc, class Key, class Value, class Order>
void sort_on_cpu(const Queue<Acc>& queue, Name call, SortRows<Key, Value> rows, Index size, const Order& order) {
    using Rows = SortRows<Key, Value>;
    using Merge = cpu::MergeSort<Acc, Stable, Key, Value, Order>;
    const Index parts = Merge::parts_for(size);
    const auto sort = [=](Work work, Rows spare) {
        if constexpr (sorts_by_radix<Key, Order>) cpu::RadixSort<Acc, Key, Value, Order>(work, rows, spare, size).run();
        else Merge::run(work, rows, spare, size, parts, order);
    };
    // The pool would take longer than the sort.
    constexpr Index on_stack = greater(1, 8192 / Rows::row_bytes);
    if (size <= on_stack || (!sorts_by_radix<Key, Order> && !Stable && parts == 1))
        return run_on_cpu(queue, call, size, [sort](Work work) {
            cpu::Slots<Key, on_stack> keys;
            cpu::Slots<Value, on_stack> values;
            sort(work, {keys.at, values.at});
        });
    SpareRows<Acc, Key, Value> spare(queue, size);
    run_on_cpu(queue, call, size, sort, spare.rows());
}

template <bool Stable, class Acc, class Key, int N, class Value, class Order>
void sort(const Queue<Acc>& queue, Name call, const View<Key, N>& keys, Value* values, const Order& order) {
    constexpr bool fits = std::is_invocable_r_v<bool, const Order&, const Key&, const Key&>;
    static_assert(fits, "strata: the order of a sort must be const and take two keys.");
    if constexpr (fits && can_travel<Acc, Order>()) {
        if (keys.size() < 2) return;
        Line line(queue, keys);
        const SortRows<Key, Value> rows{line.data(), values};
        if constexpr (NativeGpu<Acc>)
            sort_on_gpu(queue, call,
                        SortRows<vendor::Storable<Key>, vendor::Storable<Value>>{vendor::as_storable(rows.keys),
                                                                                 vendor::as_storable(values)},
                        keys.size(), vendor::adapt_to_storable<Key, bool>(order));
        else sort_on_cpu<Stable>(queue, call, rows, keys.size(), order);
        line.write_back(queue);
    }
}

} // namespace detail

// `order(a, b)` says that a comes before b, and is a strict weak order. Under Less and Greater, both zeros are equal,
// and NaN comes last in no particular order.

template <class Acc, Array Keys, class Order = Less>
void sort(const Queue<Acc>& queue, Keys&& keys, const Order& order = {}) {
    detail::sort<false>(queue, "sort", detail::output_of<Acc>(keys), static_cast<detail::NoValue*>(nullptr), order);
}

/// Equal keys keep their order.
template <class Acc, Array Keys, class Order = Less>
void stable_sort(const Queue<Acc>& queue, Keys&& keys, const Order& order = {}) {
    detail::sort<true>(queue, "stable_sort", detail::output_of<Acc>(keys), static_cast<detail::NoValue*>(nullptr),
                       order);
}

/// The same, and each value moves with its key.
template <class Acc, Array Keys, Array Values, class Order = Less>
void stable_sort_by_key(const Queue<Acc>& queue, Keys&& keys, Values&& values, const Order& order = {}) {
    constexpr Name call = "stable_sort_by_key";
    detail::require_same_extent(call, detail::output_of<Acc>(keys), detail::output_of<Acc>(values));
    detail::require_apart(call, detail::output_of<Acc>(keys), detail::output_of<Acc>(values));
    detail::Line line(queue, detail::output_of<Acc>(values));
    detail::sort<true>(queue, call, detail::output_of<Acc>(keys), line.data(), order);
    line.write_back(queue);
}

} // namespace strata
