#include "support/support.hpp"

namespace {

/// x -> scale * x + shift. Composing them is not commutative, and one does not fit a collective's small scratch.
struct Map {
    std::uint64_t scale, shift, count;
};

struct Compose {
    STRATA_FN Map operator()(const Map& first, const Map& second) const {
        return {first.scale * second.scale, second.scale * first.shift + second.shift, first.count + second.count};
    }
};

STRATA_FN Map map_of(int value) {
    return {static_cast<std::uint64_t>(2 * value + 1), static_cast<std::uint64_t>(value), 1};
}
STRATA_FN Index digest(const Map& map) { return static_cast<Index>((map.shift + map.count) >> 1); }
STRATA_FN float with_gaps(int value) { return value % 4 == 0 ? NAN : static_cast<float>(-value); }

constexpr Index collective_rows = 9;

struct CollectivesByThreads {
    STRATA_FN void operator()(auto thread, View<const int> in, View<Index, 2> out) const {
        const Index i = thread.block_index()[0] * thread.thread_count() + thread.linear_index();
        const int own = in[i];
        out(0, i) = strata::block_reduce(thread, own);
        out(1, i) = static_cast<Index>(strata::max(-1e6F, strata::block_reduce(thread, with_gaps(own), strata::Max{})));
        const auto sums = strata::block_exclusive_scan(thread, own);
        out(2, i) = sums.prefix;
        out(3, i) = sums.total;
        out(4, i) = static_cast<Index>(strata::block_inclusive_scan(thread, static_cast<double>(own)).prefix);
        out(5, i) = digest(
            strata::block_exclusive_scan(thread, map_of(own), strata::Reduction{Compose{}, Map{1, 0, 0}}).prefix);
        out(6, i) = strata::block_broadcast(thread, own, thread.thread_count() - 1);
        out(7, i) = strata::block_reduce(thread, Index{own}, strata::Min{});
        out(8, i) = strata::block_count(thread, own % 3 == 0);
    }
};

/// A GPU works differently for a kernel that states its threads.
template <Index Rows>
struct StatedCollectives : CollectivesByThreads {
    static constexpr Vec<2> threads{Rows, 64};
};

struct CollectivesByPhases {
    STRATA_FN void operator()(auto block, View<const int> in, View<Index, 2> out) const {
        const Index first = block.index()[0] * block.thread_count();
        auto ints = block.per_thread(0);
        auto floats = block.per_thread(0.0F);
        auto doubles = block.per_thread(0.0);
        auto maps = block.per_thread(Map{});
        auto thirds = block.per_thread(false);
        block.for_threads([&](auto thread) {
            const int own = in[first + thread.linear_index()];
            doubles[thread] = ints[thread] = own;
            floats[thread] = with_gaps(own);
            maps[thread] = map_of(own);
            thirds[thread] = own % 3 == 0;
        });
        const int sum = strata::block_reduce(block, ints);
        const float most = strata::block_reduce(block, floats, strata::Max{});
        const int last = strata::block_broadcast(block, ints, block.thread_count() - 1);
        const int total = strata::block_exclusive_scan(block, ints);
        strata::block_inclusive_scan(block, doubles);
        strata::block_exclusive_scan(block, maps, strata::Reduction{Compose{}, Map{1, 0, 0}});
        const int least =
            strata::block_transform_reduce(block, Vec{3, block.thread_count()}, strata::Min{},
                                           [&](Vec<2> p) { return in[first + p[1]] + static_cast<int>(2 - p[0]); });
        const int count = strata::block_count(block, thirds);
        block.for_threads([&](auto thread) {
            const Index results[] = {sum,
                                     static_cast<Index>(strata::max(-1e6F, most)),
                                     ints[thread],
                                     total,
                                     static_cast<Index>(doubles[thread]),
                                     digest(maps[thread]),
                                     last,
                                     least,
                                     count};
            for (Index row = 0; row < collective_rows; ++row) out(row, first + thread.linear_index()) = results[row];
        });
    }
};

std::vector<Index> model_of_collectives(View<int> in, Index threads) {
    auto values = test::repeated<Index>(collective_rows * in.size(), 0);
    const View out(values.data(), Vec{collective_rows, in.size()});
    for (Index first = 0; first < in.size(); first += threads) {
        const View<int> own = in.sub(first, threads);
        const Index sum = std::accumulate(own.begin(), own.end(), 0);
        Index most = -1'000'000;
        for (const int value : own) most = value % 4 == 0 ? most : std::max<Index>(most, -value);
        const Index least = *std::min_element(own.begin(), own.end());
        const Index count = std::count_if(own.begin(), own.end(), [](int value) { return value % 3 == 0; });
        Index before = 0;
        Map map{1, 0, 0};
        for (Index t = 0; t < threads; before += own[t], map = Compose{}(map, map_of(own[t])), ++t) {
            const Index results[] = {sum,   most, before, sum, before + own[t], digest(map), own[threads - 1],
                                     least, count};
            for (Index row = 0; row < collective_rows; ++row) out(row, first + t) = results[row];
        }
    }
    return values;
}

struct ReturnEarly {
    STRATA_FN void operator()(auto thread, bool reduce, View<int> out) const {
        if (thread.index() % 5 == 0) return;
        out[thread.index()] = reduce ? strata::block_reduce(thread, 1) : strata::block_count(thread, true);
    }
};

} // namespace

TEST_CASE("collectives called back to back agree with loops, for any block", "[collective]") {
    const Queue queue;
    const auto require_agreement = [&](Vec<2> threads, auto kernel) {
        CAPTURE(threads.product());
        const Grid<2> grid{{5, 1}, threads};
        auto values = test::Random(39).values<int>(5 * threads.product(), 1, 1000);
        const auto in = queue.upload(values);
        auto out = queue.alloc<Index>(Vec{collective_rows, in.size()});
        if constexpr (std::is_same_v<decltype(kernel), CollectivesByPhases>) queue.for_blocks(grid, kernel, in, out);
        else queue.for_threads(grid, kernel, in, out);
        REQUIRE_SAME(queue.download(out), model_of_collectives(test::indexed(values), threads.product()));
    };
    for (const Vec<2> threads :
         {Vec{1, 1}, Vec{1, 32}, Vec{3, 11}, Vec{4, 64}, Vec{10, 32}, Vec{25, 21}, Vec{32, 32}}) {
        require_agreement(threads, CollectivesByThreads{});
        require_agreement(threads, CollectivesByPhases{});
    }
    require_agreement({3, 64}, StatedCollectives<3>{});
    require_agreement({16, 64}, StatedCollectives<16>{});
}

TEST_CASE("threads that have returned do not count, and a CPU reports them in other collectives", "[collective]") {
    const Queue queue;
    auto out = queue.upload(test::repeated(100, 80));
    queue.for_threads(Grid<1>{1, 100}, ReturnEarly{}, false, out);
    REQUIRE_SAME(queue.download(out), test::repeated(100, 80));
    if constexpr (!Acc::is_gpu) {
        queue.for_threads(Grid<1>{1, 100}, ReturnEarly{}, true, out);
        REQUIRE_ERROR(queue.wait(), "ReturnEarly", "only 80 of the block's 100 threads");
    }
}
