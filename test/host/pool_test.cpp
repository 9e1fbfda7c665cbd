#include "support/support.hpp"

namespace {

Index held_by(strata::Pool& pool) {
    const strata::PoolStatistics now = pool.statistics();
    return now.used_bytes + now.cached_bytes;
}

} // namespace

TEST_CASE("rounding wastes under a quarter, and statistics add up", "[.pool]") {
    const Queue queue;
    strata::Pool& pool = queue.device().pool();
    test::Random random(50);
    for (int round = 0; round < 300; ++round) {
        const auto bytes = static_cast<Index>(std::exp2(random.uniform(10, 25)));
        const strata::PoolStatistics before = pool.statistics();
        const auto buffer = queue.alloc<char>(bytes);
        const strata::PoolStatistics after = pool.statistics();
        REQUIRE(after.requested_bytes - before.requested_bytes == bytes);
        REQUIRE(after.used_bytes - before.used_bytes < bytes + bytes / 4);
        REQUIRE(after.allocations == before.allocations + 1);
    }
    REQUIRE(pool.statistics().used_bytes == 0);
    pool.trim();
    REQUIRE(held_by(pool) == 0);
}

TEST_CASE("a loop that allocates, fills and frees asks the system only at first", "[.pool]") {
    const Queue queue = test::each_queue();
    for (strata::Pool* pool : {&queue.device().pool(), &queue.device().pinned_pool()}) {
        const Index before = pool->statistics().system_allocations;
        for (int round = 0; round < 50; ++round) {
            queue.fill(queue.alloc<int>(8 << 20), round);
            queue.fill(queue.alloc_pinned<int>(9 << 20), round);
        }
        REQUIRE(pool->statistics().system_allocations - before <= 6);
    }
}

TEST_CASE("steadily growing sizes do not pile up", "[.pool]") {
    const Queue queue;
    strata::Pool& pool = queue.device().pool();
    pool.trim();
    for (Index bytes = 1 << 20; bytes < 400 << 20; bytes += bytes / 16) {
        const auto buffer = queue.alloc<char>(bytes);
        REQUIRE(held_by(pool) <= 2 * pool.statistics().peak_used_bytes + (64 << 20));
    }
    pool.trim();
}

TEST_CASE("memory stays flat over a million allocations of mixed sizes", "[.pool]") {
    const Queue queue;
    strata::Pool& pool = queue.device().pool();
    test::Random random(51);
    std::vector<strata::Buffer<Acc, char>> living(256);
    const auto held_after = [&](Index allocations) {
        while (allocations-- > 0)
            test::indexed(living)[random.between(0, 255)] =
                queue.alloc<char>(std::lround(std::exp2(random.uniform(3, 20))));
        return held_by(pool);
    };
    const Index early = held_after(250'000);
    const Index asked = pool.statistics().system_allocations;
    REQUIRE(held_after(750'000) < early + early / 4);
    REQUIRE(pool.statistics().system_allocations - asked < 1000);
}

TEST_CASE("scratch memory waits for no other queue", "[.pool]") {
    const Queue queue = test::async_queue();
    const Queue other = test::async_queue();
    const test::Gate gate(other);
    const void* const address = queue.scratch<char>(54321).data();
    REQUIRE(queue.alloc<char>(54321).data() == address);
}
