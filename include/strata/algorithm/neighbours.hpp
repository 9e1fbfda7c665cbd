// What the kernel of a stencil receives.
#pragma once

#include <strata/core/view.hpp>

namespace strata {

/// The input around one position. `Read` returns the element at an offset.
template <int N, class Read>
class Neighbours {
public:
    STRATA_INLINE Neighbours(Vec<N> position, const Read& read) : position_(position), read_(read) {}

    STRATA_INLINE Coord<N> position() const { return detail::to_coord(position_); }

    /// No component of the offset exceeds the stencil's radius. That is not checked.
    STRATA_INLINE auto operator[](Coord<N> offset) const { return read_(Vec<N>(offset)); }

    template <std::integral... Idx>
        requires(sizeof...(Idx) == N)
    STRATA_INLINE auto operator()(Idx... offset) const {
        return read_(Vec<N>(offset...));
    }

private:
    Vec<N> position_;
    Read read_;
};

namespace detail {

template <class T, int N>
struct ReadAround {
    const View<const T, N>& in;
    Vec<N> position;
    STRATA_INLINE T operator()(Vec<N> offset) const { return in[to_coord(position + offset)]; }
};

template <class T, int N, class Kernel, class... Args>
STRATA_INLINE auto apply_stencil(Vec<N> position, const View<const T, N>& in, const Kernel& kernel,
                                 const Args&... args) {
    return kernel(Neighbours<N, ReadAround<T, N>>(position, {in, position}), args...);
}

} // namespace detail
} // namespace strata
