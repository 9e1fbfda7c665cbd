#include "support/support.hpp"

#include <strata/runtime.hpp>

namespace {

struct Scale {
    STRATA_FN void operator()(Index i, int factor, View<const int> in, View<int> out) const {
        if (strata::check(in[i] >= 0, "no negative input")) out[i] = factor * in[i];
    }
};

void scale(const Queue& queue, int factor, View<const int> in, View<int> out) {
    if (factor < 0) throw strata::Error("no negative factor");
    queue.for_elements(in.size(), Scale{}, factor, in, out);
}

struct AddRowNumber {
    STRATA_FN void operator()(Vec<2> p, Index first, View<Index, 2> rows) const {
        if (strata::check(rows[p] >= 0, "no negative row")) rows[p] += first + p[0];
    }
};

void add_row_numbers(const Queue& queue, Index first, View<Index, 2> rows) {
    queue.for_elements(rows.extent(), AddRowNumber{}, first, rows);
}

} // namespace

TEST_CASE("each request gets its own result or its own error", "[pipeline]") {
    test::Random random(54);
    strata::Pipeline<Acc> pipeline;
    std::vector<std::vector<int>> ins(60);
    std::vector<std::vector<int>> outs(60);
    std::vector<std::future<void>> futures;
    for (std::size_t k = 0; k < 60; ++k) {
        ins[k] = random.values<int>(k == 0 ? 0 : random.between(1, 100'000));
        outs[k].resize(ins[k].size());
        if (k % 7 == 3) ins[k].back() = -1;
        const int factor = k % 7 == 5 ? -1 : static_cast<int>(k);
        futures.push_back(pipeline.submit(scale, factor, strata::reads(ins[k]), strata::writes(outs[k])));
    }
    // ThreadSanitizer cannot see that two threads may hold one exception.
    pipeline.wait();
    for (std::size_t k = 0; k < 60; ++k) {
        if (k % 7 == 3 || k % 7 == 5) {
            REQUIRE_ERROR(futures[k].get(), k % 7 == 3 ? "no negative input" : "no negative factor");
            continue;
        }
        futures[k].get();
        for (int& value : ins[k]) value *= static_cast<int>(k);
        REQUIRE_SAME(outs[k], ins[k]);
    }
}

TEST_CASE("callbacks may submit, and the pipeline's end waits for all", "[pipeline]") {
    const Queue queue;
    auto first = queue.alloc_pinned<int>(1000);
    auto second = queue.alloc_pinned<int>(1000);
    std::fill_n(first.data(), 1000, 1);
    std::vector<int> third(1000);
    std::atomic<int> successes = 0;
    const auto count = [&](const std::exception_ptr& failure) { successes += failure ? 0 : 1; };
    {
        strata::Pipeline<Acc> pipeline;
        pipeline.submit_then([&](const std::exception_ptr&) { pipeline.wait(); }, [](const Queue&) {});
        REQUIRE_ERROR(pipeline.wait(), "cannot wait for itself");
        pipeline.submit_then(
            [&](const std::exception_ptr& failure) {
                count(failure);
                test::pause();
                pipeline.submit_then(count, scale, 3, strata::reads(second), strata::writes(third));
            },
            scale, 2, strata::reads(first), strata::writes(second));
    }
    REQUIRE(successes == 2);
    REQUIRE_SAME(third, test::repeated(1000, 6));
}

TEST_CASE("a large array passes in pieces through little memory", "[.pieces]") {
    const strata::Device<Acc> device;
    constexpr Index limit = 300'000;
    strata::Pipeline<Acc> pipeline(device, {.device_bytes = limit, .piece_bytes = 100'000});
    std::vector<Index> memory(10'007 * 101, 5);
    const View<Index, 2> rows = View(memory.data(), Vec{10'007, 101}).sub({0, 1}, {10'007, 99});
    pipeline.submit_in_pieces(add_row_numbers, strata::updates(rows)).get();
    const auto wrong = [&](Index passes, Index count) {
        return test::first_wrong(count, [&](Index i) {
            return test::indexed(memory)[i] == 5 + (i % 101 % 100 == 0 ? 0 : passes * (i / 101));
        });
    };
    REQUIRE(wrong(1, std::ssize(memory)) == -1);
    REQUIRE(device.pool().statistics().peak_used_bytes <= (Acc::is_gpu ? limit + limit / 4 : 0));
    REQUIRE(device.pinned_pool().statistics().peak_used_bytes <= (Acc::is_gpu ? limit + limit / 4 : 0));

    rows(10'006, 0) = -1;
    auto failing = pipeline.submit_in_pieces(add_row_numbers, strata::updates(rows));
    pipeline.wait();
    REQUIRE_ERROR(failing.get(), "no negative row");
    REQUIRE(wrong(2, 9800 * 101) == -1);
    pipeline.submit_in_pieces(add_row_numbers, strata::updates(rows.sub({0, 0}, {0, 5}))).get();
}

TEST_CASE("bad options and unequal arrays are refused at once", "[pipeline]") {
    REQUIRE_ERROR(strata::Pipeline<Acc>(strata::Device<Acc>(), {.queues = 0}), "queues", "0");
    strata::Pipeline<Acc> pipeline;
    std::vector<int> three(3);
    std::vector<int> four(4);
    const auto nothing = [](const Queue&, Index, View<const int>, View<int>) {};
    REQUIRE_ERROR(pipeline.submit_in_pieces(nothing, strata::reads(three), strata::writes(four)), "3 and 4");
}
