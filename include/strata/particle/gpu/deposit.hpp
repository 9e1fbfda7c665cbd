// Depositing on a GPU, into sums in shared memory that are added to the field at the end.
#pragma once

#include <strata/kernel/atomic.hpp>
#include <strata/particle/gpu/gather.hpp>

namespace strata::detail {

/// Calls `add(i, j, k, flux, share)` for each face across `Along` that the segment reaches. The current is their
/// product.
template <int Order, int Along, class T, class Add>
STRATA_INLINE void for_faces(const Segment<T>& segment, T charge, const Add& add) {
    using Shape = ParticleShape<Order>;
    constexpr int row = row_dimension(Along);
    constexpr int column = column_dimension(Along);
    const auto sum = [&](int d, int point) {
        return Shape::weight(point, segment.to[d]) + Shape::weight(point, segment.from[d]);
    };
    const auto change = [&](int d, int point) {
        return Shape::weight(point, segment.to[d]) - Shape::weight(point, segment.from[d]);
    };
    unrolled<(Order + 1) * (Order + 1)>([&](int across) {
        const int r = across / (Order + 1);
        const int c = across % (Order + 1);
        const T share = sum(row, r) * sum(column, c) + change(row, r) * (change(column, c) * static_cast<T>(1.0 / 3));
        unrolled<Order>([&](int face) {
            const T flux = Shape::flux(face, segment.from[Along], segment.to[Along]) * (charge * T{0.25});
            add(Along == 0 ? face : r, Along == 0 ? r : Along == 1 ? face : c, Along == 2 ? face : c, flux, share);
        });
    });
}

/// Calls `use(segment)` for the one or two segments of a move.
template <int Order, class T, class Use>
STRATA_INLINE void for_path(const Vector3<int>& cell, const Vector3<T>& from, const Vector3<T>& to, const Use& use) {
    const SplitPath<Order, T> path(cell, from, to);
    Segment<T> segment = path.before;
    // A loop, so that there is one copy of the code.
    for (bool more = path.goes_on;; more = false, segment = path.after) {
        use(segment);
        if (!more) return;
    }
}

/// In floating point.
template <class Acc, int Order, class T, int Count, bool Moving>
    requires(Acc::is_gpu && !(Moving && sizeof(T) == 4))
class TileOf<Acc, Order, Target<T, Count, Moving>> {
    using Box = TileBox<Acc, T, Reach<Order, Moving>::more_points>;

public:
    using Field = Target<T, Count, Moving>;

    struct Storage {
        T sums[unsigned{Count}][Box::size];
    };

    STRATA_INLINE static void begin(const auto& block, Storage& storage, const Field& /*target*/,
                                    const TilePlace& /*tile*/) {
        block.for_elements(Vec{Count, Box::size}, [&](Vec<2> p) { storage.sums[p[0]][p[1]] = 0; }, no_barrier);
    }

    STRATA_INLINE TileOf(Storage& storage, const Field& /*target*/, const TilePlace& /*tile*/) : storage_(storage) {}

    STRATA_INLINE void add_current(const Vector3<int>& cell, const Vector3<T>& from, const Vector3<T>& to, T charge,
                                   int /*count*/) {
        for_path<Order>(cell, from, to, [&](const Segment<T>& segment) {
            const int first = Box::index(segment.first[0], segment.first[1], segment.first[2]);
            const auto add_to = [&](int c) {
                return [sums = storage_.sums[c] + first](int i, int j, int k, T flux, T share) {
                    atomic_add(sums[Box::index(i, j, k)], flux * share, block_scope);
                };
            };
            if (segment.from[0] != segment.to[0]) for_faces<Order, 0>(segment, charge, add_to(0));
            if (segment.from[1] != segment.to[1]) for_faces<Order, 1>(segment, charge, add_to(1));
            if (segment.from[2] != segment.to[2]) for_faces<Order, 2>(segment, charge, add_to(2));
        });
    }

    STRATA_INLINE void add_density(const Vector3<int>& cell, const Vector3<T>& offset,
                                   const Components<T, Count>& amounts, int /*count*/) {
        const auto place = [&](int d) { return locate_in_tile<Order>(cell[d], offset[d], false); };
        const auto weight = [&](int d, int point) { return ParticleShape<Order>::weight(point, place(d).fraction); };
        const int first = Box::index(place(0).first, place(1).first, place(2).first);
        constexpr int width = Order + 1;
        unrolled<width * width * width>([&](int point) {
            const int i = point / width / width, j = point / width % width, k = point % width;
            const T share = weight(0, i) * weight(1, j) * weight(2, k);
            unrolled<Count>([&](int c) {
                atomic_add(storage_.sums[c][first + Box::index(i, j, k)], amounts[c] * share, block_scope);
            });
        });
    }

    STRATA_INLINE void finish() const {}

    STRATA_INLINE static void end(const auto& block, Storage& storage, const Field& target, const TilePlace& tile) {
        Box::template for_points<Count>(block, target.values, tile, Reach<Order, Moving>::low,
                                        [&](int c, int at, T& value) {
                                            if (storage.sums[c][at] != 0) atomic_add(value, storage.sums[c][at]);
                                        });
    }

private:
    Storage& storage_;
};

/// A current of floats, in fixed point, since shared memory adds integers several times faster.
///
/// The scales come from what the tile met in the last sweep, but only speed depends on them. A segment takes the slow
/// way, straight to the field in floating point, if it is too strong for its scale, too weak to keep ten bits, or one
/// more than the crowd that the scale allows for. So no sum can overflow, and no weak current is lost.
template <class Acc, int Order>
    requires(Acc::is_gpu)
class TileOf<Acc, Order, Target<float, 3, true>> {
    using Reached = Reach<Order, true>;
    using Box = TileBox<Acc, float, Reached::more_points>;
    using Firsts = TileBox<Acc, float, Reached::more_firsts>;

