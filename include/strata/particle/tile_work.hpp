// What a sweep reads and writes, in the terms that both back-ends' tiles take.
#pragma once

#include <strata/particle/field.hpp>
#include <strata/particle/shape.hpp>

namespace strata {

/// In place of a sweep's source or target.
struct NoField {};

/// The values of a field's components at a particle.
template <class X, int Count>
struct Components {
    X at[static_cast<unsigned>(Count)];

    STRATA_INLINE const X& operator[](int component) const { return at[component]; }

    /// Three components from `first` on.
    STRATA_INLINE Vector3<X> vector(int first) const { return {{at[first], at[first + 1], at[first + 2]}}; }
};

namespace detail {

/// What a GPU's fixed-point sums of a tile met in one sweep, from which the next takes its scales.
struct SumHistory {
    /// The bits of the largest charge times displacement, along each dimension.
    unsigned largest[3];
    /// The most segments that began at one point.
    unsigned crowd;
};

template <class T, class Places>
struct Source {
    View<const T, 4> values;
};

/// A current if `Moving`, and otherwise densities at the nodes.
template <class T, int Count, bool Moving>
struct Target {
    View<T, 4> values;
    const SumHistory* last = nullptr;
    SumHistory* next = nullptr;
};

template <class>
inline constexpr bool is_current = false;
template <class T>
inline constexpr bool is_current<Target<T, 3, true>> = true;

struct TilePlace {
    Index index;
    Vec<3> corner;
    Vec<3> extent;
};

/// The two other dimensions, in rising order.
STRATA_INLINE constexpr int row_dimension(int along) { return along == 0 ? 1 : 0; }
STRATA_INLINE constexpr int column_dimension(int along) { return along == 2 ? 1 : 2; }

/// Where a particle stands among a field's points along one dimension, counted from the lowest that its tile reaches.
template <int Order, class X>
STRATA_INLINE auto locate_in_tile(Like<int, X> cell, X offset, bool halfway) {
    auto place = ParticleShape<Order>::locate(halfway ? X(offset - Scalar<X>{0.5}) : offset);
    place.first += cell - Reach<Order, false>::low;
    return place;
}

/// A back-end specialises it for each kind of source and target. `Storage` lives as long as a block, and an object as
/// long as one of its threads.
template <class Acc, int Order, class>
struct TileOf {
    using Field = NoField;
    struct Storage {};

    STRATA_INLINE static void begin(const auto& /*block*/, Storage& /*storage*/, NoField /*field*/,
                                    const TilePlace& /*tile*/) {}
    STRATA_INLINE TileOf(Storage& /*storage*/, NoField /*field*/, const TilePlace& /*tile*/) {}
    STRATA_INLINE void finish() const {}
    STRATA_INLINE static void end(const auto& /*block*/, Storage& /*storage*/, NoField /*field*/,
                                  const TilePlace& /*tile*/) {}
};

} // namespace detail
} // namespace strata
