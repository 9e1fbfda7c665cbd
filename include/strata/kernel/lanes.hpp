// Indexing views with several indices at once, so that one kernel body serves an Index and a pack of them.
#pragma once

#include <strata/core/view.hpp>
#include <strata/kernel/block.hpp>
#include <strata/kernel/pack_memory.hpp>
#include <strata/kernel/tail_lanes.hpp>

namespace strata {

/// `W` positions that follow one another in the last dimension. At the end of a row only `count` of them exist; the
/// others repeat the last when they are read, so that they compute something harmless, and are not written.
template <int W, int N = 1>
struct Lanes {
    using IndexesMany = void;
    static constexpr int size = W;

    using Coordinates = Coord<N>;

    Coordinates first;
    int count = W;

    STRATA_INLINE friend Lanes operator+(const Lanes& lanes, Coord<N> offset) {
        return {lanes.first + offset, lanes.count};
    }
    STRATA_INLINE friend Lanes operator+(Coord<N> offset, const Lanes& lanes) { return lanes + offset; }
    STRATA_INLINE friend Lanes operator-(const Lanes& lanes, Coord<N> offset) { return lanes + -offset; }

    /// How far each lane lies from the first.
    STRATA_INLINE Pack<int, W> steps() const {
        const auto all = Pack<int, W>::generate([](int k) { return k; });
        return count == W ? all : select(all < count, all, count - 1);
    }
};

/// Returns which lanes exist: true for a scalar index, and otherwise a mask. Use it before accumulating a pack.
template <Extent Position>
STRATA_INLINE bool is_active(Position /*position*/) {
    return true;
}

template <int W, int N>
STRATA_INLINE auto is_active(const Lanes<W, N>& lanes) {
    return Pack<int, W>::generate([](int lane) { return lane; }) < lanes.count;
}

/// The lanes from `first` on, as far as they lie before `end`, which `first` does.
template <int W>
STRATA_INLINE Lanes<W> lanes_from(Index first, Index end) {
    return {first, static_cast<int>(detail::lesser(W, end - first))};
}

namespace detail {

template <class Position>
inline constexpr int lanes_in = 0;
template <int W>
inline constexpr int lanes_in<Lanes<W>> = W;

template <int W, int N>
STRATA_INLINE Coord<N> last_of(const Lanes<W, N>& lanes) {
    return lanes.first + to_coord(with_last(Vec<N>::all(0), lanes.count - 1));
}

/// What indexing a writable view with several indices gives. It behaves as `T&` does in `view[i] = x`, `view[i] += x`
/// and `auto copy = view[i]`: assigning to the temporary stores, and assigning to a variable does not.
template <class P, class Place>
class Stored : public P {
public:
    STRATA_INLINE explicit Stored(const Place& place) : P(load_in_case(place)), place_(place) {}
    Stored(const Stored&) = default;
    ~Stored() = default;

    // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-macro-parentheses, bugprone-unhandled-self-assignment)
    template <class X>
    STRATA_INLINE void operator=(X values) && {
        place_.store(Common<P, X>(values));
    }
    STRATA_INLINE void operator=(const Stored& values) && { place_.store(values); }

    template <class X>
    STRATA_INLINE P& operator=(X values) & {
        return P::operator=(Common<P, X>(values));
    }
    STRATA_INLINE P& operator=(const Stored& values) & { return P::operator=(values); }

#define STRATA_STORED_OPERATOR(op)                                                                                     \
    template <class X>                                                                                                 \
    STRATA_INLINE void operator op## = (X values) && {                                                                 \
        place_.store(*this op values);                                                                                 \
    }
    // clang-format off
    STRATA_STORED_OPERATOR(+) STRATA_STORED_OPERATOR(-) STRATA_STORED_OPERATOR(*) STRATA_STORED_OPERATOR(/)
    STRATA_STORED_OPERATOR(%) STRATA_STORED_OPERATOR(&) STRATA_STORED_OPERATOR(|) STRATA_STORED_OPERATOR(^)
    STRATA_STORED_OPERATOR(<<) STRATA_STORED_OPERATOR(>>)
    // clang-format on
#undef STRATA_STORED_OPERATOR
    // NOLINTEND(misc-unconventional-assign-operator, bugprone-macro-parentheses, bugprone-unhandled-self-assignment)

