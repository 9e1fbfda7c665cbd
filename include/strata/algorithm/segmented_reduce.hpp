// One reduction for each segment of an array, at much the same speed for any mix of lengths.
#pragma once

#include <strata/algorithm/arrays.hpp>
#include <strata/backend/cpu/lane_sums.hpp>
#include <strata/kernel/bits.hpp>
#include <strata/kernel/check.hpp>
#include <strata/kernel/collective.hpp>
#include <strata/kernel/pack_memory.hpp>
#include <strata/kernel/tail_lanes.hpp>

namespace strata {

namespace detail {

/// Tiles that lie wholly inside a segment are reduced first, all at once. What is left of any segment is then short.
template <class T, class Offset, class R>
struct Segments {
    using Value = typename R::Value;
    static constexpr Index tile = 4096;
    /// A single lane or a scalar loop takes segments up to this length.
    static constexpr Index short_length = 16;

    View<const T> values;
    View<const Offset> offsets;
    /// Empty if there are too few values to need it.
    View<Value> tile_sums;
    R reduction;

    struct Range {
        Index first;
        Index end;
    };

    STRATA_INLINE Index offset(Index segment) const { return static_cast<Index>(offsets[segment]); }

    STRATA_INLINE Range range_of(Index segment) const {
        const Range range{offset(segment), offset(segment + 1)};
        const bool valid = range.first >= 0 && range.first <= range.end && range.end <= values.size();
        return check(valid, "the offsets must not fall, nor lie outside the values") ? range : Range{0, 0};
    }

    STRATA_INLINE bool is_inside_a_segment(Index which) const {
        Index low = 0;
        for (Index high = offsets.size() - 1; high - low > 1;)
            (offset((low + high) / 2) <= which * tile ? low : high) = (low + high) / 2;
        return offset(low + 1) >= (which + 1) * tile;
    }

    /// Calls `add(view)` for the parts of a range.
    template <class Add>
    STRATA_INLINE void for_parts(Range range, const Add& add) const {
        const Index first_tile = (range.first + tile - 1) / tile;
        const Index tiles = tile_sums.empty() ? 0 : range.end / tile - first_tile;
        if (tiles > 0) {
            add(View(&values[range.first], first_tile * tile - range.first));
            add(View(&tile_sums[first_tile], tiles));
            range.first = (first_tile + tiles) * tile;
        }
        add(View(values.data() + range.first, range.end - range.first));
    }

    STRATA_INLINE Value one_by_one(Range range) const {
        Value sum = reduction.identity;
        for (Index i = range.first; i < range.end; ++i) sum = reduction.combine(sum, static_cast<Value>(values[i]));
        return sum;
    }

    /// The same for a short range, whose length a CPU cannot predict.
    STRATA_INLINE Value without_branches(Range range) const {
        using Op = decltype(R::combine);
        if constexpr (sizeof(T) >= 4 && std::is_arithmetic_v<T> && PackElement<T> && PackElement<Value> &&
                      (std::is_same_v<Op, Sum> || std::is_same_v<Op, Min> || std::is_same_v<Op, Max>)) {
            const LaneMask mask = (LaneMask{1} << (range.end - range.first)) - 1;
            const Pack<T, short_length> none = static_cast<T>(Op::template identity<T>());
            if (mask == 0) return reduction.identity;
            return static_cast<Value>(
                detail::fold_halves(Op{}, convert<Value>(load_lanes(values.data() + range.first, mask, none))));
        } else {
            return one_by_one(range);
        }
    }
};

struct FindInnerTiles {
    STRATA_FN void operator()(Index tile, const auto& segments, View<bool> inner) const {
        inner[tile] = segments.is_inside_a_segment(tile);
    }
};

struct SumInnerTiles {
    static constexpr Index threads = 256;

    template <class S>
    STRATA_FN void operator()(auto block, const S& segments, View<const bool> inner) const {
        if (!inner[block.index()]) return;
        const auto sum = block_transform_reduce(block, S::tile, segments.reduction, [&](Index k) {
            return static_cast<typename S::Value>(segments.values[block.index() * S::tile + k]);
        });
        block.once([&] { segments.tile_sums[block.index()] = sum; }, no_barrier);
    }
};

struct SumSegmentsInLanes {
    template <class S, class U>
    STRATA_FN void operator()(Index segment, const S& segments, View<U> out) const {
        const auto range = segments.range_of(segment);
        if (range.end - range.first <= S::short_length) {
            out[segment] = static_cast<U>(segments.without_branches(range));
            return;
        }
        cpu::LaneSums<decltype(S::reduction)> sums(segments.reduction);
        segments.for_parts(
            range, [&](auto part) { sums.add_row(Vec<1>(0), part.size(), [&](Vec<1> i) { return part[i[0]]; }); });
        out[segment] = static_cast<U>(sums.total());
    }
};

/// The first `each` lanes of a warp have a segment. They take short ones alone, and long ones together.
struct SumSegmentsInWarps {
    static constexpr Index threads = 128;

