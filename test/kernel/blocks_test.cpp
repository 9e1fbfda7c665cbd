#include "support/support.hpp"

namespace {

template <int N>
struct CountThreads {
    STRATA_FN void operator()(strata::Block<Acc, N> block, View<Index, N> numbers) const {
        block.for_threads([&](auto thread) {
            const Index in_grid = strata::ravel(Vec<N>(block.index()), Vec<N>(block.grid().blocks));
            numbers[thread.global_index()] += in_grid * block.thread_count() + thread.linear_index() + 1;
        });
    }
};

template <int N>
void number_threads(const Queue& queue, Grid<N> grid) {
    const Vec<N> blocks = grid.blocks;
    const Vec<N> threads = grid.threads;
    auto numbers = queue.alloc<Index>(blocks * threads);
    queue.fill(numbers, 0);
    queue.for_blocks(grid, CountThreads<N>{}, numbers);
    auto result = queue.download(numbers);
    REQUIRE(test::first_wrong(numbers.size(), [&](Index i) {
                const Vec<N> at = strata::unravel(i, blocks * threads);
                return test::indexed(result)[i] == strata::ravel(at / threads, blocks) * threads.product() +
                                                       strata::ravel(at % threads, threads) + 1;
            }) == -1);
}

struct TransposeTiles {
    static constexpr Vec<2> threads{4, 32};

    struct Shared {
        int tile[32][33];
    };

    STRATA_FN void operator()(auto block, Shared& shared, View<const int, 2> in, View<int, 2> out) const {
        const Vec<2> origin = block.index() * 32;
        block.for_elements(Vec{32, 32}, [&](Vec<2> i) {
            if (in.contains(origin + i)) shared.tile[i[0]][i[1]] = in[origin + i];
        });
        block.for_elements(Vec{32, 32}, [&](Vec<2> i) {
            const Vec<2> to = Vec{origin[1], origin[0]} + i;
            if (out.contains(to)) out[to] = shared.tile[i[1]][i[0]];
        });
    }
};

/// Halves each thread's value until the block's sum is small: a loop whose end a phase decides.
struct Shrink {
    struct Shared {
        int sum;
    };

    STRATA_FN void operator()(auto block, Shared& shared, View<int> values, View<int> rounds) const {
        auto own = block.per_thread(0);
        block.for_threads([&](auto thread) { own[thread] = values[thread.global_index()]; }, strata::no_barrier);
        for (int round = 0;; ++round) {
            block.once([&] { shared.sum = 0; });
            block.for_threads([&](auto thread) { strata::atomic_add(shared.sum, own[thread], strata::block_scope); });
            const int sum = block.once([&] { return shared.sum; });
            if (block.once([&] { return sum - 100; }) < 0) {
                block.once([&] { rounds[block.index()] = round; });
                break;
            }
            block.for_threads([&](auto thread) { own[thread] /= 2; });
        }
        block.for_threads([&](auto thread) { values[thread.global_index()] = own[thread]; });
    }
};

struct alignas(256) Aligned {
    char byte;
};

struct MixShared {
    struct alignas(128) Shared {
        char bytes[3];
    };

    STRATA_FN void operator()(auto block, Shared& shared, View<char> a, View<int> out, View<double, 2> b,
                              View<Aligned> c) const {
        block.for_elements(3, [&](Index i) { shared.bytes[i] = 1; }, strata::no_barrier);
        block.for_elements(a.size(), [&](Index i) { a[i] = 2; }, strata::no_barrier);
        block.for_elements(b.extent(), [&](Vec<2> i) { b[i] = 3; }, strata::no_barrier);
        block.for_elements(c.size(), [&](Index i) { c[i].byte = 4; });
        block.once([&] {
            int sum = shared.bytes[0] + shared.bytes[1] + shared.bytes[2];
            for (const char value : a) sum += value;
            for (const double value : b.flat()) sum += static_cast<int>(value);
            for (const Aligned& value : c) sum += value.byte;
            // Through volatile, or the compiler would take the alignment on trust.
            const volatile auto first = reinterpret_cast<std::uintptr_t>(&shared);
            const volatile auto last = reinterpret_cast<std::uintptr_t>(c.data());
            out[block.index()] = first % 128 == 0 && last % 256 == 0 ? sum : -1;
        });
    }
};

struct ReverseBytes {
    STRATA_FN void operator()(auto block, View<unsigned char> scratch, View<unsigned char> bytes) const {
        block.for_elements(bytes.size(), [&](Index i) { scratch[i] = bytes[i]; });
        const Index last = block.once([&] { return bytes.size() - 1; });
        block.for_elements(bytes.size(), [&](Index i) { bytes[i] = scratch[last - i]; });
    }
};

struct LargeStatic {
    struct Shared {
        unsigned char bytes[56 * 1024];
    };

