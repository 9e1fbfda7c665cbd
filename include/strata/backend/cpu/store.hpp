// Writing a large output on a CPU: past the caches, if it is too large for them.
#pragma once

#include <strata/backend/cpu/team_job.hpp>
#include <strata/backend/simd/memory.hpp>
#include <strata/core/overlap.hpp>

#include <cstddef>
#include <cstring>

namespace strata::cpu {

/// Streaming spares reading each line before it is written, but leaves nothing in the caches for the next launch.
template <class S, class T>
bool is_worth_streaming(Index count) {
    const Index bytes = count * Index{sizeof(T)};
    return simd::can_stream && sizeof(T) <= line_bytes && bytes >= Index{32} << 20 &&
           bytes >= Index{S::workers()} << 21;
}

/// Asks for the memory a page after `count` elements, since a processor's own prefetcher stops at the page's end.
template <class T>
__attribute__((always_inline)) inline void prefetch_ahead(const T* first, Index count, Index bytes_ahead = 4096) {
    const auto start = reinterpret_cast<std::uintptr_t>(first) + static_cast<std::uintptr_t>(bytes_ahead);
    for (Index at = 0; at < count * Index{sizeof(T)}; at += line_bytes)
        simd::prefetch(reinterpret_cast<const void*>(start + static_cast<std::uintptr_t>(at)));
}

/// Writes `count` elements. `fill(room, first, length)` stores those from `first` on at `room`; all pieces but the last
/// are multiples of 64, so an element meets the same instructions at any alignment, streaming or not.
template <class T, class Fill>
__attribute__((always_inline)) inline void write_row(T* to, Index count, bool streaming, const Fill& fill) {
    using Register = simd::Vector<std::uint32_t, simd::lanes_per_register<std::uint32_t>(16)>;
    constexpr Index piece = detail::greater(64, detail::floor_power_of_two(256 / Index{sizeof(T)}));
    constexpr Index piece_bytes = detail::lesser(sizeof(T), line_bytes) * piece;
    // The buffer's lines match those of the output. A line that a piece leaves unfinished moves to its start.
    alignas(line_bytes) std::byte buffer[std::size_t{piece_bytes + 2 * line_bytes}];
    const auto phase = static_cast<Index>(reinterpret_cast<std::uintptr_t>(to) % line_bytes);
    const Index step = streaming ? piece : Index{1} << 30;
    for (Index first = 0; first < count; first += step) {
        const Index length = detail::lesser(step, count - first);
        fill(streaming ? reinterpret_cast<T*>(buffer + phase) : to + first, first, static_cast<int>(length));
        if (!streaming) continue;
        std::byte* const lines = reinterpret_cast<std::byte*>(to + first) - phase;
        const auto copy = [&](Index from, Index end) {
            std::memcpy(lines + from, buffer + from, static_cast<std::size_t>(end - from));
        };
        const Index end = phase + length * Index{sizeof(T)};
        Index at = 0;
        if (first == 0 && phase != 0) copy(phase, at = detail::lesser(end, line_bytes));
        for (; at < end / line_bytes * line_bytes; at += Index{sizeof(Register)})
            simd::store_streaming(reinterpret_cast<std::uint32_t*>(lines + at),
                                  simd::load<Register>(reinterpret_cast<const std::uint32_t*>(buffer + at)));
        if (at == end) continue;
        if (first + length == count) copy(at, end);
        else std::memcpy(buffer, buffer + piece_bytes, line_bytes);
    }
}

} // namespace strata::cpu
