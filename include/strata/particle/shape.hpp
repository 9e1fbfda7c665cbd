// How a particle spreads over the points of a grid.
#pragma once

#include <strata/particle/vector3.hpp>

namespace strata {

/// The B-spline of this order: 1 is cloud-in-cell, and 2 the triangular-shaped cloud. It covers `Order + 1` points.
template <int Order>
struct ParticleShape {
    static_assert(Order >= 1 && Order <= 3, "strata: a particle's shape has the order 1, 2 or 3.");

    /// Between these fractions a particle covers the same points.
    static constexpr double least_fraction = Order % 2 == 0 ? -0.5 : 0;

    template <class X>
    struct Place {
        /// The first point that it covers.
        Like<int, X> first;
        X fraction;
    };

    /// `position` counts cells from point zero.
    template <class X>
    STRATA_INLINE static Place<X> locate(X position) {
        const X anchor = strata::floor(position - static_cast<Scalar<X>>(least_fraction));
        return {convert<int>(anchor) - Order / 2, position - anchor};
    }

    /// Of the fraction to this power in the weight of a point; zero beyond the last point.
    STRATA_INLINE static constexpr double coefficient(int point, int power) {
        constexpr double sixths[3][4][4] = {{{6, -6}, {0, 6}},
                                            {{0.75, -3, 3}, {4.5, 0, -6}, {0.75, 3, 3}},
                                            {{1, -3, 3, -1}, {4, 0, -6, 3}, {1, 3, 3, -3}, {0, 0, 0, 1}}};
        return sixths[Order - 1][point][power] / 6;
    }

    template <class X>
    STRATA_INLINE static X weight(int point, X fraction) {
        return polynomial(fraction, [point](int power) { return static_cast<Scalar<X>>(coefficient(point, power)); });
    }

    /// The share of the particle that passes from `point` to the next while its fraction changes. It is a divided
    /// difference, so that a small change keeps its precision.
    template <class X>
    STRATA_INLINE static X flux(int point, X from, X to) {
        const auto beyond = [point](int power) {
            double sum = 0;
            unrolled<4>([&](int other) { sum += other > point ? coefficient(other, power) : 0; });
            return static_cast<Scalar<X>>(sum);
        };
        X slope = beyond(1);
        if constexpr (Order >= 2) slope += beyond(2) * (from + to);
        if constexpr (Order >= 3) slope += beyond(3) * (from * (from + to) + to * to);
        return slope * (to - from);
    }

    template <class X, class Coefficient>
    STRATA_INLINE static X polynomial(X x, const Coefficient& of_power) {
        X sum = of_power(Order);
        unrolled<Order>([&](int k) { sum = sum * x + of_power(Order - 1 - k); });
        return sum;
    }
};

namespace detail {

/// The points that a tile's particles reach, counted from its lower corner. `cells + more_firsts` of them can be a
/// particle's first.
template <int Order, bool Moving>
struct Reach {
    static constexpr int low = Moving ? -(Order / 2 + 1) : -(Order + 1) / 2;
    static constexpr int more_firsts = Moving ? 3 - Order % 2 : 1;
    static constexpr int more_points = more_firsts + Order;
};

/// A straight piece of a path along which a particle covers the same points.
template <class X>
struct Segment {
    /// Counted from the lowest point that the tile reaches.
    Vector3<Like<int, X>> first;
    Vector3<X> from;
    Vector3<X> to;
};

/// A move of less than a cell as two segments, which meet where the particle first covers other points (the EZ method
/// of Steiniger and others, 2023). Each conserves charge by Esirkepov's formula.
template <int Order, class X>
struct SplitPath {
    using Shape = ParticleShape<Order>;

    Segment<X> before;
    Segment<X> after;
    /// Whether the second has any length.
    decltype(X{} < X{}) goes_on = false;

    STRATA_INLINE SplitPath(const Vector3<Like<int, X>>& cell, const Vector3<X>& from, const Vector3<X>& to) {
        constexpr auto least = static_cast<Scalar<X>>(Shape::least_fraction);
        unrolled<3>([&](int d) {
            const auto start = Shape::locate(from[d]);
            const auto end = Shape::locate(to[d]);
            const X step = strata::clamp(convert<Scalar<X>>(end.first - start.first), -1, 1);
            const X relay = select(step == 0, end.fraction, select(step > 0, X(least + 1), X(least)));
            before.first[d] = cell[d] + start.first - Reach<Order, true>::low;
            before.from[d] = start.fraction;
            before.to[d] = relay;
            after.first[d] = before.first[d] + convert<int>(step);
            after.from[d] = relay - step;
            after.to[d] = end.fraction;
            goes_on = goes_on || step != 0;
        });
    }
};

} // namespace detail
} // namespace strata
