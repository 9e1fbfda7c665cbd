// A CPU takes particles one at a time, and the points around each in SIMD lanes: a patch is 4 by 4 points. That needs
// no gather, scatter or atomic instruction, and no order among the particles.
#pragma once

#include <strata/kernel/pack_memory.hpp>
#include <strata/particle/tile_work.hpp>

namespace strata::detail {

template <class T>
using Patch = Pack<T, 16>;

/// The cells along each side of the largest tile.
template <class Acc, class T>
inline constexpr int tile_side = static_cast<int>(largest_tile<Acc, T>()[0]);

/// In each lane, the weight of its row or of its column.
template <int Order, bool OfRows, class T>
STRATA_INLINE Patch<T> patch_weights(T fraction) {
    return ParticleShape<Order>::polynomial(Patch<T>(fraction), [](int power) STRATA_INLINE_LAMBDA {
        return Patch<T>::generate(
            [power](int lane) { return ParticleShape<Order>::coefficient(OfRows ? lane / 4 : lane % 4, power); });
    });
}

/// A pack in memory, from which a lane is loaded into all lanes at no cost.
template <class X>
struct Spilled {
    alignas(X) Scalar<X> at[static_cast<unsigned>(X::size)];

    STRATA_INLINE void operator=(const X& values) { store(at, values); } // NOLINT(misc-unconventional-assign-operator)
    STRATA_INLINE Scalar<X> operator[](int lane) const { return at[lane]; }
};

/// Keeps the compiler from taking spilled lanes out of registers again, which is slower.
STRATA_INLINE void keep_spilled([[maybe_unused]] const void* spilled) {
    STRATA_ON_HOST(asm volatile("" : : "r"(spilled) : "memory");)
}

/// Adds the upper lanes to the lower, down to W of them.
template <int W, class T, int N>
STRATA_INLINE Pack<T, W> folded(const Pack<T, N>& values) {
    if constexpr (N == W) return values;
    else return folded<W>(values.template part<0, N / 2>() + values.template part<N / 2, N / 2>());
}

/// One step towards the sums of several registers' lanes. After all of them, lane k has that of register k.
template <class T, int W>
STRATA_INLINE Pack<T, W> sum_pairs(const Pack<T, W>& a, const Pack<T, W>& b) {
    if constexpr (Pack<T, W>::register_count == 1)
        return Pack<T, W>::of_registers([&](int) {
            return simd::shuffle<simd::Interleaved<0, W>, W>(a.registers[0], b.registers[0]) +
                   simd::shuffle<simd::Interleaved<W / 2, W>, W>(a.registers[0], b.registers[0]);
        });
    else
        return Pack<T, W>::generate(
            [&](int k) { return (k % 2 == 0 ? a : b)[k / 2] + (k % 2 == 0 ? a : b)[k / 2 + W / 2]; });
}

/// Lane k of the result is the sum of the lanes of `rows[k]`.
template <int Count, int Step = 1, class T, int W>
STRATA_INLINE Pack<T, W> sum_each(const Pack<T, W>* rows) {
    if constexpr (Step == Count) return *rows;
    else return sum_pairs(sum_each<Count, 2 * Step>(rows), sum_each<Count, 2 * Step>(rows + Step));
}

} // namespace strata::detail
