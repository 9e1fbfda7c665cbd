#include "support/support.hpp"

#include <limits>

namespace {

template <class Scope>
struct AddTo {
    template <class T>
    STRATA_FN void operator()(Index i, View<const int> slots, View<T> sums) const {
        strata::atomic_add(sums[slots[i]], static_cast<T>(i % 3), Scope{});
    }
};

struct TakeTicket {
    STRATA_FN void operator()(Index /*i*/, View<int> next, View<int> taken) const {
        taken[strata::atomic_add(next[0], 1)] += 1;
    }
};

struct CountInBlock {
    struct Shared {
        int counts[4];
    };

    STRATA_FN void operator()(auto block, Shared& shared, View<const int> slots, View<int> counts) const {
        block.for_elements(4, [&](Index i) { shared.counts[i] = 0; });
        block.for_grid_elements(slots.size(),
                                [&](Index i) { strata::atomic_add(shared.counts[slots[i]], 1, strata::block_scope); });
        block.sync_block();
        block.for_elements(4, [&](Index i) { strata::atomic_add(counts[i], shared.counts[i]); });
    }
};

constexpr Index operations = 9;

/// Every operation has a slot of its own, beside the others.
template <class Scope>
struct ApplyAll {
    template <class T>
    STRATA_FN void operator()(auto block, View<const T> values, View<T> slots, View<T> replaced) const {
        block.for_grid_elements(values.size(), [&](Index i) {
            const T value = values[i];
            strata::atomic_sub(slots[0], value, Scope{});
            strata::atomic_min(slots[1], value, Scope{});
            strata::atomic_max(slots[2], value, Scope{});
            replaced[i] = strata::atomic_exchange(slots[3], value, Scope{});
            strata::atomic_update(slots[4], [](T old) { return old + 3; }, Scope{});
            for (T seen = strata::atomic_load(slots[5], Scope{}), guess = static_cast<T>(seen + 1); seen != guess;) {
                guess = seen;
                seen = strata::atomic_compare_and_swap(slots[5], guess, static_cast<T>(guess + 1), Scope{});
            }
            if constexpr (std::is_integral_v<T>) {
                strata::atomic_and(slots[6], static_cast<T>(value | 0x55), Scope{});
                strata::atomic_or(slots[7], static_cast<T>(value & 0x33), Scope{});
                strata::atomic_xor(slots[8], value, Scope{});
            }
        });
    }
};

struct Extremes {
    template <class T>
    STRATA_FN void operator()(Index i, View<const T> values, View<T> least, View<T> most) const {
        strata::atomic_min(least[i], values[i]);
        strata::atomic_max(most[i], values[i]);
    }
};

/// The last call to take a ticket sees what all the others wrote.
struct LastOneSums {
    STRATA_FN void operator()(Index i, View<int> parts, View<int> tickets_and_sum) const {
        strata::atomic_store(parts[i], static_cast<int>(i));
        strata::atomic_fence();
        if (strata::atomic_add(tickets_and_sum[0], 1) + 1 < parts.size()) return;
        strata::atomic_fence();
        for (const int& part : parts) tickets_and_sum[1] += strata::atomic_load(part);
    }
};

template <class T, class Scope>
void check_operations(Index blocks, Scope /*scope*/) {
    const Queue queue;
    const auto drawn = test::Random(18).values<int>(3000, -100, 100);
    const std::vector<T> values(drawn.begin(), drawn.end());
    auto expected = test::repeated<T>(operations, 15);
    auto slots = queue.upload(expected);
    const auto in = queue.upload(values);
    auto replaced = queue.alloc<T>(in.size());
    queue.for_blocks(Grid<1>{blocks, 64}, ApplyAll<Scope>{}, in, slots, replaced);
    for (const T value : values) {
        expected[0] = static_cast<T>(expected[0] - value);
        expected[1] = std::min(expected[1], value);
        expected[2] = std::max(expected[2], value);
        expected[4] = static_cast<T>(expected[4] + 3);
        expected[5] = static_cast<T>(expected[5] + 1);
        if constexpr (std::is_integral_v<T>) {
            expected[6] &= static_cast<T>(value | 0x55);
            expected[7] |= static_cast<T>(value & 0x33);
            expected[8] ^= value;
        }
    }
    const auto got = queue.download(slots);
    auto taken = queue.download(replaced);
    taken.push_back(got[3]);
    auto given = values;
    given.push_back(std::exchange(expected[3], got[3]));
    REQUIRE(std::ranges::is_permutation(taken, given));
    REQUIRE_SAME(got, expected);
}

} // namespace

