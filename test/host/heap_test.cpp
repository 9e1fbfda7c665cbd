#include "support/support.hpp"

extern std::atomic<long> heap_calls;

namespace {

struct Rotate {
    struct Shared {
        int values[64];
    };

    STRATA_FN void operator()(auto thread, Shared& shared, View<int> values) const {
        shared.values[thread.index()] = values[thread.global_index()];
        thread.sync_block();
        values[thread.global_index()] = shared.values[(thread.index() + 1) % 64];
    }
};

struct Stage {
    STRATA_FN void operator()(auto block, View<int> scratch, View<int> values) const {
        block.for_elements(64, [&](Index i) { scratch[i] = values[block.index() * 64 + i]; });
        block.for_elements(64, [&](Index i) { values[block.index() * 64 + i] = scratch[63 - i]; });
    }
};

} // namespace

TEST_CASE("a warm launch allocates nothing", "[.heap]") {
    if (heap_calls == 0) test::skip("a sanitizer has its own malloc");
    const Queue queue = test::each_queue();
    auto values = queue.upload(test::repeated(1 << 16, 0));
    const auto round = [&] {
        queue.for_elements(values.size(), test::Increment{}, values);
        queue.for_elements(10, test::Increment{}, values);
        queue.for_blocks(Grid<1>{1024, 64}, Stage{}, strata::shared_array<int>(64), values);
        queue.for_threads(Grid<1>{64, 64}, Rotate{}, values);
        return strata::reduce(queue, values);
    };
    // Threads join in and queues deepen at times of their own, so warm means that some stretch is free of calls.
    long calls = -1;
    for (int attempt = 0; attempt < 20 && calls != 0; ++attempt) {
        const long before = heap_calls;
        for (int k = 0; k < 50; ++k) round();
        calls = heap_calls - before;
    }
    REQUIRE(calls == 0);

    const long before = heap_calls;
    const Queue another;
    REQUIRE(heap_calls > before);
}
