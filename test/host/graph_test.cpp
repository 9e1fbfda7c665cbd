#include "support/support.hpp"

#include <strata/algorithm/reduce_into.hpp>
#include <strata/algorithm/sort.hpp>
#include <strata/runtime.hpp>

namespace {

struct Mix {
    STRATA_FN void operator()(Index i, unsigned salt, View<const unsigned> from, View<unsigned> to) const {
        to[i] = from[i] * 31 + from[from.size() - 1 - i] + salt;
    }
};

std::vector<unsigned> mixed(const std::vector<unsigned>& from, unsigned salt) {
    std::vector<unsigned> to(from.size());
    for (std::size_t i = 0; i < to.size(); ++i) to[i] = from[i] * 31 + from[from.size() - 1 - i] + salt;
    return to;
}

struct BelowThree {
    STRATA_FN void operator()(Index i, View<const int> values) const { strata::check(values[i] < 3, "below three"); }
};

/// Three kernels through a temporary, and a copy.
void mix_thrice(const Queue& queue, unsigned salt, View<unsigned> from, View<unsigned> to) {
    auto temporary = queue.alloc<unsigned>(from.size());
    queue.for_elements(to.size(), Mix{}, salt, from, to);
    queue.for_elements(to.size(), Mix{}, salt, to, temporary);
    queue.for_elements(to.size(), Mix{}, salt, temporary, from);
    queue.copy(from, to);
}

} // namespace

TEST_CASE("a graph runs nothing until it is replayed, and then all of it in order", "[graph]") {
    const Queue queue = test::each_queue();
    auto values = queue.upload(std::vector{0, 10});
    const strata::Graph graph(queue, [&](const Queue& /*same*/) {
        for (int k = 0; k < 20; ++k) queue.for_elements(2, test::Increment{}, values);
    });
    REQUIRE(queue.download(values) == std::vector{0, 10});
    for (int replay = 0; replay < 30; ++replay) graph.replay();
    REQUIRE(queue.download(values) == std::vector{600, 610});

    const strata::Graph empty(queue, [](const Queue& /*same*/) {});
    empty.replay();
    queue.wait();
}

TEST_CASE("a replay takes new scalars, swapped buffers and other sizes", "[graph]") {
    const Queue queue = test::each_queue();
    test::Random random(52);
    for (const Index size : {1, 4097, 30'011, 400'009}) {
        auto expected = random.values<unsigned>(size);
        auto a = queue.upload(expected);
        auto b = queue.alloc<unsigned>(size);
        const strata::Graph graph(queue, mix_thrice, 0U, a, b);
        for (int step = 0; step < 24; ++step, std::swap(a, b)) {
            const auto salt = static_cast<unsigned>(step < 12 ? 7 : random.between(0, 3));
            graph.replay(salt, a, b);
            expected = mixed(mixed(mixed(expected, salt), salt), salt);
        }
        graph.replay(1, a.sub(0, 0), b.sub(0, 0));
        REQUIRE_SAME(queue.download(a), expected);
        graph.replay(1, a.sub(0, 1), b.sub(0, 1));
        REQUIRE(queue.download(b.sub(0, 1)) == mixed(mixed(mixed({expected[0]}, 1), 1), 1));
    }
}

TEST_CASE("a graph keeps the memory of the buffers it was recorded with, and no other", "[graph]") {
    const Queue queue = test::each_queue();
    strata::Pool& pool = queue.device().pool();
    auto result = queue.alloc<int>(1000);
    const Index before = pool.statistics().requested_bytes;
    {
        auto source = queue.upload(test::repeated(1000, 7));
        const strata::Graph graph(queue, [&](const Queue& same) { same.copy(source, result); });
        source = {};
        for (int round = 0; round < 5; ++round) queue.fill(queue.alloc<int>(1000), -1), queue.wait();
        pool.trim();
        REQUIRE(pool.statistics().requested_bytes == before + 4000);
        graph.replay();
    }
    REQUIRE_SAME(queue.download(result), test::repeated(1000, 7));
    REQUIRE(pool.statistics().requested_bytes == before);
}

TEST_CASE("ever new arguments take no more and more memory", "[graph]") {
    const Queue queue = test::each_queue();
    auto a = queue.upload(test::repeated(1000, 1U));
    auto b = queue.alloc<unsigned>(1000);
    const strata::Graph graph(queue, mix_thrice, 0U, a, b);
    const Index before = queue.device().pool().statistics().requested_bytes;
    for (unsigned salt = 0; salt < 200; ++salt) graph.replay(salt, a, b);
    REQUIRE(queue.device().pool().statistics().requested_bytes <= before + 4 * 4000);
}

