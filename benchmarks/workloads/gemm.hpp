// A matrix product from one source. Only the depth of a tile depends on the back-end, besides the width of a pack.
#pragma once

#include <strata/strata.hpp>

namespace bench {

/// Each thread keeps 8 rows of 2 packs of the product in registers.
template <class Acc>
struct Gemm {
    using Index = strata::Index;
    using Matrix = strata::View<const float, 2>;
    static constexpr int width = strata::pack_width<Acc, float>;
    using Pack = strata::Pack<float, width>;

    static constexpr strata::Vec<2> threads{16, 16};
    static constexpr int resident_blocks = 2;
    static constexpr int depth = Acc::is_gpu ? 32 : 64;
    static constexpr int rows = 16 * 8;
    static constexpr int columns = 16 * 2 * width;

    /// The padding spreads neighbouring threads over the banks of a GPU and the cache sets of a CPU.
    struct Shared {
        alignas(Pack) float a[unsigned{rows}][unsigned{depth + width}];
        Pack b[unsigned{columns / width}][unsigned{depth + 1}];
    };

    struct Sums {
        Pack at[8][2];
    };

    /// Zero beyond the matrix.
    STRATA_FN static Pack pack_at(const Matrix& matrix, Index row, Index column) {
        if (row < matrix.extent(0) && column + width <= matrix.extent(1))
            return strata::load<width>(&matrix(row, column));
        if (row >= matrix.extent(0) || column >= matrix.extent(1)) return 0;
        const auto lane = strata::Pack<int, width>::generate([](int k) { return k; });
        return strata::load(&matrix(row, column), lane < matrix.extent(1) - column);
    }

    STRATA_FN void operator()(auto block, Shared& shared, Matrix a, Matrix b, strata::View<float, 2> c) const {
        const strata::Vec<2> corner = block.index() * strata::Vec{rows, columns};
        const bool inside = c.contains(corner + strata::Vec{rows - 1, columns - 1});
        auto sums = block.per_thread(Sums{});
        for (Index first = 0; first < a.extent(1); first += depth) {
            const auto load_tiles = [&](const auto& pack_of) {
                block.for_threads([&](auto thread) {
                    load(
                        shared, thread.linear_index(),
                        [&](Index i, Index k) { return pack_of(a, corner[0] + i, first + k); },
                        [&](Index k, Index j) { return pack_of(b, first + k, corner[1] + j); });
                });
            };
            if (inside && first + depth <= a.extent(1))
                load_tiles([](const Matrix& matrix, Index row, Index column) {
                    return strata::load<width>(&matrix(row, column));
                });
            else load_tiles([](const Matrix& matrix, Index row, Index column) { return pack_at(matrix, row, column); });
            block.for_threads([&](auto thread) { multiply(shared, thread.index(), sums[thread]); });
        }
        block.for_threads(
            [&](auto thread) {
                strata::unrolled<16>([&](int k) {
                    const strata::Vec<2> own = thread.index() + strata::Vec{k / 2, k % 2} * 16;
                    const strata::Vec<2> p = corner + strata::Vec{own[0], own[1] * width};
                    if (c.contains(p))
                        c(p[0], strata::lanes_from<width>(p[1], c.extent(1))) = sums[thread].at[k / 2][k % 2];
                });
            },
            strata::no_barrier);
    }

    /// All of a thread's loads start before its first store.
    STRATA_INLINE static void load(Shared& shared, Index thread, const auto& of_a, const auto& of_b) {
        constexpr int a_packs = depth / width, a_each = rows * a_packs / 256;
        constexpr int b_packs = columns / width, b_each = depth * b_packs / 256;
        const auto own = static_cast<unsigned>(thread);
        const auto row = [own](int k, unsigned packs) { return Index{own / packs} + k * Index{256 / packs}; };
        Pack from_a[unsigned{a_each}], from_b[unsigned{b_each}];
        strata::unrolled<a_each>([&](int k) { from_a[k] = of_a(row(k, a_packs), own % a_packs * width); });
        strata::unrolled<b_each>([&](int k) { from_b[k] = of_b(row(k, b_packs), own % b_packs * width); });
        strata::unrolled<a_each>(
            [&](int k) { strata::store(&shared.a[row(k, a_packs)][own % a_packs * width], from_a[k]); });
        strata::unrolled<b_each>([&](int k) { shared.b[own % b_packs][row(k, b_packs)] = from_b[k]; });
    }

    STRATA_INLINE static void multiply(const Shared& shared, strata::Vec<2> own, Sums& kept) {
        Sums sums;
        strata::unrolled<16>([&](int k) { sums.at[k / 2][k % 2] = kept.at[k / 2][k % 2]; });
        for (int first = 0; first < depth; first += 8)
            strata::unrolled<8>([&](int step) {
                const Pack left = shared.b[own[1]][first + step];
                const Pack right = shared.b[own[1] + 16][first + step];
                strata::unrolled<8>([&](int row) {
                    const float factor = shared.a[own[0] + 16 * row][first + step];
                    sums.at[row][0] += factor * left;
                    sums.at[row][1] += factor * right;
                });
            });
        strata::unrolled<16>([&](int k) { kept.at[k / 2][k % 2] = sums.at[k / 2][k % 2]; });
    }
};

} // namespace bench
