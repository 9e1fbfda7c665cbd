// Indices and extents of any rank.
#pragma once

#include <strata/core/config.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace strata {

using Index = std::int64_t;

/// The portable `#pragma unroll`: calls `step(k)` for each k below Count. Unlike a loop, it lets vectors dissolve into
/// scalars before the vectoriser looks at the loop around it.
template <int Count, class Step>
STRATA_INLINE constexpr void unrolled([[maybe_unused]] const Step& step) {
    if constexpr (Count > 0) {
        unrolled<Count - 1>(step);
        step(Count - 1);
    }
}

/// A position or an extent. The last component is the fastest, as in C. Arithmetic works on each component.
template <int N>
class Vec {
    static_assert(N >= 1, "strata: a rank is at least 1.");

public:
    static constexpr int rank = N;

    Vec() = default;

    template <std::integral... Idx>
        requires(sizeof...(Idx) == N)
    STRATA_INLINE constexpr Vec(Idx... components) : components_{static_cast<Index>(components)...} {}

    STRATA_INLINE static constexpr Vec all(Index value) {
        return generate([value](int) { return value; });
    }

    /// One step along a dimension.
    STRATA_INLINE static constexpr Vec unit(int dimension) {
        return generate([dimension](int d) { return d == dimension ? 1 : 0; });
    }

    /// The vector whose component d is `component(d)`.
    template <class F>
    STRATA_INLINE static constexpr Vec generate(F component) {
        return generate_from(component);
    }

    STRATA_INLINE constexpr Index& operator[](int d) { return components_[d]; }
    STRATA_INLINE constexpr Index operator[](int d) const { return components_[d]; }

    STRATA_INLINE constexpr const Index* data() const { return components_; }

    STRATA_INLINE constexpr Index product() const {
        Index result = 1;
        unrolled<N>([&](int d) { result *= components_[d]; });
        return result;
    }

    STRATA_INLINE friend constexpr bool operator==(Vec a, Vec b) {
        bool equal = true;
        unrolled<N>([&](int d) { equal &= a[d] == b[d]; });
        return equal;
    }

    STRATA_INLINE friend constexpr Vec operator-(Vec a) { return all(0) - a; }

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define STRATA_VEC_OPERATOR(op)                                                                                        \
    STRATA_INLINE friend constexpr Vec operator op(Vec a, Vec b) {                                                     \
        return generate([&](int d) { return a[d] op b[d]; });                                                          \
    }                                                                                                                  \
    STRATA_INLINE friend constexpr Vec operator op(Vec a, Index b) { return a op all(b); }                             \
    STRATA_INLINE friend constexpr Vec operator op(Index a, Vec b) { return all(a) op b; }                             \
    STRATA_INLINE constexpr Vec& operator op## = (Vec b) { return *this = *this op b; }                                \
    STRATA_INLINE constexpr Vec& operator op## = (Index b) { return *this = *this op b; }
    // NOLINTEND(bugprone-macro-parentheses)
    STRATA_VEC_OPERATOR(+)
    STRATA_VEC_OPERATOR(-)
    STRATA_VEC_OPERATOR(*)
    STRATA_VEC_OPERATOR(/)
    STRATA_VEC_OPERATOR(%)
#undef STRATA_VEC_OPERATOR

private:
    template <class F, class... Done>
    STRATA_INLINE static constexpr Vec generate_from(F& component, Done... done) {
        if constexpr (sizeof...(Done) == N) return Vec(done...);
        else return generate_from(component, done..., component(static_cast<int>(sizeof...(Done))));
    }

    Index components_[static_cast<unsigned>(N)];
};

template <std::integral... Idx>
Vec(Idx...) -> Vec<static_cast<int>(sizeof...(Idx))>;

/// How a position or an extent of rank N is spelled: a plain Index at rank 1.
template <int N>
using Coord = std::conditional_t<N == 1, Index, Vec<N>>;