    STRATA_FN void operator()(auto block, Shared& shared, View<unsigned char> bytes) const {
        ReverseBytes{}(block, View<unsigned char>(shared.bytes, sizeof shared.bytes), bytes);
    }
};

struct ShareRange {
    template <int M>
    STRATA_FN void operator()(auto context, View<int, M> visits) const {
        context.for_grid_elements(visits.extent(), [&](Coord<M> i) { visits[i] += 1; });
    }
};

struct FourAtATime : ShareRange {
    static constexpr Index threads = 96;
    static constexpr Index elements = 4;
};

struct MarkBlocks {
    STRATA_FN void operator()(auto block, View<int> marks) const {
        if (block.index() % (1 << 20) == 0) block.once([&] { marks[block.index() >> 20] += 1; });
    }
};

} // namespace

TEST_CASE("blocks and threads know their places at any rank", "[blocks]") {
    const Queue queue = test::each_queue();
    number_threads(queue, Grid<1>{7, 1024});
    number_threads(queue, Grid<1>{0, 5});
    number_threads(queue, Grid<2>{{70'000, 1}, {1, 3}});
    number_threads(queue, Grid<2>{{3, 5}, {7, 33}});
    number_threads(queue, Grid<4>{{2, 3, 1, 2}, {128, 1, 3, 2}});
    number_threads(queue, Grid<4>{{1, 2, 3, 2}, {3, 11, 31, 1}});
}

TEST_CASE("more blocks than one native grid holds", "[large]") {
    const Queue queue;
    constexpr Index marked = 2050;
    auto marks = queue.upload(test::repeated(marked, 0));
    queue.for_blocks(Grid<1>{((marked - 1) << 20) + 1, 1}, MarkBlocks{}, marks);
    REQUIRE_SAME(queue.download(marks), test::repeated(marked, 1));
}

TEST_CASE("phases pass data through shared memory", "[blocks]") {
    const Queue queue = test::each_queue();
    auto values = test::Random(9).values<int>(Index{131} * 70);
    const auto in = queue.upload(values, Vec{131, 70});
    auto out = queue.alloc<int>(Vec{70, 131});
    queue.for_blocks(Grid<2>{strata::ceil_div(in.extent(), 32), TransposeTiles::threads}, TransposeTiles{}, in, out);
    auto result = queue.download(out);
    REQUIRE(test::first_wrong(in.size(), [&](Index i) {
                return test::indexed(result)[i] == test::indexed(values)[i % 131 * 70 + i / 131];
            }) == -1);
    REQUIRE_ERROR(queue.for_blocks(Grid<2>{{1, 1}, {8, 32}}, TransposeTiles{}, in, out), "states {4, 32}", "{8, 32}");
}

TEST_CASE("per-thread values last across phases, and once steers them all", "[blocks]") {
    const Queue queue = test::each_queue();
    constexpr Index blocks = 9;
    constexpr Index threads = 70;
    auto expected = test::Random(10).values<int>(blocks * threads, 0, 5000);
    auto values = queue.upload(expected);
    auto rounds = queue.alloc<int>(blocks);
    queue.for_blocks(Grid<1>{blocks, threads}, Shrink{}, values, rounds);

    auto expected_rounds = test::repeated(blocks, 0);
    for (Index b = 0; b < blocks; ++b)
        for (const View<int> own = test::indexed(expected).sub(b * threads, threads);
             std::accumulate(own.begin(), own.end(), 0) >= 100; ++test::indexed(expected_rounds)[b])
            for (int& value : own) value /= 2;
    REQUIRE_SAME(queue.download(values), expected);
    REQUIRE_SAME(queue.download(rounds), expected_rounds);
}

TEST_CASE("static and run-time shared memory are aligned and apart", "[blocks]") {
    const Queue queue = test::each_queue();
    auto out = queue.alloc<int>(5);
    queue.for_blocks(Grid<1>{5, 37}, MixShared{}, strata::shared_array<char>(5), out,
                     strata::shared_array<double>(Vec{3, 7}), strata::shared_array<Aligned>(2));
    REQUIRE_SAME(queue.download(out), test::repeated(5, 3 + 5 * 2 + 21 * 3 + 2 * 4));
}

TEST_CASE("all the reported shared memory is usable, and no more", "[blocks]") {
    const Queue queue = test::each_queue();
    const Index most = queue.device().properties().max_shared_bytes;
    auto expected = test::Random(11).values<unsigned char>(most, 0, 256);
    auto bytes = queue.upload(expected);
    queue.for_blocks(Grid<1>{1, 256}, ReverseBytes{}, strata::shared_array<unsigned char>(most), bytes);
    std::reverse(expected.begin(), expected.end());
    queue.for_blocks(Grid<1>{1, 256}, LargeStatic{}, bytes.sub(0, 56'000));
    std::reverse(expected.begin(), expected.begin() + 56'000);
    REQUIRE_ERROR(
        queue.for_blocks(Grid<1>{1, 256}, ReverseBytes{}, strata::shared_array<unsigned char>(most + 16), bytes),
        "ReverseBytes", std::to_string(most + 16), std::to_string(most));
    REQUIRE_ERROR(queue.for_blocks(Grid<1>{1, 1}, ReverseBytes{}, strata::shared_array<unsigned char>(-1), bytes),
                  "negative");
    REQUIRE_SAME(queue.download(bytes), expected);
}

TEST_CASE("a grid shares a range of any size and rank", "[blocks]") {
    const Queue queue = test::each_queue();
    test::Random random(12);
    for (int round = 0; round < 30; ++round) {
        auto line = queue.upload(test::repeated(random.between(0, round % 2 == 0 ? 50 : 50'000), 0));
        const Vec extent{random.between(0, 5), random.between(1, 9), random.between(1, 300)};
        auto box = queue.upload(test::repeated(extent.product(), 0), extent);
        const Grid<1> flat{random.between(1, 20), random.between(1, 200), random.between(1, 9)};
        const Grid<2> square{{2, random.between(1, 5)}, {3, random.between(1, 40)}, random.between(1, 9)};
        queue.for_blocks(square, ShareRange{}, line);
        queue.for_threads(flat, ShareRange{}, line);
        queue.for_threads(queue.grid_for(line.size(), FourAtATime{}), FourAtATime{}, line);
        queue.for_blocks(flat, ShareRange{}, box);
        queue.for_threads(square, ShareRange{}, box);
        REQUIRE_SAME(queue.download(line), test::repeated(line.size(), 3));
        REQUIRE_SAME(queue.download(box), test::repeated(box.size(), 2));
    }
}

TEST_CASE("grid_for covers an extent and keeps what the kernel states", "[blocks]") {
    const Queue queue;
    const Grid<1> stated = queue.grid_for(1000, FourAtATime{});
    REQUIRE(Vec{stated.blocks, stated.threads, stated.elements} == Vec{3, 96, 4});
    const Grid<3> derived = queue.grid_for(Vec{100, 3, 20}, ShareRange{});
    REQUIRE(derived.threads == Vec{2, 4, 32});
    REQUIRE(derived.blocks == Vec{50, 1, 1});
}

TEST_CASE("a grid that no back-end could run throws", "[blocks]") {
    const Queue queue = test::each_queue();
    auto line = queue.upload(std::vector{0});
    REQUIRE_ERROR(queue.for_blocks(Grid<1>{-1, 1}, ShareRange{}, line), "ShareRange", "-1", "negative");
    REQUIRE_ERROR(queue.for_blocks(Grid<1>{1, 0}, ShareRange{}, line), "from 1 to 1024", "not 0");
    REQUIRE_ERROR(queue.for_threads(Grid<2>{{1, 1}, {33, 32}}, ShareRange{}, line), "1024", "{33, 32}");
    REQUIRE_ERROR(queue.for_threads(Grid<1>{1, 1, 0}, ShareRange{}, line), "at least 1 element");
    REQUIRE_ERROR(queue.for_threads(Grid<1>{Index{1} << 60, 256}, ShareRange{}, line), "overflows");
    REQUIRE(queue.download(line) == std::vector{0});
}