TEST_CASE("algorithms in graphs that run at once have their own scratch", "[graph]") {
    const Queue queues[] = {test::async_queue(), test::async_queue()};
    test::Random random(53);
    std::vector<strata::Graph<Acc>> graphs;
    std::vector<std::vector<int>> given;
    std::vector<strata::Buffer<Acc, int>> keys;
    auto sums = queues[0].alloc<Index>(2);
    for (const Queue& queue : queues) {
        const auto source = queue.upload(given.emplace_back(random.values<int>(200'003, -1e6, 1e6)));
        const View<int> own = keys.emplace_back(queue.alloc<int>(source.size()));
        graphs.emplace_back(queue, [&](const Queue& same) {
            same.copy(source, own);
            strata::sort(same, own);
            strata::reduce_into(same, sums.sub(&queue - queues, 1), own);
        });
    }
    for (int replay = 0; replay < 6; ++replay) graphs[0].replay(), graphs[1].replay();
    for (std::size_t k = 0; k < 2; ++k) {
        std::ranges::sort(given[k]);
        REQUIRE_SAME(queues[k].download(keys[k]), given[k]);
        REQUIRE(queues[k].download(sums.sub(static_cast<Index>(k), 1))[0] ==
                std::accumulate(given[k].begin(), given[k].end(), Index{0}));
    }
}

TEST_CASE("what a graph cannot record throws, and the queue goes on", "[graph]") {
    const Queue queue = test::each_queue();
    const Queue other;
    auto values = queue.upload(std::vector{1, 2});
    const strata::Event<Acc> event = queue.record();
    const strata::Graph inner(queue, [](const Queue& /*same*/) {});
    const auto record = [&](const auto& call) {
        return strata::Graph(queue,
                             [&](const Queue& same) { same.for_elements(2, test::Increment{}, values), call(); });
    };
    REQUIRE_ERROR(record([&] { queue.wait(); }), "wait", "cannot record");
    REQUIRE_ERROR(record([&] { return queue.idle(); }), "idle", "cannot record");
    REQUIRE_ERROR(record([&] { return queue.download(values); }), "copy", "cannot record");
    REQUIRE_ERROR(record([&] { return queue.upload(std::vector{1}); }), "copy", "cannot record");
    REQUIRE_ERROR(record([&] { return strata::reduce(queue, values); }), "reduce", "cannot record");
    REQUIRE_ERROR(record([&] { queue.host_task([] {}); }), "host task", "cannot record");
    REQUIRE_ERROR(record([&] { return queue.record(); }), "cannot record");
    REQUIRE_ERROR(record([&] { queue.wait_for(event); }), "wait_for", "cannot record");
    REQUIRE_ERROR(record([&] { event.wait(); }), "cannot record");
    REQUIRE_ERROR(record([&] { other.fill(values, 0); }), "fill", "another queue");
    REQUIRE_ERROR(record([&] { inner.replay(); }), "a graph itself");
    REQUIRE_ERROR(record([&] { queue.for_elements(-1, test::Increment{}, values); }), "negative");
    REQUIRE_ERROR(record([&] { test::error_of([&] { queue.wait(); }); }), "went on");
    record([] {}).replay();
    REQUIRE(queue.download(values) == std::vector{2, 3});
}

TEST_CASE("a check that fails in a replay reaches the next wait", "[graph]") {
    const Queue queue = test::each_queue();
    auto values = queue.upload(std::vector{1});
    const strata::Graph graph(queue, [&](const Queue& same) {
        same.for_elements(1, test::Increment{}, values);
        same.for_elements(1, strata::named("limit", BelowThree{}), values);
    });
    graph.replay();
    queue.wait();
    graph.replay();
    REQUIRE_ERROR(queue.wait(), "limit", "below three");
}

TEST_CASE("other threads use a queue while it records, and a host task may end a graph", "[graph]") {
    const Queue queue = test::async_queue();
    auto values = queue.upload(std::vector{0});
    auto graph = std::make_shared<strata::Graph<Acc>>(queue, [&](const Queue& same) {
        same.for_elements(1, test::Increment{}, values);
        std::thread([&] { queue.fill(values, 40), queue.wait(); }).join();
    });
    graph->replay();
    graph->replay();
    queue.host_task([last = std::move(graph)] {});
    REQUIRE(queue.download(values) == std::vector{42});
}
