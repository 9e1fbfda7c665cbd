#include "support/support.hpp"

namespace {

/// Hillis and Steele's scan: two barriers in each round of a loop, with a private value alive across them.
struct ScanBlock {
    STRATA_FN void operator()(auto thread, View<int> scratch, View<int> values) const {
        const Index own = thread.linear_index();
        const Index at = strata::ravel(thread.block_index(), thread.grid().blocks) * thread.thread_count() + own;
        scratch[own] = values[at];
        for (Index distance = 1; distance < thread.thread_count(); distance *= 2) {
            thread.sync_block();
            const int before = own >= distance ? scratch[own - distance] : 0;
            thread.sync_block();
            scratch[own] += before;
        }
        values[at] = scratch[own];
    }
};

/// Thread t of block b meets lives[b][t] barriers and returns. Before each it counts itself; after it, reads the count.
struct LeaveEarly {
    STRATA_FN void operator()(auto thread, View<const int, 2> lives, View<int, 2> arrived, View<int, 2> seen) const {
        const Vec<2> own{thread.block_index(), thread.index()};
        for (int round = 0; round < lives[own]; ++round) {
            strata::atomic_add(arrived(own[0], round), 1, strata::block_scope);
            thread.sync_block();
            seen[own] += arrived(own[0], round);
        }
    }
};

struct DeepFrame {
    STRATA_FN void operator()(auto thread, View<int> values) const {
        constexpr int size = 4000;
        int table[size];
        const int own = values[thread.global_index()];
        for (int k = 0; k < size; ++k) table[k] = own + k;
        thread.sync_block();
        values[thread.global_index()] = table[own % size];
    }
};

struct WritePlace {
    STRATA_FN void operator()(auto thread, View<Index, 3> out) const {
        if (out.contains(thread.global_index()))
            out[thread.global_index()] += strata::ravel(thread.global_index(), out.extent());
    }
};

} // namespace

TEST_CASE("threads without barriers cover their extent", "[threads]") {
    const Queue queue = test::each_queue();
    const Vec extent{9, 14, 77};
    auto expected = test::repeated(extent.product(), Index{0});
    auto out = queue.upload(expected, extent);
    queue.for_threads(queue.grid_for(extent, WritePlace{}), WritePlace{}, out);
    std::iota(expected.begin(), expected.end(), 0);
    REQUIRE_SAME(queue.download(out), expected);
}

TEST_CASE("barriers hold for any block shape", "[threads]") {
    const Queue queue = test::each_queue();
    for (const Vec<2> threads : {Vec{1, 1}, Vec{1, 2}, Vec{3, 11}, Vec{8, 32}, Vec{32, 32}}) {
        const Index count = threads.product();
        auto expected = test::Random(13).values<int>(6 * count);
        auto values = queue.upload(expected);
        queue.for_threads(Grid<2>{{2, 3}, threads}, ScanBlock{}, strata::shared_array<int>(count), values);
        for (auto block = expected.begin(); block != expected.end(); block += count)
            std::partial_sum(block, block + count, block);
        REQUIRE_SAME(queue.download(values), expected);
    }
}

TEST_CASE("threads that have returned count as arrived", "[threads]") {
    const Queue queue = test::each_queue();
    const Vec shape{40, 100};
    constexpr int rounds = 4;
    auto lives = test::Random(14).values<int>(shape.product(), 0, rounds + 1);
    const View life(lives.data(), shape);
    std::fill_n(&life(0, 0), 100, 0);
    std::fill_n(&life(1, 0), 99, 0);
    std::fill_n(&life(2, 1), 99, 0);
    life(1, 99) = life(2, 0) = rounds;

    auto arrived = queue.upload(test::repeated(shape[0] * rounds, 0), Vec{shape[0], rounds});
    auto seen = queue.upload(test::repeated(shape.product(), 0), shape);
    queue.for_threads(Grid<1>{shape[0], shape[1]}, LeaveEarly{}, queue.upload(lives, shape), arrived, seen);
    auto result = queue.download(seen);
    REQUIRE(test::first_wrong(shape.product(), [&](Index i) {
                int expected = 0;
                for (const int other : life.slice(i / shape[1])) expected += std::min(other, life.flat()[i]);
                return test::indexed(result)[i] == expected;
            }) == -1);
}

TEST_CASE("a thread's private array survives a barrier", "[threads]") {
    const Queue queue;
    auto expected = test::Random(15).values<int>(192, 0, 4000);
    auto values = queue.upload(expected);
    queue.for_threads(Grid<1>{3, 64}, DeepFrame{}, values);
    for (int& value : expected) value *= 2;
    REQUIRE_SAME(queue.download(values), expected);
}
