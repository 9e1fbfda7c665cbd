// What a sort moves: keys, and with them values if there are any.
#pragma once

#include <strata/algorithm/order.hpp>
#include <strata/core/vec.hpp>

#include <cstring>

namespace strata::detail {

struct NoValue {};

template <class Key, class Order>
inline constexpr bool sorts_by_radix = std::is_arithmetic_v<Key> && sizeof(Key) <= 8 && !std::is_same_v<Key, bool> &&
                                       (std::is_same_v<Order, Less> || std::is_same_v<Order, Greater>);

template <class Key, class Value>
struct SortRows {
    static constexpr bool has_values = !std::is_same_v<Value, NoValue>;
    static constexpr Index row_bytes = sizeof(Key) + (has_values ? sizeof(Value) : 0);

    struct Row {
        Key key;
        Value value;
    };

    Key* keys;
    Value* values;

    STRATA_INLINE SortRows operator+(Index count) const { return {keys + count, has_values ? values + count : values}; }

    STRATA_INLINE Row get(Index i) const {
        if constexpr (has_values) return {keys[i], values[i]};
        else return {keys[i], {}};
    }

    STRATA_INLINE void set(Index i, const Row& row) const {
        keys[i] = row.key;
        if constexpr (has_values) values[i] = row.value;
    }

    void copy_to(const SortRows& to, Index count) const {
        std::memcpy(static_cast<void*>(to.keys), keys, static_cast<std::size_t>(count) * sizeof(Key));
        if constexpr (has_values)
            std::memcpy(static_cast<void*>(to.values), values, static_cast<std::size_t>(count) * sizeof(Value));
    }

    /// Stable; for a few rows.
    template <class Before>
    void insertion_sort(Index count, const Before& before) const {
        for (Index i = 1; i < count; ++i) {
            const Row row = get(i);
            Index place = i;
            for (; place > 0 && before(row.key, keys[place - 1]); --place) set(place, get(place - 1));
            set(place, row);
        }
    }
};

} // namespace strata::detail
