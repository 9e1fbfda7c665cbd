// Depositing on a CPU. Each point has a whole patch of sums, and these are folded into the field at the end.
#pragma once

#include <strata/kernel/bits.hpp>
#include <strata/particle/cpu/patch.hpp>

#include <sched.h>

#include <atomic>

namespace strata::detail {

/// Neighbouring tiles add to the same points, and take turns with each plane of them.
class PlaneLock {
public:
    explicit PlaneLock(Index plane) : taken_(flag_of(plane)) {
        for (int spins = 0; taken_.exchange(true, std::memory_order_acquire);)
            while (taken_.load(std::memory_order_relaxed))
                if (++spins > 10'000) sched_yield();
    }
    PlaneLock(const PlaneLock&) = delete;
    PlaneLock& operator=(const PlaneLock&) = delete;
    ~PlaneLock() { taken_.store(false, std::memory_order_release); }

private:
    static std::atomic<bool>& flag_of(Index plane) {
        struct alignas(128) Flag {
            std::atomic<bool> taken;
        };
        static Flag flags[256];
        return flags[plane & 255].taken;
    }

    std::atomic<bool>& taken_;
};

/// A current's component d has its planes across dimension d, and a density's across the first.
template <class Acc, int Order, class T, int Count, bool Moving>
    requires(!Acc::is_gpu)
class TileOf<Acc, Order, Target<T, Count, Moving>> {
    using Shape = ParticleShape<Order>;
    using Reached = Reach<Order, Moving>;

    static constexpr int firsts = tile_side<Acc, T> + Reached::more_firsts;
    static constexpr int planes = firsts + Order - (Moving ? 1 : 0);

public:
    using Field = Target<T, Count, Moving>;

    struct Storage {
        Patch<T> patches[unsigned{Count}][unsigned{firsts * firsts * planes}];
    };

    STRATA_INLINE static void begin(const auto& /*block*/, Storage& storage, const Field& /*target*/,
                                    const TilePlace& /*tile*/) {
        for (auto& component : storage.patches)
            for (Patch<T>& patch : component) patch = 0;
    }

    STRATA_INLINE TileOf(Storage& storage, const Field& /*target*/, const TilePlace& /*tile*/) : storage_(storage) {}

    /// Only the first `count` lanes are particles.
    template <int W>
    STRATA_INLINE void add_current(const Vector3<Pack<int, W>>& cell, const Vector3<Pack<T, W>>& from,
                                   const Vector3<Pack<T, W>>& to, const Pack<T, W>& charge, int count) {
        const SplitPath<Order, Pack<T, W>> path(cell, from, to);
        add_segments(path.before, charge, first_lanes(count));
        add_segments(path.after, charge, first_lanes(count) & path.goes_on.bits());
    }

    template <int W>
    STRATA_INLINE void add_density(const Vector3<Pack<int, W>>& cell, const Vector3<Pack<T, W>>& offset,
                                   const Components<Pack<T, W>, Count>& amounts, int count) {
        struct {
            Spilled<Pack<T, W>> amounts[unsigned{Count}][unsigned{Order + 1}];
            Spilled<Pack<T, W>> fractions[2];
            Spilled<Pack<int, W>> start;
        } each;
        const auto place = [&](int d) { return locate_in_tile<Order>(cell[d], offset[d], false); };
        unrolled<Count>([&](int c) {
            unrolled<Order + 1>([&](int i) { each.amounts[c][i] = amounts[c] * Shape::weight(i, place(0).fraction); });
        });
        unrolled<2>([&](int across) { each.fractions[across] = place(across + 1).fraction; });
        each.start = index(place(0).first, place(1).first, place(2).first);
        keep_spilled(&each);
        for (int lane = 0; lane < count; ++lane) {
            const Patch<T> shares = patch_weights<Order, true>(each.fractions[0][lane]) *
                                    patch_weights<Order, false>(each.fractions[1][lane]);
            unrolled<Count>([&](int c) { add_planes(c, each.start[lane], each.amounts[c], lane, shares); });
        }
    }

    STRATA_INLINE void finish() const {}

    STRATA_INLINE static void end(const auto& /*block*/, [[maybe_unused]] Storage& storage,
                                  [[maybe_unused]] const Field& target, [[maybe_unused]] const TilePlace& tile) {
        STRATA_ON_HOST(flush(storage, target, tile);)
    }

private:
    template <class Idx>
    STRATA_INLINE static Idx index(Idx plane, Idx row, Idx column) {
        return (row * firsts + column) * planes + plane;
    }

    template <class Amounts, unsigned Planes>
    STRATA_INLINE void add_planes(int component, int start, const Amounts (&amounts)[Planes], int lane,
                                  const Patch<T>& shares) const {
        Patch<T>* const patches = storage_.patches[component] + static_cast<unsigned>(start);
        unrolled<Planes>([&](int plane) { patches[plane] += shares * amounts[plane][lane]; });
    }