    private : STRATA_INLINE static P load_in_case(const Place& place) {
        STRATA_WITH_CHECKED(const checked::Watching leniently(checked::Watch::all_but_initialisation);)
        return place.load();
    }

    Place place_;
};

/// A pack if T is const, and otherwise a pack that can be assigned to.
template <class T, class Place>
STRATA_INLINE auto access(const Place& place) {
    if constexpr (std::is_const_v<T>) return place.load();
    else return Stored<decltype(place.load()), Place>(place);
}

template <class T, int W>
struct Consecutive {
    using P = Pack<std::remove_const_t<T>, W>;
    T* first;
    int count;

    STRATA_INLINE P load() const {
        if (count == W) return strata::load<W>(first);
        return load_lanes(first, detail::first_lanes(count), P(first[count - 1]));
    }

    STRATA_INLINE void store(const P& values) const {
        if (count == W) strata::store(first, values);
        else store_lanes(first, detail::first_lanes(count), values);
    }
};

template <class T, class Idx, int W>
struct Scattered {
    using P = Pack<std::remove_const_t<T>, W>;
    T* base;
    Pack<Idx, W> indices;

    STRATA_INLINE P load() const { return strata::gather(base, indices); }
    STRATA_INLINE void store(const P& values) const { strata::scatter(base, indices, values); }
};

/// Narrow indices are faster, and a tile's stride is a constant, so the choice costs nothing there.
template <class T, int W>
struct Strided {
    using P = Pack<std::remove_const_t<T>, W>;
    T* first;
    Pack<int, W> steps;
    Index stride;

    STRATA_INLINE P load() const {
        if (stride <= INT32_MAX / W) return gather(first, steps * static_cast<int>(stride));
        return gather(first, convert<Index>(steps) * stride);
    }

    STRATA_INLINE void store(const P& values) const {
        if (stride <= INT32_MAX / W) scatter(first, steps * static_cast<int>(stride), values);
        else scatter(first, convert<Index>(steps) * stride, values);
    }
};

} // namespace detail

/// `view[lanes]`
template <class T, int N, int W>
STRATA_INLINE auto elements_at(const View<T, N>& view, const Lanes<W, N>& lanes) {
    STRATA_WITH_CHECKED(static_cast<void>(view[detail::last_of(lanes)]);)
    return detail::access<T>(detail::Consecutive<T, W>{&view[lanes.first], lanes.count});
}

/// `view(row, lanes)`, or `view(lanes, column)`
template <class T, int N, class... Idx>
STRATA_INLINE auto elements_along(const View<T, N>& view, Idx... position) {
    constexpr int width = (detail::lanes_in<Idx> + ...);
    static_assert((int{!std::integral<Idx>} + ...) == 1 && width > 0,
                  "strata: a view takes integers, of which one may be lanes of rank 1.");
    Lanes<width> lanes{};
    const auto first_of = [&]<class One>(One index) -> Index {
        if constexpr (std::integral<One>) return index;
        else return (lanes = index).first;
    };
    T* const first = &view(first_of(position)...);
    STRATA_WITH_CHECKED(static_cast<void>(view((first_of(position) + (std::integral<Idx> ? 0 : lanes.count - 1))...));)
    constexpr int along = [] {
        int before = 0;
        static_cast<void>(((std::integral<Idx> && ++before > 0) && ...));
        return before;
    }();
    if constexpr (along == N - 1) return detail::access<T>(detail::Consecutive<T, width>{first, lanes.count});
    else return detail::access<T>(detail::Strided<T, width>{first, lanes.steps(), view.stride(along)});
}

/// `view[indices]`: a gather, or a scatter in which the last of equal indices wins.
template <class T, class Idx, int W>
STRATA_INLINE auto elements_at(const View<T>& view, const Pack<Idx, W>& indices) {
    STRATA_WITH_CHECKED(for (int k = 0; k < W; ++k) static_cast<void>(view[static_cast<Index>(indices[k])]);)
    return detail::access<T>(detail::Scattered<T, Idx, W>{view.zero(), indices});
}