namespace detail {

template <class T>
inline constexpr int rank_of = std::is_integral_v<T> ? 1 : 0;
template <int N>
inline constexpr int rank_of<Vec<N>> = N;

} // namespace detail

/// An integer or a Vec.
template <class T>
concept Extent = (detail::rank_of<T> > 0);

template <std::integral A, std::integral B>
STRATA_INLINE constexpr Index ceil_div(A dividend, B divisor) {
    const auto a = static_cast<Index>(dividend);
    const auto b = static_cast<Index>(divisor);
    return a / b + (a % b > 0 ? 1 : 0);
}

template <int N>
STRATA_INLINE constexpr Vec<N> ceil_div(Vec<N> dividend, Vec<N> divisor) {
    return Vec<N>::generate([&](int d) { return ceil_div(dividend[d], divisor[d]); });
}

template <int N>
STRATA_INLINE constexpr Vec<N> ceil_div(Vec<N> dividend, Index divisor) {
    return ceil_div(dividend, Vec<N>::all(divisor));
}

/// The place of `position` in a row-major walk over `extent`.
template <int N>
STRATA_INLINE constexpr Index ravel(Vec<N> position, Vec<N> extent) {
    Index linear = 0;
    unrolled<N>([&](int d) { linear = linear * extent[d] + position[d]; });
    return linear;
}

/// The inverse of ravel. Divides in the type of `linear`, so a narrow type is cheaper.
template <std::integral Idx, int N>
STRATA_INLINE constexpr Vec<N> unravel(Idx linear, Vec<N> extent) {
    Vec<N> position{};
    unrolled<N - 1>([&](int back) {
        const auto length = static_cast<Idx>(extent[N - 1 - back]);
        position[N - 1 - back] = static_cast<Index>(linear % length);
        linear /= length;
    });
    position[0] = static_cast<Index>(linear);
    return position;
}

namespace detail {

template <Extent E>
STRATA_INLINE constexpr Vec<rank_of<E>> to_vec(E extent) {
    return extent;
}

template <int N>
STRATA_INLINE constexpr Coord<N> to_coord(Vec<N> position) {
    if constexpr (N == 1) return position[0];
    else return position;
}

template <int N>
STRATA_INLINE constexpr Vec<N> with_last(Vec<N> position, Index last) {
    return Vec<N>::generate([&](int d) { return d == N - 1 ? last : position[d]; });
}

template <int N>
STRATA_INLINE constexpr Vec<N - 1> without_first(Vec<N> position) {
    return Vec<N - 1>::generate([&](int d) { return position[d + 1]; });
}

/// True if no index lies inside the extent.
template <int N>
STRATA_INLINE constexpr bool is_empty(Vec<N> extent) {
    bool empty = false;
    unrolled<N>([&](int d) { empty |= extent[d] <= 0; });
    return empty;
}

// std::min and kin take references, which device code cannot bind to constants, and need the slow <algorithm>.
STRATA_INLINE constexpr Index lesser(Index a, Index b) { return b < a ? b : a; }
STRATA_INLINE constexpr Index greater(Index a, Index b) { return a < b ? b : a; }
STRATA_INLINE constexpr Index round_up(Index value, Index step) { return ceil_div(value, step) * step; }

/// The image of `index` from zero up to `period`. It divides only for an index more than a period outside.
STRATA_INLINE constexpr Index wrapped(Index index, Index period) {
    const Index near = index < 0 ? index + period : index >= period ? index - period : index;
    if (near >= 0 && near < period) [[likely]]
        return near;
    return near < 0 ? period - 1 - (-1 - near) % period : near % period;
}

/// The index of the highest set bit; `value` is positive.
constexpr int floor_log2(Index value) { return 63 - __builtin_clzll(static_cast<unsigned long long>(value)); }
constexpr Index floor_power_of_two(Index value) { return value < 1 ? 1 : Index{1} << floor_log2(value); }

} // namespace detail
} // namespace strata