    template <int W>
    STRATA_INLINE void add_segments(const Segment<Pack<T, W>>& segment, const Pack<T, W>& charge,
                                    LaneMask lanes) const {
        if (lanes == 0) return;
        struct {
            Spilled<Pack<T, W>> from[3], to[3], fluxes[3][unsigned{Order}];
            Spilled<Pack<int, W>> starts[3];
        } each;
        unrolled<3>([&](int d) {
            each.from[d] = segment.from[d];
            each.to[d] = segment.to[d];
            unrolled<Order>([&](int face) {
                each.fluxes[d][face] = Shape::flux(face, segment.from[d], segment.to[d]) * (charge * T{0.25});
            });
            each.starts[d] =
                index(segment.first[d], segment.first[row_dimension(d)], segment.first[column_dimension(d)]);
        });
        keep_spilled(&each);

        for (; lanes != 0; lanes &= lanes - 1) {
            const auto lane = static_cast<int>(countr_zero(lanes));
            const auto shares = [&](int along) {
                const int row = row_dimension(along);
                const int column = column_dimension(along);
                const Patch<T> rows[] = {patch_weights<Order, true>(each.from[row][lane]),
                                         patch_weights<Order, true>(each.to[row][lane])};
                const Patch<T> columns[] = {patch_weights<Order, false>(each.from[column][lane]),
                                            patch_weights<Order, false>(each.to[column][lane])};
                return (rows[1] + rows[0]) * (columns[1] + columns[0]) +
                       (rows[1] - rows[0]) * ((columns[1] - columns[0]) * static_cast<T>(1.0 / 3));
            };
            const Patch<T> all[] = {shares(0), shares(1), shares(2)};
            unrolled<3>([&](int d) { add_planes(d, each.starts[d][lane], each.fluxes[d], lane, all[d]); });
        }
    }

    __attribute__((noinline)) STRATA_INLINE_LAMBDA static void flush(const Storage& storage, const Field& target,
                                                                     const TilePlace& tile) {
        constexpr int side = firsts + 3;
        T sums[unsigned{Count}][unsigned{side * side * side}];
        std::memset(sums, 0, sizeof sums);
        for (int c = 0; c < Count; ++c) {
            const int along = Moving ? c : 0;
            const auto stride = [](int d) { return d == 0 ? side * side : d == 1 ? side : 1; };
            for (int plane = 0; plane < planes; ++plane)
                fold(storage.patches[c] + plane, [&](int row, int column, T sum) {
                    sums[c][plane * stride(along) + row * stride(row_dimension(along)) +
                            column * stride(column_dimension(along))] = sum;
                });
        }

        const Vec<3> low = tile.corner + Reached::low;
        const Vec<3> points = tile.extent + Reached::more_points;
        for (int i = 0; i < points[0]; ++i) {
            const PlaneLock lock(low[0] + i);
            for (int c = 0; c < Count; ++c)
                for (int j = 0; j < points[1]; ++j)
                    add_row(&target.values(c, low[0] + i, low[1] + j, low[2]), &sums[c][(i * side + j) * side],
                            points[2]);
        }
    }

    /// A row of zeros is left alone, so that its cache line stays with the tile that is next to it.
    static void add_row(T* to, const T* from, Index count) {
        const LaneMask lanes = first_lanes(static_cast<int>(count));
        const Patch<T> values = load_lanes(from, lanes, Patch<T>{});
        if (any(values != 0)) store_lanes(to, lanes, load_lanes(to, lanes, Patch<T>{}) + values);
    }

    /// Calls `put(row, column, sum)` for the points of one plane. Patches overlap, so each passes on to the next what
    /// lies beyond its first row, and likewise for columns.
    template <class Put>
    static void fold(const Patch<T>* patches, const Put& put) {
        Pack<T, 4> rows[unsigned{firsts + Order}][unsigned{firsts}];
        for (int column = 0; column < firsts; ++column) {
            Patch<T> carried = 0;
            unrolled<firsts + Order>([&](int row) {
                if (row < firsts) carried += patches[index(0, row, column)];
                rows[row][column] = carried.template part<0, 4>();
                carried = shift_in<12>(carried, Patch<T>{});
            });
        }
        for (int row = 0; row < firsts + Order; ++row) {
            Pack<T, 4> carried = 0;
            unrolled<firsts + Order>([&](int column) {
                if (column < firsts) carried += rows[row][column];
                put(row, column, carried[0]);
                carried = shift_in<3>(carried, Pack<T, 4>{});
            });
        }
    }

    Storage& storage_;
};

} // namespace strata::detail
