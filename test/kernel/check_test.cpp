#include "support/support.hpp"

namespace {

struct Halve {
    STRATA_FN void operator()(Index i, View<int> values) const {
        if (strata::check(values[i] % 2 == 0, "the value is even")) values[i] /= 2;
    }
};

struct FailAfterBarrier {
    STRATA_FN void operator()(auto thread) const {
        thread.sync_block();
        strata::check(thread.global_index() != Vec{5, 40}, "not this thread");
    }
};

struct Positive {
    STRATA_FN int operator()(Index i, View<const int> values) const {
        strata::check(values[i] > 0, "the value is positive");
        return values[i];
    }
};

} // namespace

TEST_CASE("the first failed check reaches the next wait, once", "[check]") {
    const Queue queue = test::each_queue();
    auto expected = test::repeated(10'000, 4);
    expected[7777] = 6;
    auto values = queue.upload(expected);
    queue.for_elements(10'000, Halve{}, values);
    REQUIRE_NOTHROW(queue.wait());

    queue.for_elements(10'000, Halve{}, values);
    queue.for_threads(Grid<2>{{2, 2}, {3, 33}}, FailAfterBarrier{});
    queue.host_task([] { throw std::domain_error("later"); });
    REQUIRE_ERROR(queue.wait(), "Halve", "the value is even");
    expected = test::repeated(10'000, 1);
    expected[7777] = 3;
    REQUIRE_SAME(queue.download(values), expected);

    queue.for_threads(Grid<2>{{2, 2}, {3, 33}}, FailAfterBarrier{});
    REQUIRE_ERROR(queue.record().wait(), "FailAfterBarrier", "not this thread");
    queue.for_elements(10'000, strata::named("all fail", Halve{}), values);
    REQUIRE_ERROR(queue.download(values), "all fail");
}

TEST_CASE("a failure stays with its queue", "[check]") {
    const Queue failing = test::each_queue();
    const Queue sound;
    auto values = failing.upload(std::vector{1, -1});
    failing.for_elements(2, Halve{}, values);
    while (!failing.idle()) std::this_thread::yield();
    REQUIRE_NOTHROW(sound.wait());
    REQUIRE_ERROR(strata::reduce(failing, values), "Halve");
    REQUIRE_ERROR(strata::transform_reduce(failing, 2, strata::Sum{}, Positive{}, values), "the value is positive");
}

TEST_CASE("outside a kernel a check throws at once", "[check]") {
    REQUIRE(strata::check(true, "fine"));
    REQUIRE_ERROR(strata::check(false, "on the host"), "on the host");
}