/// The index along `dimension` as a number of type T, or as a pack of them.
template <class T, Extent Position>
STRATA_INLINE T index_as(Position position, int dimension = detail::rank_of<Position> - 1) {
    return static_cast<T>(detail::to_vec(position)[dimension]);
}

template <class T, int W, int N>
STRATA_INLINE Pack<T, W> index_as(const Lanes<W, N>& lanes, int dimension = N - 1) {
    const Pack<T, W> first = index_as<T>(lanes.first, dimension);
    return dimension == N - 1 ? first + convert<T>(lanes.steps()) : first;
}

/// `view[position] = values`, past the caches where that is possible; see store_streaming for pointers.
template <class T, int N>
STRATA_INLINE void store_streaming(const View<T, N>& view, Coord<N> position, std::type_identity_t<T> value) {
    view[position] = value;
}

template <class T, int N, int W>
STRATA_INLINE void store_streaming(const View<T, N>& view, const Lanes<W, N>& lanes,
                                   const std::type_identity_t<Pack<T, W>>& values) {
    STRATA_WITH_CHECKED(static_cast<void>(view[detail::last_of(lanes)]);)
    if (lanes.count == W) strata::store_streaming(&view[lanes.first], values);
    else view[lanes] = values;
}

/// The element at `position` with its two indices swapped. Lanes then run down a column.
template <class T>
STRATA_INLINE T& transposed(const View<T, 2>& view, Vec<2> position) {
    return view(position[1], position[0]);
}

template <class T, int W>
STRATA_INLINE auto transposed(const View<T, 2>& view, const Lanes<W, 2>& lanes) {
    STRATA_WITH_CHECKED(transposed(view, detail::last_of(lanes));)
    return detail::access<T>(detail::Strided<T, W>{&transposed(view, lanes.first), lanes.steps(), view.stride(0)});
}

namespace detail {

/// An element kernel over packs, which calls `kernel` with their lanes.
template <int W, int N, class Kernel>
struct OverPacks {
    Kernel kernel;
    Index row_length;

    STRATA_INLINE static Coord<N> packs_in(Vec<N> extent) {
        // A negative extent stays negative, for the launch to report.
        return to_coord(with_last(extent, extent[N - 1] < 0 ? extent[N - 1] : ceil_div(extent[N - 1], W)));
    }

    template <class... Args>
        requires std::is_invocable_v<const Kernel&, Lanes<W, N>, const Args&...>
    STRATA_INLINE void operator()(Coord<N> pack, const Args&... args) const {
        const Index start = Vec<N>(pack)[N - 1] * W;
        const Coord<N> first = to_coord(with_last(Vec<N>(pack), start));
        if (start + W <= row_length) [[likely]]
            return static_cast<void>(kernel(Lanes<W, N>{first}, args...));
        const int count = static_cast<int>(row_length - start) & (W - 1);
        set_tail_lanes(W + count);
        kernel(Lanes<W, N>{first, count}, args...);
        set_tail_lanes(0);
    }
};

} // namespace detail

/// A phase in which the block's threads share `extent` in packs of W indices: `body(lanes)` runs once for each.
template <int W, class Acc, int N, Extent E, class F>
STRATA_INLINE void for_packs(const Block<Acc, N>& block, E extent, const F& body, PhaseEnd end = PhaseEnd::barrier) {
    using Over = detail::OverPacks<W, detail::rank_of<E>, const F&>;
    const auto whole = detail::to_vec(extent);
    block.for_elements(Over::packs_in(whole), Over{body, whole[whole.rank - 1]}, end);
}

/// The same, in the back-end's packs for T.
template <class T, class Acc, int N, Extent E, class F>
STRATA_INLINE void for_packs(const Block<Acc, N>& block, E extent, const F& body, PhaseEnd end = PhaseEnd::barrier) {
    for_packs<pack_width<Acc, T>>(block, extent, body, end);
}

} // namespace strata
