// Workloads that pass tiles through shared memory.
#pragma once

#include "harness.hpp"

namespace bench {

struct TransposeByThreads {
    static constexpr Vec<2> threads{8, 32};

    struct Shared {
        float tile[32][33];
    };

    STRATA_FN void operator()(auto thread, Shared& shared, View<const float, 2> in, View<float, 2> out) const {
        const Vec<2> origin = thread.block_index() * 32;
        const Vec<2> own = thread.index();
        for (Index row = own[0]; row < 32; row += 8)
            if (const Vec<2> from = origin + Vec{row, own[1]}; in.contains(from)) shared.tile[row][own[1]] = in[from];
        thread.sync_block();
        for (Index row = own[0]; row < 32; row += 8)
            if (const Vec to{origin[1] + row, origin[0] + own[1]}; out.contains(to)) out[to] = shared.tile[own[1]][row];
    }
};

/// A thread turns a square of packs in its registers. Neighbouring threads share the cache lines of both arrays.
struct TransposeSquares {
    static constexpr int width = strata::pack_width<Acc, float>;
    static constexpr Index rows = 32;
    static constexpr Index columns = 64;
    static constexpr Vec<2> threads{rows / width, columns / width};

    /// Consecutive blocks write side by side on a GPU, and read side by side on a CPU.
    STRATA_FN static Vec<2> in_order(Vec<2> block) { return Acc::is_gpu ? Vec{block[1], block[0]} : block; }

    STRATA_FN void operator()(auto block, View<const float, 2> in, View<float, 2> out) const {
        block.for_threads(
            [&](auto thread) {
                const Vec<2> first = in_order(block.index()) * Vec{rows, columns} + thread.index() * width;
                if (in.contains(first + (width - 1))) {
                    strata::Pack<float, width> square[width];
                    for (int k = 0; k < width; ++k) square[k] = strata::load<width>(&in(first[0] + k, first[1]));
                    strata::transpose(square);
                    for (int k = 0; k < width; ++k) strata::store_streaming(&out(first[1] + k, first[0]), square[k]);
                } else {
                    for (Index row = first[0]; row < strata::min(first[0] + width, in.extent(0)); ++row)
                        for (Index column = first[1]; column < strata::min(first[1] + width, in.extent(1)); ++column)
                            out(column, row) = in(row, column);
                }
            },
            strata::no_barrier);
    }
};

template <bool ByThreads>
void transpose(Harness& harness, Index side) {
    const auto& queue = harness.queue;
    const Uniform source{13};
    const auto in = harness.random<float>(Vec{side, side}, source);
    auto out = queue.alloc<float>(in.extent());
    const auto is_right = [&](Index i, float value) {
        return value == static_cast<float>(source(i % side * side + i / side));
    };

    const Grid<2> squares{TransposeSquares::in_order(
                              strata::ceil_div(in.extent(), Vec{TransposeSquares::rows, TransposeSquares::columns})),
                          TransposeSquares::threads};
    const Grid<2> grid{strata::ceil_div(in.extent(), 32), TransposeByThreads::threads};
    const Check check = harness.each_of(out, is_right);
    harness.costs(8 * side * side);
    if constexpr (ByThreads)
        harness.measure("threads", check, [&] { queue.for_threads(grid, TransposeByThreads{}, in, out); });
    harness.measure("blocks, packs", check, [&] { queue.for_blocks(squares, TransposeSquares{}, in, out); });
    harness.measure_twin("native", side % twin::side_grain == 0, check,
                         [&](auto) { twin::transpose(out.data(), in.data(), side); });
    if (side % TransposeSquares::width == 0) return;

    auto pitched_in = queue.alloc<float>(in.extent(), strata::Rows::pitched);
    auto pitched_out = queue.alloc<float>(in.extent(), strata::Rows::pitched);
    queue.copy(in, pitched_in);
    harness.measure("pitched rows", harness.each_of(pitched_out, is_right),
                    [&] { queue.for_blocks(squares, TransposeSquares{}, pitched_in, pitched_out); });
}

/// Rows of `bodies`: x, y, z, mass.
struct ForcesByThreads {
    static constexpr Index threads = 256;

    struct alignas(16) Body {
        float x, y, z, mass;
    };

    struct Shared {
        Body others[threads];
    };

    STRATA_FN static Body body(View<const float, 2> bodies, Index i) {
        return i < bodies.extent(1) ? Body{bodies(0, i), bodies(1, i), bodies(2, i), bodies(3, i)} : Body{};
    }

