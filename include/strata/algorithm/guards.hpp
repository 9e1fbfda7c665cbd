// Guard cells that are periodic images of an array's own cells.
#pragma once

#include <strata/algorithm/arrays.hpp>

namespace strata {
namespace detail {

/// How many guards take part before and after the cells, in each dimension.
template <int N>
struct GuardWidths {
    Vec<N> lower{};
    Vec<N> upper{};
};

// Along its dimension a view has `cells` indices from zero, of which `lower` guards before and `upper` after take part.

template <int Along>
struct FillGuards {
    static constexpr const char* name = "fill_guards";
    using is_cheap = void;

    static Index count(Index /*cells*/, Index guard_count) { return guard_count; }
    /// The guards of later dimensions have no values yet.
    static bool skips_guards(int dimension) { return dimension > Along; }

    template <class T, int N>
    STRATA_INLINE void operator()(Coord<N> offset, View<T, N> field, Index cells, Index lower, Index /*upper*/) const {
        Vec<N> guard = field.lower() + offset;
        Vec<N> source = guard;
        Index& at = guard[Along] = Vec<N>(offset)[Along] - lower;
        if (at >= 0) at += cells;
        source[Along] = wrapped(at, cells);
        field[to_coord(guard)] = field[to_coord(source)];
    }
};

/// Moves the guards' values to the cells of which they are images.
template <int Along>
struct FoldGuards {
    static constexpr const char* name = "fold_guards";
    using is_cheap = void;

    static Index count(Index cells, Index guard_count) { return lesser(cells, guard_count); }
    /// Those of earlier dimensions are empty already.
    static bool skips_guards(int dimension) { return dimension < Along; }

    template <class T, int N>
    STRATA_INLINE void operator()(Coord<N> offset, View<T, N> field, Index cells, Index lower, Index upper) const {
        const Index near = Vec<N>(offset)[Along];
        Vec<N> own = field.lower() + offset;
        own[Along] = near < upper || cells < lower + upper ? near : cells - lower - upper + near;
        const auto take = [&](Index step) {
            Vec<N> image = own;
            for (Index& at = image[Along] += step; at >= -lower && at < cells + upper; at += step) {
                field[to_coord(own)] += field[to_coord(image)];
                field[to_coord(image)] = T{};
            }
        };
        take(-cells);
        take(cells);
    }
};

/// Runs one of the two for each dimension that has a width, one after another, so that edges and corners come out
/// right.
template <template <int> class Kernel, int Along = 0, class Acc, class T, int N>
void wrap_guards(const Queue<Acc>& queue, const View<T, N>& field, Vec<N> cells, const GuardWidths<N>& widths) {
    const Vec<N> guard_counts = widths.lower + widths.upper;
    Vec<N> first = field.lower();
    Vec<N> extent = field.extent();
    for (int d = 0; d < N; ++d) {
        if (guard_counts[d] == 0 || !Kernel<Along>::skips_guards(d)) continue;
        first[d] = 0;
        extent[d] = cells[d];
    }
    const auto part = field.sub(to_coord(first), to_coord(extent)).with_origin(to_coord(Vec<N>::all(0) - first));
    extent[Along] = Kernel<Along>::count(cells[Along], guard_counts[Along]);
    if (guard_counts[Along] > 0)
        queue.for_elements(to_coord(extent), Kernel<Along>{}, part, cells[Along], widths.lower[Along],
                           widths.upper[Along]);
    if constexpr (Along + 1 < N) wrap_guards<Kernel, Along + 1>(queue, field, cells, widths);
}

template <template <int> class Kernel, class Acc, class T, int N>
void wrap_view(const Queue<Acc>& queue, Name call, const View<T, N>& view, Vec<N> widths) {
    const Vec<N> cells = Vec<N>(view.extent()) - widths * Index{2};
    for (int d = 0; d < N; ++d)
        if (widths[d] < 0 || (widths[d] > 0 && cells[d] < 1))
            fail(call, {"the extent ", view.extent(), " has no room for cells between the guards ", widths});
    wrap_guards<Kernel>(queue, view.zero_based().with_origin(to_coord(widths)), cells, GuardWidths<N>{widths, widths});
}

} // namespace detail

/// Makes the array periodic: sets its outer `widths` elements at both ends of each dimension to the cells at the other
/// end.
template <class Acc, Array A>
void fill_guards(const Queue<Acc>& queue, A&& array, Coord<std::remove_cvref_t<A>::rank> widths) {
    detail::wrap_view<detail::FillGuards>(queue, "fill_guards", detail::output_of<Acc>(array), detail::to_vec(widths));
}

/// The reverse, as after a deposit: adds the guards to the cells at the other end, and clears them.
template <class Acc, Array A>
void fold_guards(const Queue<Acc>& queue, A&& array, Coord<std::remove_cvref_t<A>::rank> widths) {
    detail::wrap_view<detail::FoldGuards>(queue, "fold_guards", detail::output_of<Acc>(array), detail::to_vec(widths));
}

} // namespace strata