TEST_CASE("every atomic operation agrees with a loop", "[atomic]") {
    check_operations<std::int8_t>(9, strata::device_scope);
    check_operations<std::uint16_t>(1, strata::block_scope);
    check_operations<int>(9, strata::system_scope);
    check_operations<std::uint64_t>(9, strata::device_scope);
    check_operations<Index>(1, strata::block_scope);
    check_operations<float>(1, strata::block_scope);
    check_operations<double>(9, strata::device_scope);
}

TEMPLATE_TEST_CASE("atomic min and max order both zeros and pass over NaN", "[atomic]", float, double) {
    using T = TestType;
    const Queue queue;
    constexpr T infinity = std::numeric_limits<T>::infinity();
    const T rising[] = {-infinity, -2, -1, -T{0}, 0, 1, infinity, std::numeric_limits<T>::quiet_NaN()};
    std::vector<T> olds;
    std::vector<T> values;
    for (int pair = 0; pair < 64; ++pair) olds.push_back(rising[pair / 8]), values.push_back(rising[pair % 8]);
    auto least = queue.upload(olds);
    auto most = queue.upload(olds);
    const auto in = queue.upload(values);
    queue.for_elements(64, Extremes{}, in, least, most);
    auto lows = queue.download(least);
    auto highs = queue.download(most);
    const auto same = [](T a, T b) {
        return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
    };
    REQUIRE(test::first_wrong(64, [&](Index pair) {
                const Index low = std::min(pair / 8, pair % 8);
                const Index high = std::max(pair / 8, pair % 8);
                return same(test::indexed(lows)[pair], rising[low]) &&
                       same(test::indexed(highs)[pair], rising[high == 7 ? low : high]);
            }) == -1);
}

TEST_CASE("fences publish earlier writes", "[atomic]") {
    const Queue queue;
    auto parts = queue.upload(test::repeated(40'000, 0));
    auto result = queue.upload(std::vector{0, 0});
    queue.for_elements(parts.size(), LastOneSums{}, parts, result);
    REQUIRE(queue.download(result)[1] == 20'000 * 39'999);
}

TEMPLATE_TEST_CASE("atomic_add loses nothing and leaves its neighbours alone", "[atomic]", std::int8_t, std::uint16_t,
                   int, std::int64_t, float, double) {
    const Queue queue;
    constexpr Index size = 20'000;
    // Only even slots are added to, and the last of them ends the allocation.
    auto slots = test::Random(16).values<int>(size, 0, 4);
    auto expected = test::repeated<TestType>(7, 1);
    auto sums = queue.upload(expected);
    for (Index i = 0; i < size; ++i) {
        TestType& sum = test::indexed(expected)[test::indexed(slots)[i] *= 2];
        sum = static_cast<TestType>(sum + static_cast<TestType>(2 * (i % 3)));
    }
    const auto on_device = queue.upload(slots);
    queue.for_elements(size, AddTo<decltype(strata::device_scope)>{}, on_device, sums);
    queue.for_elements(size, AddTo<decltype(strata::system_scope)>{}, on_device, sums);
    REQUIRE_SAME(queue.download(sums), expected);
}

TEST_CASE("block scope counts colliding indices", "[atomic]") {
    const Queue queue;
    const auto slots = test::Random(17).values<int>(100'000, 0, 4);
    auto counts = queue.upload(test::repeated(4, 0));
    queue.for_blocks(Grid<1>{7, 128}, CountInBlock{}, queue.upload(slots), counts);
    auto expected = test::repeated(4, 0);
    for (const int slot : slots) ++test::indexed(expected)[slot];
    REQUIRE_SAME(queue.download(counts), expected);
}

TEST_CASE("device scope holds across queues and returns each old value once", "[atomic]") {
    const Queue first = test::async_queue();
    const Queue second = test::async_queue();
    constexpr Index each = 50'000;
    auto next = first.upload(std::vector{0});
    auto taken = first.upload(test::repeated(8 * each, 0));
    for (int round = 0; round < 4; ++round) {
        first.for_elements(each, TakeTicket{}, next, taken);
        second.for_elements(each, TakeTicket{}, next, taken);
    }
    second.wait();
    REQUIRE_SAME(first.download(taken), test::repeated(8 * each, 1));
}
