// A stencil where it reaches outside its input.
#pragma once

#include <strata/algorithm/neighbours.hpp>
#include <strata/kernel/tile.hpp>

namespace strata::detail {

/// No read stands in a branch, so that a GPU has all of them in flight at once. Each dimension is handled on its own
/// and in small integers, so that the reads share their arithmetic.
template <int Radius, class T, int N, class Beyond>
struct ReadNearEdges {
    const View<const T, N>& in;
    Vec<N> position;
    const Beyond& beyond;

    STRATA_INLINE T operator()(Vec<N> offset) const {
        constexpr bool periodic = std::is_same_v<Beyond, outside::Periodic>;
        const T* element = &in[to_coord(position)];
        bool inside = true;
        unrolled<N>([&](int d) {
            if (offset[d] == 0) return;
            const Index before = position[d] - Vec<N>(in.lower())[d];
            const Index sign = offset[d] < 0 ? -1 : 1;
            const auto wanted = static_cast<unsigned>(sign * offset[d]);
            const unsigned room = up_to_radius(sign < 0 ? before : in.extent(d) - 1 - before);
            inside &= wanted <= room;
            Index steps = wanted <= room ? wanted : room;
            if constexpr (periodic) {
                const Index round_the_end = steps + 1 - in.extent(d) + (wanted - room - 1) % up_to_radius(in.extent(d));
                steps = wanted <= room ? steps : round_the_end;
            }
            element += sign * steps * in.stride(d);
        });
        const T value = *element;
        if constexpr (periodic || std::is_same_v<Beyond, outside::Nearest>) return value;
        else return inside ? value : static_cast<T>(beyond(in, to_coord(position + offset)));
    }

    STRATA_INLINE static unsigned up_to_radius(Index count) {
        return static_cast<unsigned>(lesser(count, greater(1, Radius)));
    }
};

/// The stencil on the boxes at both ends of one dimension, which `gap` indices separate.
template <int Radius, class Kernel, class Beyond>
struct StencilAtEdges {
    Kernel kernel;
    Beyond beyond;

    template <class T, class U, int N, class... Args>
    STRATA_INLINE void operator()(Coord<N> offset, Vec<N> first, Vec<N> gap, View<const T, N> in, View<U, N> out,
                                  const Args&... args) const {
        const Vec<N> p = first + Vec<N>::generate([&](int d) {
                             return Vec<N>(offset)[d] + (Vec<N>(offset)[d] >= Radius ? gap[d] : 0);
                         });
        using Read = ReadNearEdges<Radius, T, N, Beyond>;
        out[to_coord(p)] = static_cast<U>(kernel(Neighbours<N, Read>(p, {in, p, beyond}), args...));
    }
};

} // namespace strata::detail
