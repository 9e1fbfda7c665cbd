#include "support/support.hpp"

#include <strata/runtime.hpp>

namespace {

struct AddRows {
    STRATA_FN void operator()(Vec<2> p, View<const int, 2> in, View<int, 2> out) const {
        if (strata::check(in[p] >= 0, "not negative")) out[p] = in[p - Vec{1, 0}] + in[p];
    }
};

} // namespace

TEST_CASE("the host and kernels take turns with a managed buffer", "[zero_copy]") {
    const Queue queue = test::each_queue();
    auto values = queue.alloc_managed<int>(100'001);
    std::iota(values.data(), values.data() + values.size(), 0);
    queue.for_elements(values.size(), test::Increment{}, values);
    queue.wait();
    for (int& value : values.view()) value *= 2;
    queue.prefetch(values);
    queue.for_elements(values.size(), test::Increment{}, values);
    const std::vector<int> copy = queue.download(values);
    REQUIRE(test::first_wrong(values.size(), [&](Index i) { return values.view()[i] == 2 * i + 3; }) == -1);
    REQUIRE(std::ranges::equal(copy, values.view()));
    REQUIRE(queue.device().managed_pool().statistics().requested_bytes >= 400'004);
}

TEST_CASE("a graph records a copy from a managed buffer", "[zero_copy]") {
    const Queue queue;
    auto managed = queue.alloc_managed<int>(3);
    auto copy = queue.alloc<int>(3);
    const strata::Graph graph(queue, [&](const Queue& own) { own.copy(managed, copy); });
    std::iota(managed.data(), managed.data() + 3, 5);
    graph.replay();
    REQUIRE(queue.download(copy) == std::vector{5, 6, 7});
}

TEST_CASE("kernels work in mapped memory, and its end waits for them", "[zero_copy]") {
    const Queue queue = test::async_queue();
    std::vector<int> values(5001, 1);
    std::vector<int> none;
    for (int round = 0; round < 2; ++round) {
        const strata::Mapping mapping(queue.device(), values);
        const strata::Mapping empty(queue.device(), none);
        REQUIRE(mapping.view().data() == values.data());
        queue.host_task(test::pause);
        queue.for_elements(5001, test::Increment{}, mapping);
    }
    REQUIRE_SAME(values, test::repeated(5001, 3));
}

TEST_CASE("a mirror keeps its indices, copies only for a GPU, and returns its results", "[zero_copy]") {
    const Queue queue = test::each_queue();
    std::vector in{1, 2, 10, 20, 100, 200};
    std::vector out{-1, -1, -1, -1, -1, -1};
    const auto add_rows = [&] {
        const strata::Mirror from(queue, strata::reads(View(in.data(), Vec{3, 2}).with_origin({1, 0})));
        const strata::Mirror to(queue, strata::writes(View(out.data(), Vec{2, 3}).sub({0, 1}, {2, 2})));
        REQUIRE((from.view().data() == in.data()) != Acc::is_gpu);
        queue.for_elements(Vec{2, 2}, AddRows{}, from, to);
    };
    add_rows();
    REQUIRE(out == std::vector{-1, 11, 22, -1, 110, 220});
    in[5] = -1;
    REQUIRE_ERROR(add_rows(), "not negative");
}