    template <class S, class U>
    STRATA_FN void operator()(auto thread, const S& segments, int each, View<U> out) const {
        using Value = typename S::Value;
        const auto warp = thread.warp();
        const auto& combine = segments.reduction.combine;
        const Index segment = thread.global_index() / warp.width() * each + warp.lane();
        const bool owns = warp.lane() < each && segment < out.size();
        const auto own = owns ? segments.range_of(segment) : typename S::Range{0, 0};
        const bool is_long = own.end - own.first > S::short_length;
        Value result = is_long ? segments.reduction.identity : segments.one_by_one(own);
        for (LaneMask rest = warp.ballot(is_long); rest != 0; rest &= rest - 1) {
            const auto owner = static_cast<int>(countr_zero(rest));
            Value sum = segments.reduction.identity;
            segments.for_parts(warp.shuffle(own, owner), [&](auto part) {
                for (Index i = warp.lane(); i < part.size(); i += warp.width())
                    sum = combine(sum, static_cast<Value>(part[i]));
            });
            for (int bit = warp.width() / 2; bit > 0; bit /= 2) sum = combine(sum, warp.shuffle_xor(sum, bit));
            if (warp.lane() == owner) result = sum;
        }
        if (owns) out[segment] = static_cast<U>(result);
    }
};

} // namespace detail

/// Sets `out[s]` to the combination of the values from `offsets[s]` up to `offsets[s + 1]`, counted in row-major order.
/// `op` is as for reduce. Offsets that fall or lie outside the values fail as `check` does.
template <class Acc, Array In, Array Offsets, Array Out, class Op = Sum>
void segmented_reduce(const Queue<Acc>& queue, const In& in, const Offsets& offsets, Out&& out, const Op& op = {}) {
    using T = typename In::value_type;
    static_assert(std::is_integral_v<typename Offsets::value_type> && Offsets::rank == 1 &&
                      std::remove_cvref_t<Out>::rank == 1,
                  "strata: segmented_reduce needs integer offsets and an output, both of rank 1.");
    constexpr Name call = "segmented_reduce";
    const auto bounds = detail::input_of<Acc>(offsets).zero_based();
    const auto to = detail::output_of<Acc>(out).zero_based();
    if (bounds.size() != to.size() + 1 && bounds.size() + to.size() > 0)
        detail::fail(call, {to.size(), " segments need ", to.size() + 1, " offsets, not ", bounds.size()});
    detail::require_apart(call, detail::input_of<Acc>(in), to);
    detail::require_apart(call, bounds, to);
    if (to.empty()) return;

    const auto reduction = detail::to_reduction<T>(op);
    using Segments = detail::Segments<T, typename Offsets::value_type, std::remove_const_t<decltype(reduction)>>;
    detail::Line values(queue, detail::input_of<Acc>(in));
    const Index tiles = in.size() > 4 * Segments::tile ? in.size() / Segments::tile : 0;
    auto tile_sums = queue.template scratch<typename Segments::Value>(tiles);
    const Segments segments{values.view(), bounds, tile_sums, reduction};
    if (tiles > 0) {
        auto inner = queue.template scratch<bool>(tiles);
        queue.for_elements(tiles, named(call, detail::FindInnerTiles{}), segments, inner);
        queue.for_blocks(Grid<1>{tiles, detail::SumInnerTiles::threads}, named(call, detail::SumInnerTiles{}), segments,
                         inner);
    }
    if constexpr (Acc::is_gpu) {
        const Index width = Acc::warp_width(queue.device().index());
        const Index each = detail::greater(1, detail::lesser(width, 1024 * to.size() / (in.size() + 1)));
        constexpr Index threads = detail::SumSegmentsInWarps::threads;
        queue.for_threads(Grid<1>{ceil_div(ceil_div(to.size(), each) * width, threads), threads},
                          named(call, detail::SumSegmentsInWarps{}), segments, static_cast<int>(each), to);
    } else {
        queue.for_elements(to.size(), named(call, detail::SumSegmentsInLanes{}), segments, to);
    }
}

} // namespace strata
