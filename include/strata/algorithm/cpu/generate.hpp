// Storing what a kernel returns for each index, on a CPU.
#pragma once

#include <strata/backend/cpu/launch.hpp>
#include <strata/backend/cpu/store.hpp>

namespace strata::cpu {

/// A view with the output's extent is most likely read at the output's position.
template <int N, class Arg>
__attribute__((always_inline)) inline void prefetch_input(const Arg& arg, Vec<N> extent, Vec<N> offset, Index count) {
    if constexpr (detail::is_view<Arg>)
        if constexpr (Arg::rank == N)
            if (Vec<N>(arg.extent()) == extent) prefetch_ahead(&arg[arg.lower() + detail::to_coord(offset)], count);
}

/// Sets `results[k] = value_at(k)` for k below `count`. With `Staged`, the values pass through a local array, which the
/// compiler knows that `value_at` cannot read.
template <bool Staged, class T, class ValueAt>
STRATA_HOST_INLINE void store_values(T* results, int count, const ValueAt& value_at) {
    if constexpr (Staged) {
        constexpr int capacity = 256;
        alignas(line_bytes) T staged[capacity];
        for (int first = 0; first < count; first += capacity) {
            const auto length = static_cast<int>(detail::lesser(capacity, count - first));
            for (int k = 0; k < length; ++k) staged[k] = value_at(first + k);
            std::memcpy(static_cast<void*>(results + first), staged, static_cast<std::size_t>(length) * sizeof(T));
        }
    } else {
        for (int k = 0; k < count; ++k) results[k] = value_at(k);
    }
}

/// Runs tasks [first, last) of `generate`.
template <int N>
struct GenerateLoop {
    Chunks<N> chunks;
    bool streaming;

    template <bool Disjoint, class Kernel, class T, class... Args>
    STRATA_FLATTEN STRATA_HOST_INLINE void run(Index first, Index last, const Kernel& kernel, const View<T, N>& out,
                                               const Args&... args) const {
        constexpr bool staged = !Disjoint && !detail::CheapKernel<Kernel> && std::is_arithmetic_v<T>;
        chunks.for_tasks(first, last, [&](Vec<N> start, Index end) STRATA_INLINE_LAMBDA {
            const Vec<N> origin = Vec<N>(out.lower()) + start;
            const auto fill = [&](T* results, Index offset, int count) STRATA_INLINE_LAMBDA {
                if (streaming)
                    (prefetch_input(args, Vec<N>(out.extent()), detail::with_last(start, start[N - 1] + offset), count),
                     ...);
                store_values<staged>(results, count, [&](Index k) STRATA_INLINE_LAMBDA {
                    return static_cast<T>(
                        kernel(detail::to_coord(detail::with_last(origin, origin[N - 1] + offset + k)), args...));
                });
            };
            write_row(&out[detail::to_coord(origin)], end - start[N - 1], streaming, fill);
        });
    }
};

/// `in_place` says that the output is in the cache by the time it is written.
template <Scheduler S, class T, int N, class Kernel, class... Args>
void generate(detail::Work work, bool in_place, const View<T, N>& out, const Kernel& kernel, const Args&... args) {
    static CostHistory history;
    const Chunks<N> chunks(
        out.extent(), detail::CheapKernel<Kernel> || requires { typename Kernel::has_whole_chunks; });
    const bool streaming = !in_place && is_worth_streaming<S, T>(out.size());
    const auto range = make_kernel_range(GenerateLoop<N>{chunks, streaming}, kernel, out, args...);
    dispatch<S>(work, chunks.tasks(), history, out.size(), detail::CheapKernel<Kernel>, TaskRange(range));
}

} // namespace strata::cpu
