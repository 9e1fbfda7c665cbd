// A stencil on a GPU. A thread computes an aligned group of a row in several planes. It stores whole groups, and the
// compiler merges the reads that its results share.
//
// The groups at a row's ends are moved inwards and take the same path as the rest, since a warp with two paths waits
// for memory twice.
#pragma once

#include <strata/algorithm/gpu/wide.hpp>
#include <strata/algorithm/neighbours.hpp>

namespace strata::detail {

/// Reads around one element of a group. All addresses start from the group's, so that equal ones look alike.
template <class T, int N>
struct ReadInGroup {
    const View<const T, N>& in;
    const T* group;
    int plane;
    int lane;

    STRATA_INLINE T operator()(Vec<N> offset) const {
        const T* row = group;
        offset[0] += plane;
        unrolled<N - 1>([&](int d) { row += offset[d] * in.stride(d); });
        return row[lane + offset[N - 1]];
    }
};

template <int Count, class Kernel>
struct StencilInGroups {
    static constexpr int depth = 4;

    Kernel kernel;
    /// The lanes of a row's first group that lie before it.
    int phase;
    /// None if the rows of the output are not aligned alike.
    Index groups = 0;

    template <class U, int N>
    StencilInGroups(const Kernel& function, const View<U, N>& out)
        : kernel(function), phase(Wide<U, Count>::phase_of(out.data())) {
        for (int d = 0; d < N - 1; ++d)
            if (out.stride(d) % Count != 0) return;
        if (phase >= 0) groups = ceil_div(phase + out.extent(N - 1), Count);
    }

    template <int N>
    Vec<N> threads_for(Vec<N> extent) const {
        extent[0] = ceil_div(extent[0], depth);
        return with_last(extent, groups);
    }

    template <class T, class U, int N, class... Args>
    STRATA_INLINE void operator()(Vec<N> thread, View<const T, N> in, View<U, N> out, const Args&... args) const {
        const Index column = thread[N - 1] * Count - phase;
        Vec<N> first = with_last(thread, greater(0, lesser(column, out.extent(N - 1) - Count)));
        const auto shift = static_cast<int>(column - first[N - 1]);
        // The last planes are moved inwards too.
        first[0] = lesser(thread[0] * depth, out.extent(0) - depth);
        const auto skipped = static_cast<int>(thread[0] * depth - first[0]);
        first += out.lower();

        Wide<U, Count> results[depth];
        unrolled<depth>([&](int plane) {
            unrolled<Count>([&](int lane) {
                using Read = ReadInGroup<T, N>;
                Vec<N> position = with_last(first, first[N - 1] + lane);
                position[0] += plane;
                const Read read{in, &in[first], plane, lane};
                results[plane].at[lane] = static_cast<U>(kernel(Neighbours<N, Read>(position, read), args...));
            });
        });
        unrolled<depth>([&](int plane) {
            if (plane < skipped) return;
            U* const group = &out[first] + plane * out.stride(0);
            if (shift == 0) return results[plane].store(group);
            unrolled<Count>([&](int lane) {
                if (lane >= shift && lane < Count + shift) group[lane] = results[plane].at[lane];
            });
        });
    }
};

} // namespace strata::detail
