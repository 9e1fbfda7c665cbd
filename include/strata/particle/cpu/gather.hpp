// Gathering on a CPU, from a copy of the tile's fields that has a whole patch at each point.
#pragma once

#include <strata/particle/cpu/patch.hpp>

namespace strata::detail {

template <class Acc, int Order, class T, class Places>
    requires(!Acc::is_gpu)
class TileOf<Acc, Order, Source<T, Places>> {
    using Reached = Reach<Order, false>;
    static constexpr int planes = tile_side<Acc, T> + Reached::more_points;
    static constexpr int firsts = tile_side<Acc, T> + Reached::more_firsts;

public:
    struct Storage {
        Patch<T> patches[unsigned{Places::count}][unsigned{firsts * firsts * planes}];
    };

    STRATA_INLINE static void begin(const auto& /*block*/, Storage& storage, const Source<T, Places>& source,
                                    const TilePlace& tile) {
        const Vec<3> low = tile.corner + Reached::low;
        const Index stride = source.values.stride(2);
        for (int c = 0; c < Places::count; ++c) {
            for (int i = 0; i < tile.extent[0] + Reached::more_points; ++i) {
                for (int k = 0; k < tile.extent[2] + Reached::more_firsts; ++k) {
                    const T* const first = &source.values(c, low[0] + i, low[1], low[2] + k);
                    const auto row = [&](int j) { return load<4>(first + j * stride); };
                    for (int j = 0; j < tile.extent[1] + Reached::more_firsts; ++j)
                        storage.patches[c][index(i, j, k)] =
                            concatenate(concatenate(row(j), row(j + 1)), concatenate(row(j + 2), row(j + 3)));
                }
            }
        }
    }

    STRATA_INLINE TileOf(const Storage& storage, const Source<T, Places>& /*source*/, const TilePlace& /*tile*/)
        : storage_(storage) {}

    template <int W>
    STRATA_INLINE Components<Pack<T, W>, Places::count> gather(const Vector3<Pack<int, W>>& cell,
                                                               const Vector3<Pack<T, W>>& offset) const {
        using X = Pack<T, W>;
        struct {
            Spilled<X> plane_weights[2][unsigned{Order + 1}];
            Spilled<X> fractions[2][2];
            /// In bytes.
            Spilled<Pack<int, W>> starts[unsigned{Places::count}];
            X sums[unsigned{Places::count}][unsigned{W}];
        } each;

        const auto place = [&](int d, bool halfway) { return locate_in_tile<Order>(cell[d], offset[d], halfway); };
        unrolled<2>([&](int halfway) {
            unrolled<Order + 1>([&](int i) {
                each.plane_weights[halfway][i] = ParticleShape<Order>::weight(i, place(0, halfway == 1).fraction);
            });
            unrolled<2>(
                [&](int across) { each.fractions[across][halfway] = place(across + 1, halfway == 1).fraction; });
        });
        unrolled<Places::count>([&](int c) {
            const auto first = [&](int d) { return place(d, Places::is_halfway(c, d)).first; };
            each.starts[c] = index(first(0), first(1), first(2)) * int{sizeof(Patch<T>)};
        });
        keep_spilled(&each);

        for (int lane = 0; lane < W; ++lane) {
            unrolled<Places::count>([&](int c) {
                const auto* const patches =
                    reinterpret_cast<const Patch<T>*>(reinterpret_cast<const std::byte*>(storage_.patches[c]) +
                                                      static_cast<unsigned>(each.starts[c][lane]));
                const auto& weights = each.plane_weights[Places::is_halfway(c, 0)];
                Patch<T> sum = patches[0] * weights[0][lane];
                unrolled<Order>([&](int i) { sum += patches[i + 1] * weights[i + 1][lane]; });
                const Patch<T> shares = patch_weights<Order, true>(each.fractions[0][Places::is_halfway(c, 1)][lane]) *
                                        patch_weights<Order, false>(each.fractions[1][Places::is_halfway(c, 2)][lane]);
                each.sums[c][lane] = folded<W>(sum * shares);
            });
        }
        Components<X, Places::count> result;
        unrolled<Places::count>([&](int c) { result.at[c] = sum_each<W>(each.sums[c]); });
        return result;
    }

private:
    /// The planes that a particle covers lie side by side.
    template <class Idx>
    STRATA_INLINE static Idx index(Idx i, Idx j, Idx k) {
        return (j * firsts + k) * planes + i;
    }

    const Storage& storage_;
};

} // namespace strata::detail
