// Gathering on a GPU, from a copy of the tile's fields in shared memory.
#pragma once

#include <strata/particle/tile_work.hpp>

namespace strata::detail {

/// The points of the largest tile, and the constant strides between them.
template <class Acc, class T, int More>
struct TileBox {
    static constexpr int planes = static_cast<int>(largest_tile<Acc, T>()[0]) + More;
    static constexpr int rows = static_cast<int>(largest_tile<Acc, T>()[1]) + More;
    static constexpr int columns = static_cast<int>(largest_tile<Acc, T>()[2]) + More;
    static constexpr unsigned size = planes * rows * columns;

    STRATA_INLINE static constexpr int index(int i, int j, int k) { return (i * rows + j) * columns + k; }

    /// Calls `use(component, index, value)` for each point that this tile has. The first is `low` from its corner.
    template <int Count>
    STRATA_INLINE static void for_points(const auto& block, const auto& field, const TilePlace& tile, int low,
                                         const auto& use) {
        block.for_elements(
            Vec{planes, rows, columns},
            [&](Vec<3> p) {
                if (p[0] >= tile.extent[0] + More || p[1] >= tile.extent[1] + More || p[2] >= tile.extent[2] + More)
                    return;
                const Vec<3> at = tile.corner + p + low;
                const int own = index(static_cast<int>(p[0]), static_cast<int>(p[1]), static_cast<int>(p[2]));
                unrolled<Count>([&](int c) { use(c, own, field(c, at[0], at[1], at[2])); });
            },
            no_barrier);
    }
};

template <class Acc, int Order, class T, class Places>
    requires(Acc::is_gpu)
class TileOf<Acc, Order, Source<T, Places>> {
    using Box = TileBox<Acc, T, Reach<Order, false>::more_points>;

public:
    struct Storage {
        T values[unsigned{Places::count}][Box::size];
    };

    STRATA_INLINE static void begin(const auto& block, Storage& storage, const Source<T, Places>& source,
                                    const TilePlace& tile) {
        Box::template for_points<Places::count>(block, source.values, tile, Reach<Order, false>::low,
                                                [&](int c, int at, T value) { storage.values[c][at] = value; });
    }

    STRATA_INLINE TileOf(const Storage& storage, const Source<T, Places>& /*source*/, const TilePlace& /*tile*/)
        : storage_(storage) {}

    STRATA_INLINE Components<T, Places::count> gather(const Vector3<int>& cell, const Vector3<T>& offset) const {
        int first[3][2];
        T weights[3][2][unsigned{Order + 1}];
        unrolled<6>([&](int k) {
            const auto place = locate_in_tile<Order>(cell[k / 2], offset[k / 2], k % 2 == 1);
            first[k / 2][k % 2] = place.first;
            unrolled<Order + 1>(
                [&](int point) { weights[k / 2][k % 2][point] = ParticleShape<Order>::weight(point, place.fraction); });
        });
        Components<T, Places::count> result;
        unrolled<Places::count>([&](int c) {
            const auto sum_along = [&](int d, const auto& term) {
                const T* const weight = weights[d][Places::is_halfway(c, d)];
                T sum = weight[0] * term(0);
                unrolled<Order>([&](int point) { sum += weight[point + 1] * term(point + 1); });
                return sum;
            };
            const auto start = [&](int d) { return first[d][Places::is_halfway(c, d)]; };
            const T* const values = storage_.values[c] + Box::index(start(0), start(1), start(2));
            result.at[c] = sum_along(0, [&](int i) {
                return sum_along(
                    1, [&](int j) { return sum_along(2, [&](int k) { return values[Box::index(i, j, k)]; }); });
            });
        });
        return result;
    }

private:
    const Storage& storage_;
};

} // namespace strata::detail
