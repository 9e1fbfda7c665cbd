// A stencil on a CPU: boxes that march along the first dimension, so that the planes it reads stay in the cache.
#pragma once

#include <strata/algorithm/neighbours.hpp>
#include <strata/backend/cpu/launch.hpp>
#include <strata/backend/cpu/store.hpp>
#include <strata/kernel/pack_memory.hpp>

#include <unistd.h>

namespace strata::cpu {

/// A task is one plane of a box. Consecutive tasks run along the first dimension.
template <int N>
struct StencilTasks {
    Vec<N> box;
    /// The boxes along each later dimension, and last the planes.
    Vec<N> counts;

    /// The cuts along a row depend on the extent alone, and are multiples of 64.
    StencilTasks(Vec<N> extent, Index plane_elements) : box(Vec<N>::all(1)) {
        box[N - 1] = detail::lesser(extent[N - 1], N == 1 ? 4096 : detail::round_up(plane_elements, 64));
        for (int d = N - 2; d > 0; --d)
            box[d] = ceil_div(extent[d], ceil_div(extent[d], detail::greater(1, plane_elements / box.product())));
        counts = Vec<N>::generate([&](int d) { return ceil_div(extent[(d + 1) % N], box[(d + 1) % N]); });
    }

    Vec<N> corner(Vec<N> task) const {
        return Vec<N>::generate([&](int d) { return task[(d + N - 1) % N] * box[d]; });
    }
};

/// Sets `to[k] = values[k + shift]` where that lane exists, and touches no other line, which may be on its way to
/// memory.
template <class U, int W>
__attribute__((always_inline)) inline void store_end(U* to, Index shift, const Pack<U, W>& values) {
    U lanes[unsigned{3 * W}];
    store(lanes + W, values);
    const auto mask = detail::first_lanes(static_cast<int>(W - shift)) & ~detail::first_lanes(static_cast<int>(-shift));
    detail::store_lanes(to, mask & detail::first_lanes(W),
                        detail::load_lanes(lanes + W + shift, mask & detail::first_lanes(W), values));
}

/// Writes `value_at(k)` to `to[k]` a cache line at a time, since a line that is only partly streamed is very slow. The
/// packs at the ends of the row overlap their neighbours, so every element meets the same instructions at any
/// alignment.
template <class U, class ValueAt, class Prefetch>
__attribute__((always_inline)) inline void write_in_lines(U* to, Index count, bool streaming, const ValueAt& value_at,
                                                          const Prefetch& prefetch) {
    if constexpr (detail::PackElement<U>) {
        constexpr int width = line_bytes / sizeof(U);
        const auto phase = static_cast<Index>(reinterpret_cast<std::uintptr_t>(to) / sizeof(U) % width);
        const auto values_from = [&](Index start) STRATA_INLINE_LAMBDA {
            U lanes[unsigned{width}];
            STRATA_KEEP_LOOP
            for (int k = 0; k < width; ++k) lanes[k] = value_at(start + k);
            return load<width>(lanes);
        };
        if (count >= width) {
            const Index aligned = (width - phase) % width;
            const Index last = count - width;
            Index first = aligned;
            if (streaming) {
                if (aligned > 0) store_end(to - phase, -phase, values_from(0));
                for (; first <= last; first += width) {
                    prefetch(first);
                    store_streaming(to + first, values_from(first));
                }
                if (first < count) store_end(to + first, first - last, values_from(last));
            } else {
                if (aligned > 0) store(to, values_from(0));
                for (; first <= last; first += width) store(to + first, values_from(first));
                if (first < count) store(to + last, values_from(last));
            }
            return;
        }
    }
    for (Index k = 0; k < count; ++k) to[k] = value_at(k);
}

template <int Radius, class T, class U, int N, class Kernel, class... Args>
STRATA_FLATTEN void run_stencil(const StencilTasks<N> tasks, Index first, Index last, bool streaming,
                                const View<const T, N> in, const View<U, N> out, const Kernel kernel,
                                const Args... args) {
    for_segments(tasks.counts, first, last, [&](Vec<N> task, Index end) STRATA_INLINE_LAMBDA {
        for (; task[N - 1] < end; ++task[N - 1]) {
            const Vec<N> corner = tasks.corner(task);
            const Vec<N> box =
                Vec<N>::generate([&](int d) { return detail::lesser(tasks.box[d], out.extent(d) - corner[d]); });
            for_rows(box, [&](Vec<N> row) STRATA_INLINE_LAMBDA {
                const Vec<N> start = Vec<N>(out.lower()) + corner + row;
                const auto value_at = [start, in, kernel, args...](Index k) STRATA_INLINE_LAMBDA {
                    return static_cast<U>(
                        detail::apply_stencil(detail::with_last(start, start[N - 1] + k), in, kernel, args...));
                };
                const auto ahead = [next = &in[detail::to_coord(start)] + Radius * in.stride(0)](Index k) {
                    prefetch_ahead(next + k, 1);
                };
                U* const to = &out[detail::to_coord(start)];
                // The ends of a row are not streamed, and a store that misses would hold up all after it.
                if constexpr (N > 1)
                    if (streaming)
                        for (const Index edge : {Index{0}, box[N - 1] - 1})
                            prefetch_ahead(to + edge, 1, 4 * out.stride(N - 2) * Index{sizeof(U)});
                write_in_lines(to, box[N - 1], streaming, value_at, ahead);
            });
        }
    });
}

template <Scheduler S, int Radius, class T, class U, int N, class Kernel, class... Args>
void stencil(detail::Work work, const View<const T, N>& in, const View<U, N>& out, const Kernel& kernel,
             const Args&... args) {
    static CostHistory history;
    // Half of the second-level cache.
    static const Index cache_bytes =
        detail::greater(Index{256} << 10, detail::lesser(sysconf(_SC_LEVEL2_CACHE_SIZE) / 2, 1 << 20));
    const StencilTasks<N> tasks(out.extent(), detail::greater(1, cache_bytes / Index{sizeof(T)} / (2 * Radius + 2)));
    // The ends of a short row would be most of it, and are not streamed.
    const bool streaming =
        out.extent(N - 1) * Index{sizeof(U)} >= 8 * line_bytes && is_worth_streaming<S, U>(out.size());
    const auto range = [=](Index first, Index last) {
        run_stencil<Radius>(tasks, first, last, streaming, in, out, kernel, args...);
    };
    dispatch<S>(work, tasks.counts.product(), history, out.size(), false, TaskRange(range));
}

} // namespace strata::cpu
