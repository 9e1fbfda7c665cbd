// The least and the greatest element, and where they are.
#pragma once

#include <strata/algorithm/order.hpp>
#include <strata/algorithm/reduce_into.hpp>
#include <strata/backend/cpu/lane_sums.hpp>

namespace strata {

template <class T>
struct Extreme {
    T value;
    /// Counted in row-major order; the lowest of equal elements; -1 if there is no element but NaN.
    Index index;
};

/// One array for each member, so that each vectorises.
template <class T, Index Count>
struct cpu::LaneValues<Extreme<T>, Count> {
    static constexpr bool vectorises = true;
    LaneValues<T, Count> values;
    LaneValues<Index, Count> indices;

    STRATA_INLINE Extreme<T> get(Index lane) const { return {values.get(lane), indices.get(lane)}; }
    STRATA_INLINE void set(Index lane, const Extreme<T>& extreme) {
        values.set(lane, extreme.value);
        indices.set(lane, extreme.index);
    }
};

namespace detail {

struct ReadWithIndex {
    using is_cheap = void;

    template <class Position, class T, int N>
    STRATA_INLINE Extreme<T> operator()(Position position, View<const T, N> from) const {
        return {from[position], ravel(to_vec(position), to_vec(from.extent()))};
    }
};

template <class Order>
struct Reversed {
    Order order;
    template <class T>
    STRATA_INLINE bool operator()(const T& a, const T& b) const {
        return order(b, a);
    }
};

/// The operator that keeps the first element by an order. A NaN is only ever on the right, where it is passed over.
template <class Order>
struct Earlier {
    Order order;

    template <class T>
    STRATA_INLINE Extreme<T> operator()(const Extreme<T>& a, const Extreme<T>& b) const {
        const bool lower_index = static_cast<std::uint64_t>(b.index) < static_cast<std::uint64_t>(a.index);
        bool second = false;
        if constexpr (has_bound<T>) {
            const bool before = std::is_same_v<Order, Less> ? b.value < a.value : a.value < b.value;
            second = before | ((a.value == b.value) & lower_index);
        } else if (b.index >= 0) {
            if constexpr (FloatingPoint<T>)
                if (b.value != b.value) return a;
            second = a.index < 0 || order(b.value, a.value) || (lower_index && !order(a.value, b.value));
        }
        return {second ? b.value : a.value, second ? b.index : a.index};
    }

    template <class Input>
    STRATA_INLINE constexpr Reduction<Earlier, Input> reduction_of() const {
        using T = decltype(Input::value);
        if constexpr (has_bound<T>)
            return {*this, {std::conditional_t<std::is_same_v<Order, Less>, Min, Max>::template identity<T>(), -1}};
        else return {*this, {T{}, -1}};
    }

private:
    template <class T>
    static constexpr bool has_bound =
        std::is_arithmetic_v<T> && (std::is_same_v<Order, Less> || std::is_same_v<Order, Reversed<Less>>);
};

} // namespace detail

/// Waits, and returns the least element by `order`.
template <class Acc, Array A, class Order = Less>
[[nodiscard]] Extreme<typename A::value_type> arg_min(const Queue<Acc>& queue, const A& array,
                                                      const Order& order = {}) {
    return detail::flat_if_possible(detail::input_of<Acc>(array), [&](const auto& values) {
        return transform_reduce(queue, values.extent(), detail::Earlier<Order>{order},
                                named("arg_min", detail::ReadWithIndex{}), values);
    });
}

template <class Acc, Array A, class Order = Less>
[[nodiscard]] Extreme<typename A::value_type> arg_max(const Queue<Acc>& queue, const A& array,
                                                      const Order& order = {}) {
    return arg_min(queue, array, detail::Reversed<Order>{order});
}

/// The same into an array of one Extreme, without waiting.
template <class Acc, Array Result, Array A, class Order = Less>
void arg_min_into(const Queue<Acc>& queue, Result&& result, const A& array, const Order& order = {}) {
    detail::flat_if_possible(detail::input_of<Acc>(array), [&](const auto& values) {
        transform_reduce_into(queue, result, values.extent(), detail::Earlier<Order>{order},
                              named("arg_min", detail::ReadWithIndex{}), values);
    });
}

template <class Acc, Array Result, Array A, class Order = Less>
void arg_max_into(const Queue<Acc>& queue, Result&& result, const A& array, const Order& order = {}) {
    arg_min_into(queue, result, array, detail::Reversed<Order>{order});
}

} // namespace strata
