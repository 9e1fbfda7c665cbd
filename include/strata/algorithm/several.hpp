// Several reductions in one pass.
#pragma once

#include <strata/algorithm/reduce_into.hpp>
#include <strata/backend/cpu/lane_sums.hpp>

#include <utility>

namespace strata {

/// A tuple that can go to a device, with structured bindings.
template <class... T>
struct Tuple {};

template <class First, class... Rest>
struct Tuple<First, Rest...> {
    First first;
    Tuple<Rest...> rest;

    Tuple() = default;
    STRATA_INLINE constexpr Tuple(First head, Rest... tail) : first(head), rest{tail...} {}

    /// Converts each member.
    template <class... Other>
        requires(sizeof...(Other) == 1 + sizeof...(Rest))
    STRATA_INLINE constexpr explicit Tuple(const Tuple<Other...>& other)
        : first(static_cast<First>(other.first)), rest(other.rest) {}

    /// Gives each member the same value.
    template <class One>
        requires(sizeof...(Rest) > 0 && !requires(One one) { one.rest; })
    STRATA_INLINE constexpr explicit Tuple(const One& value)
        : Tuple(static_cast<First>(value), static_cast<Rest>(value)...) {}

    template <std::size_t Idx>
    STRATA_INLINE constexpr auto get() const {
        if constexpr (Idx == 0) return first;
        else return rest.template get<Idx - 1>();
    }
};

template <class... T>
Tuple(T...) -> Tuple<T...>;

/// An operator whose result is a Tuple with one result for each of `Ops`. Each gets the reduction's value, or its own
/// member if that is a Tuple.
template <class... Ops>
struct Several {
    Tuple<Ops...> ops;

    STRATA_INLINE constexpr explicit Several(Ops... each) : ops(each...) {}

    template <class... T>
    STRATA_INLINE Tuple<T...> operator()(const Tuple<T...>& a, const Tuple<T...>& b) const {
        return combine(a, b, std::index_sequence_for<T...>());
    }

    template <class Input>
    STRATA_INLINE constexpr auto reduction_of() const {
        return reduction_of<Input>(std::index_sequence_for<Ops...>());
    }

private:
    template <class Input, std::size_t Idx>
    STRATA_INLINE constexpr auto part() const {
        if constexpr (requires(Input input) { input.rest; })
            return detail::to_reduction<decltype(std::declval<Input>().template get<Idx>())>(ops.template get<Idx>());
        else return detail::to_reduction<Input>(ops.template get<Idx>());
    }

    template <class Input, std::size_t... Idx>
    STRATA_INLINE constexpr auto reduction_of(std::index_sequence<Idx...> /*members*/) const {
        return Reduction{Several<decltype(part<Input, Idx>().combine)...>(part<Input, Idx>().combine...),
                         Tuple{part<Input, Idx>().identity...}};
    }

    template <class Values, std::size_t... Idx>
    STRATA_INLINE Values combine(const Values& a, const Values& b, std::index_sequence<Idx...> /*members*/) const {
        return {ops.template get<Idx>()(a.template get<Idx>(), b.template get<Idx>())...};
    }
};

template <class... Ops>
Several(Ops...) -> Several<Ops...>;

/// One array for each member, so that each vectorises.
template <class First, class Second, class... Rest, Index Count>
struct cpu::LaneValues<Tuple<First, Second, Rest...>, Count> {
    static constexpr bool vectorises = true;
    LaneValues<First, Count> first;
    LaneValues<std::conditional_t<sizeof...(Rest) == 0, Second, Tuple<Second, Rest...>>, Count> rest;

    STRATA_INLINE Tuple<First, Second, Rest...> get(Index lane) const {
        if constexpr (sizeof...(Rest) == 0) return {first.get(lane), rest.get(lane)};
        else return joined(lane, std::index_sequence_for<Second, Rest...>());
    }

    STRATA_INLINE void set(Index lane, const Tuple<First, Second, Rest...>& value) {
        first.set(lane, value.first);
        if constexpr (sizeof...(Rest) == 0) rest.set(lane, value.rest.first);
        else rest.set(lane, value.rest);
    }

    template <std::size_t... Idx>
    STRATA_INLINE Tuple<First, Second, Rest...> joined(Index lane, std::index_sequence<Idx...> /*members*/) const {
        return {first.get(lane), rest.get(lane).template get<Idx>()...};
    }
};

} // namespace strata

template <class... T>
struct std::tuple_size<strata::Tuple<T...>> : std::integral_constant<std::size_t, sizeof...(T)> {};

template <std::size_t Idx, class... T>
struct std::tuple_element<Idx, strata::Tuple<T...>> {
    using type = decltype(std::declval<strata::Tuple<T...>>().template get<Idx>());
};
