// Loading a tile of an array, with its halo, into shared memory.
#pragma once

#include <strata/core/view.hpp>
#include <strata/kernel/block.hpp>

namespace strata {

/// A view of a built-in array of any rank, such as a member of Shared.
template <class A>
    requires std::is_array_v<A>
STRATA_INLINE auto as_view(A& array) {
    using T = std::remove_all_extents_t<A>;
    return [&]<unsigned... D>(std::integer_sequence<unsigned, D...>) {
        return View<T, static_cast<int>(sizeof...(D))>(reinterpret_cast<T*>(&array), {std::extent_v<A, D>...});
    }(std::make_integer_sequence<unsigned, std::rank_v<A>>());
}

/// What lies outside an array. Any function of the view and a position outside it will do.
namespace outside {

template <class T>
struct Constant {
    T value;

    template <class Source, class Position>
    STRATA_INLINE T operator()(const Source& /*source*/, Position /*position*/) const {
        return value;
    }
};

template <class T>
Constant(T) -> Constant<T>;

/// The nearest element.
struct Nearest {
    template <class T, int N>
    STRATA_INLINE T& operator()(const View<T, N>& source, Coord<N> position) const {
        return source[detail::to_coord(Vec<N>::generate([&](int d) {
            const Index lower = Vec<N>(source.lower())[d];
            return detail::lesser(detail::greater(Vec<N>(position)[d], lower), lower + source.extent(d) - 1);
        }))];
    }
};

/// The array again, in every direction.
struct Periodic {
    template <class T, int N>
    STRATA_INLINE T& operator()(const View<T, N>& source, Coord<N> position) const {
        const Vec<N> lower = source.lower();
        return source[detail::to_coord(Vec<N>::generate(
            [&](int d) { return lower[d] + detail::wrapped(Vec<N>(position)[d] - lower[d], source.extent(d)); }))];
    }
};

} // namespace outside

namespace detail {

/// The block's threads share `extent`. There is no barrier.
template <class Acc, int N, int M, class F>
STRATA_INLINE void share(const Block<Acc, N>& block, Vec<M> extent, const F& body) {
    ContextAccess::group(block).for_elements(ContextAccess::place(block), extent, body);
}

template <class Acc, int N, bool InPhase, int M, class F>
STRATA_INLINE void share(const Thread<Acc, N, InPhase>& thread, Vec<M> extent, const F& body) {
    ContextAccess::group(thread).share(ContextAccess::place(thread), thread.linear_index(), extent, body);
}

} // namespace detail

/// Sets `tile[p] = source[origin + p]` for every p in the tile, and ends in a barrier. Give the tile a halo with
/// with_origin. The whole block calls it, in a block or thread kernel.
template <class Context, class T, class U, int N, class Outside = outside::Constant<T>>
STRATA_INLINE void load_tile(const Context& context, const View<T, N>& tile, const View<U, N>& source, Coord<N> origin,
                             const Outside& beyond = {}) {
    const auto for_tile = [&](const auto& value_at) {
        detail::share(context, detail::to_vec(tile.extent()), [&](Vec<N> offset) STRATA_INLINE_LAMBDA {
            const Coord<N> p = tile.lower() + detail::to_coord(offset);
            tile[p] = static_cast<T>(value_at(origin + p));
        });
    };
    if (source.contains(origin + tile.lower()) && source.contains(origin + tile.upper() - Index{1}))
        for_tile([&](Coord<N> p) { return source[p]; });
    else for_tile([&](Coord<N> p) { return source.contains(p) ? source[p] : static_cast<U>(beyond(source, p)); });
    context.sync_block();
}

} // namespace strata