    static constexpr float weakest = 1024;
    /// Up to here, adding this constant leaves an integer in the low bits of a float.
    static constexpr float strongest = 0x1p22F - 64;
    static constexpr float rounder = 0x1.8p23F;
    /// Above the sum, over all first points that reach a face, of the largest share that the face can get: 4, 6.125 and
    /// 4.87 for the three orders.
    static constexpr float overlap = 6.25F;

public:
    using Field = Target<float, 3, true>;

    struct Storage {
        int sums[3][Box::size];
        unsigned crowds[Firsts::size];
        SumHistory met;
        // The scales.
        float units[3];
        float most_units;
        unsigned most_crowd;
    };

    STRATA_INLINE static void begin(const auto& block, Storage& storage, const Field& target, const TilePlace& tile) {
        block.for_elements(Vec{3, Box::size}, [&](Vec<2> p) { storage.sums[p[0]][p[1]] = 0; }, no_barrier);
        block.for_elements(Index{Firsts::size}, [&](Index first) { storage.crowds[first] = 0; }, no_barrier);
        block.once(
            [&] {
                const SumHistory last = target.last[tile.index];
                storage.met = {};
                storage.most_crowd = last.crowd + last.crowd / 4 + 8;
                storage.most_units =
                    strata::min(float{strongest}, 0x1p31F / overlap / static_cast<float>(storage.most_crowd) - 8);
                for (int d = 0; d < 3; ++d) {
                    const float largest = strata::bit_cast<float>(last.largest[d]);
                    storage.units[d] = largest > 1e-25F && largest < 1e25F ? storage.most_units / (1.5F * largest) : 0;
                }
            },
            no_barrier);
    }

    STRATA_INLINE TileOf(Storage& storage, const Field& target, const TilePlace& tile)
        : storage_(storage), target_(target), tile_(tile) {}

    STRATA_INLINE void add_current(const Vector3<int>& cell, const Vector3<float>& from, const Vector3<float>& to,
                                   float charge, int /*count*/) {
        unrolled<3>([&](int d) { largest_[d] = strata::fmax(largest_[d], strata::fabs(charge * (to[d] - from[d]))); });
        for_path<Order>(cell, from, to, [&](const Segment<float>& segment) {
            const auto& first = segment.first;
            const bool has_room = atomic_add(storage_.crowds[Firsts::index(first[0], first[1], first[2])], 1U,
                                             block_scope) < storage_.most_crowd;
            add_along<0>(segment, charge, to[0] - from[0], has_room);
            add_along<1>(segment, charge, to[1] - from[1], has_room);
            add_along<2>(segment, charge, to[2] - from[2], has_room);
        });
    }

    STRATA_INLINE void finish() const {
        unrolled<3>(
            [&](int d) { atomic_max(storage_.met.largest[d], strata::bit_cast<unsigned>(largest_[d]), block_scope); });
    }

    STRATA_INLINE static void end(const auto& block, Storage& storage, const Field& target, const TilePlace& tile) {
        Box::template for_points<3>(block, target.values, tile, Reached::low, [&](int c, int at, float& value) {
            if (storage.sums[c][at] != 0) atomic_add(value, static_cast<float>(storage.sums[c][at]) / storage.units[c]);
        });
        block.for_elements(Index{Firsts::size}, [&](Index first) {
            if (storage.crowds[first] > atomic_load(storage.met.crowd, block_scope))
                atomic_max(storage.met.crowd, storage.crowds[first], block_scope);
        });
        block.once(
            [&] {
                SumHistory& next = target.next[tile.index];
                atomic_max(next.crowd, storage.met.crowd);
                for (int d = 0; d < 3; ++d) atomic_max(next.largest[d], storage.met.largest[d]);
            },
            no_barrier);
    }

private:
    /// `whole` is the displacement of both segments together.
    template <int Along>
    STRATA_INLINE void add_along(const Segment<float>& segment, float charge, float whole, bool has_room) const {
        if (segment.from[Along] == segment.to[Along]) return;
        const auto& first = segment.first;
        const float scaled = charge * storage_.units[Along];
        const bool fits = strata::fabs(scaled * whole) >= weakest &&
                          strata::fabs(scaled * (segment.to[Along] - segment.from[Along])) <= storage_.most_units;
        if (has_room && fits) [[likely]] {
            int* const sums = storage_.sums[Along] + Box::index(first[0], first[1], first[2]);
            for_faces<Order, Along>(segment, scaled, [&](int i, int j, int k, float flux, float share) {
                const int units =
                    strata::bit_cast<int>(strata::fma(flux, share, rounder)) - strata::bit_cast<int>(rounder);
                atomic_add(sums[Box::index(i, j, k)], units, block_scope);
            });
        } else if (charge != 0) {
            const Vec<3> at = tile_.corner + Vec{first[0], first[1], first[2]} + Reached::low;
            float* const sums = &target_.values(Along, at[0], at[1], at[2]);
            for_faces<Order, Along>(segment, charge, [&](int i, int j, int k, float flux, float share) {
                atomic_add(sums[i * target_.values.stride(1) + j * target_.values.stride(2) + k], flux * share);
            });
        }
    }

    Storage& storage_;
    const Field& target_;
    const TilePlace& tile_;
    float largest_[3]{};
};

} // namespace strata::detail