    STRATA_FN void operator()(auto thread, Shared& shared, View<const float, 2> bodies, View<float, 2> out) const {
        const Index i = thread.global_index();
        const Body own = body(bodies, i);
        Body sum{};
        for (Index first = 0; first < bodies.extent(1); first += threads) {
            shared.others[thread.index()] = body(bodies, first + thread.index());
            thread.sync_block();
            for (const Body& other : shared.others) {
                const float dx = other.x - own.x;
                const float dy = other.y - own.y;
                const float dz = other.z - own.z;
                const float r = strata::fast::rsqrt(softening + dx * dx + dy * dy + dz * dz);
                const float pull = other.mass * r * r * r;
                sum = {sum.x + dx * pull, sum.y + dy * pull, sum.z + dz * pull, 0};
            }
            thread.sync_block();
        }
        if (i >= bodies.extent(1)) return;
        out(0, i) = sum.x;
        out(1, i) = sum.y;
        out(2, i) = sum.z;
    }
};

/// Each thread holds a pack of bodies.
struct ForcesByPacks {
    static constexpr int width = strata::pack_width<Acc, float>;
    /// So that a GPU's compiler takes all the registers that it can use.
    static constexpr int resident_blocks = 1;
    static constexpr Index threads = 512 / width;
    static constexpr Index tile = 512;
    using Pack = strata::Pack<float, width>;
    struct alignas(16) Body {
        float x, y, z, mass;
    };
    struct Triple {
        Pack x, y, z;
    };
    struct Shared {
        Body others[tile];
    };

    STRATA_FN void operator()(auto block, Shared& shared, View<const float, 2> bodies, View<float, 2> out) const {
        const Index count = bodies.extent(1);
        const auto for_own = [&](const auto& body) {
            block.for_threads([&](auto thread) {
                const Index first = thread.global_index() * width;
                if (first < count) body(thread, strata::lanes_from<width>(first, count));
            });
        };
        auto owns = block.per_thread(Triple{});
        auto sums = block.per_thread(Triple{});
        for_own([&](auto thread, auto i) { owns[thread] = {bodies(0, i), bodies(1, i), bodies(2, i)}; });
        for (Index first = 0; first < count; first += tile) {
            block.for_elements(tile, [&](Index k) {
                const Index j = first + k;
                shared.others[k] = j < count ? Body{bodies(0, j), bodies(1, j), bodies(2, j), bodies(3, j)} : Body{};
            });
            block.for_threads([&](auto thread) {
                const Triple own = owns[thread];
                Triple sum = sums[thread];
                for (Index j = 0; j < tile; j += 16)
                    strata::unrolled<16>([&](int k) {
                        const Body other = shared.others[j + k];
                        const Triple d{other.x - own.x, other.y - own.y, other.z - own.z};
                        const Pack r = strata::fast::rsqrt(softening + d.x * d.x + d.y * d.y + d.z * d.z);
                        const Pack pull = other.mass * r * (r * r);
                        sum = {sum.x + d.x * pull, sum.y + d.y * pull, sum.z + d.z * pull};
                    });
                sums[thread] = sum;
            });
        }
        for_own([&](auto thread, auto i) {
            out(0, i) = sums[thread].x;
            out(1, i) = sums[thread].y;
            out(2, i) = sums[thread].z;
        });
    }
};

/// The same without a tile, for an index or for lanes.
struct Forces {
    STRATA_FN void operator()(auto i, View<const float, 2> bodies, View<float, 2> out) const {
        const auto x = bodies(0, i), y = bodies(1, i), z = bodies(2, i);
        std::remove_const_t<decltype(x)> ax = 0, ay = 0, az = 0;
        for (Index j = 0; j < bodies.extent(1); ++j) {
            const auto dx = bodies(0, j) - x, dy = bodies(1, j) - y, dz = bodies(2, j) - z;
            const auto r = strata::fast::rsqrt(softening + dx * dx + dy * dy + dz * dz);
            const auto pull = bodies(3, j) * r * (r * r);
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        out(0, i) = ax;
        out(1, i) = ay;
        out(2, i) = az;
    }
};

template <bool ByThreads>
void nbody(Harness& harness, Index count) {
    const auto& queue = harness.queue;
    const Uniform source{12};
    const auto bodies = harness.random<float>(Vec{4, count}, source);
    auto out = queue.alloc<float>(Vec{3, count});
    const auto is_right = [&](Index at, float value) {
        if (at % (count / 64 + 1) != 0) return true;
        double expected = 0;
        for (Index j = 0; j < count; ++j) {
            const auto distance = [&](Index axis) {
                return source(axis * count + j) - source(axis * count + at % count);
            };
            const double squared =
                1e-2 + distance(0) * distance(0) + distance(1) * distance(1) + distance(2) * distance(2);
            expected += distance(at / count) * source(3 * count + j) / (squared * std::sqrt(squared));
        }
        return near(value, expected, 5e-5 * static_cast<double>(count));
    };
    const Check check = harness.each_of(out, is_right);
    const Grid<1> grid = queue.grid_for(count, ForcesByThreads{});
    const Grid<1> tiles = queue.grid_for(strata::ceil_div(count, ForcesByPacks::width), ForcesByPacks{});
    harness.costs(28 * count, 20 * count * count);
    if constexpr (ByThreads)
        harness.measure("threads", check, [&] { queue.for_threads(grid, ForcesByThreads{}, bodies, out); });
    harness.measure("blocks, packs", check, [&] { queue.for_blocks(tiles, ForcesByPacks{}, bodies, out); });
    harness.measure_twin("native", count % 1024 == 0, check,
                         [&](auto) { twin::nbody(out.data(), bodies.data(), count); });
    harness.measure("packs", check, [&] { strata::for_packs<float>(queue, count, Forces{}, bodies, out); });
    harness.measure("elements", check, [&] { queue.for_elements(count, Forces{}, bodies, out); });
}

} // namespace bench
