// Memory stays bounded, large values work, and no failure is dropped.
#include "support/support.hpp"

#include <strata/runtime.hpp>

namespace {

struct FailAtThree {
    STRATA_FN void operator()(Index i, View<int> values) const {
        if (strata::check(i != 3, "index 3 is invalid")) values[i] = 1;
    }
};

void increment_repeatedly(const Queue& queue, int count, View<int> values) {
    for (int k = 0; k < count; ++k) queue.for_elements(values.size(), test::Increment{}, values);
}

template <int Count>
struct Bins {
    double at[std::size_t{Count}];

    STRATA_FN friend Bins operator+(Bins a, const Bins& b) {
        for (int k = 0; k < Count; ++k) a.at[k] += b.at[k];
        return a;
    }
};

template <int Count>
struct CountInBin {
    STRATA_FN Bins<Count> operator()(Index i) const {
        Bins<Count> bins{};
        bins.at[i % Count] = 1;
        return bins;
    }
};

/// Each thread keeps `Count` numbers across a barrier.
template <int Count>
struct KeepLocalArray {
    STRATA_FN void operator()(auto thread, View<int> values) const {
        int local[std::size_t{Count}];
        for (int k = 0; k < Count; ++k) local[k] = static_cast<int>(thread.global_index()) + k;
        thread.sync_block();
        values[thread.global_index()] = local[values[thread.global_index()]];
    }
};

struct KeepPerThreadBins {
    static constexpr Index threads = 32;

    STRATA_FN void operator()(auto block, View<int> values) const {
        auto bins = block.per_thread(Bins<1024>{});
        block.for_threads([&](auto thread) { bins[thread].at[values[thread.global_index()]] = 7; });
        block.for_threads([&](auto thread) { values[thread.global_index()] = static_cast<int>(bins[thread].at[1]); });
    }
};

} // namespace

TEST_CASE("a pool keeps its limit while host tasks are pending", "[pool]") {
    const Queue queue = test::async_queue();
    queue.device().pool().trim();
    std::atomic<int> finished_count = 0;
    for (int step = 0; step < 60; ++step) {
        auto temporary = queue.alloc<int>(4 << 20);
        queue.fill(temporary, 0);
        queue.host_task([&finished_count] { ++finished_count; });
        const strata::PoolStatistics statistics = queue.device().pool().statistics();
        REQUIRE(statistics.cached_bytes <= 2 * statistics.peak_used_bytes + (64 << 20));
    }
    queue.wait();
    REQUIRE(finished_count == 60);
}

TEST_CASE("a graph releases buffers when it drops their recording", "[pool]") {
    const Queue queue;
    auto values = queue.upload(std::vector{0});
    auto unrelated = queue.alloc<char>(32 << 20);
    const strata::Graph graph(queue, increment_repeatedly, 1, values);
    unrelated = {};
    for (int count = 2; count < 8; ++count) graph.replay(count, values);
    REQUIRE(queue.download(values)[0] == 27);
    queue.device().pool().trim();
    const strata::PoolStatistics statistics = queue.device().pool().statistics();
    REQUIRE(statistics.used_bytes + statistics.cached_bytes < 32 << 20);
}

TEST_CASE("a copy that waits throws a failed check", "[limits]") {
    const Queue queue = test::each_queue();
    auto values = queue.upload(test::repeated(8, 0));
    std::vector<int> host(8);
    queue.for_elements(8, FailAtThree{}, values);
    REQUIRE_ERROR(queue.copy(values, host), "FailAtThree", "index 3 is invalid");
    REQUIRE_NOTHROW(queue.wait());
}

TEST_CASE("a pipeline's destructor throws what a callback threw", "[limits]") {
    std::vector<int> values(8);
    const auto submit_and_leave = [&] {
        strata::Pipeline<Acc> pipeline;
        pipeline.submit_then([](const std::exception_ptr& failure) { std::rethrow_exception(failure); },
                             [](const Queue& queue, View<int> x) { queue.for_elements(8, FailAtThree{}, x); },
                             strata::updates(values));
    };
    REQUIRE_ERROR(submit_and_leave(), "index 3 is invalid");
}

TEST_CASE("a reduction's value may be large", "[limits]") {
    constexpr int count = Acc::is_gpu ? 300 : 8192;
    const auto bins = strata::transform_reduce(test::each_queue(), 2 * count, strata::Sum{}, CountInBin<count>{});
    REQUIRE(std::ranges::count(bins.at, 2.0) == count);
}

TEST_CASE("threads may have large private arrays", "[limits]") {
    const Queue queue = test::each_queue();
    auto values = queue.upload(test::repeated(128, 1));
    queue.for_blocks(Grid<1>{4, 32}, KeepPerThreadBins{}, values);
    REQUIRE_SAME(queue.download(values), test::repeated(128, 7));
    constexpr int count = strata::NativeGpu<Acc> ? 1024 : 300 * 256;
    queue.for_threads(Grid<1>{4, 32}, KeepLocalArray<count>{}, values);
    std::vector<int> expected(128);
    std::iota(expected.begin(), expected.end(), 7);
    REQUIRE_SAME(queue.download(values), expected);
}

// A GPU's driver bounds its queues.
#if !defined(STRATA_ENABLE_CUDA) && !defined(STRATA_ENABLE_HIP)
TEST_CASE("a full queue blocks its caller", "[limits]") {
    const Queue queue = test::async_queue();
    auto values = queue.upload(std::vector{0});
    constexpr int launch_count = 50'000;
    std::atomic<int> submitted_count = 0;
    test::Gate gate(queue);
    std::thread producer([&] {
        for (; submitted_count < launch_count; ++submitted_count) increment_repeatedly(queue, 1, values);
    });
    for (int previous = -1; std::exchange(previous, submitted_count) != submitted_count;) test::pause();
    const int backlog = submitted_count;
    gate.open();
    producer.join();
    REQUIRE(backlog < launch_count);
    REQUIRE(queue.download(values)[0] == launch_count);
}
#endif
