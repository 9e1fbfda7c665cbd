#include "support/support.hpp"

#include <mutex>
#include <set>

namespace {

/// A back-end from outside the library. It deals out the shares of `Members` threads, last first, on one.
template <int Members>
struct Backwards : strata::cpu::BackendBase<Backwards<Members>> {
    static constexpr const char* name = "backwards";
    static int workers() { return Members; }
    static void run(int workers, strata::cpu::TeamJob& job) {
        for (int member = workers - 1; member >= 0; --member) job(member, workers);
    }
};

struct Wave {
    float operator()(Index i) const { return 1 / (1 + static_cast<float>(i % 1000)) - 0.007F; }
};

template <class Other>
float wave_sum(Index size) {
    return strata::transform_reduce(strata::Queue<Other>(), size, strata::Sum{}, Wave{});
}

/// Runs `body` where the back-end has about `threads` threads.
template <class Body>
void with_threads([[maybe_unused]] int threads, const Body& body) {
#if defined(STRATA_ENABLE_TBB)
    tbb::task_arena(threads).execute(body);
#elif defined(_OPENMP)
    const int before = omp_get_max_threads();
    omp_set_num_threads(threads);
    body();
    omp_set_num_threads(before);
#else
    body();
#endif
}

/// Calls `body(k)` for k below `count` from the threads of the back-end's own runtime.
template <class Body>
void in_callers_team(int count, const Body& body) {
#if defined(STRATA_ENABLE_TBB)
    tbb::parallel_for(0, count, body);
#else
#if defined(_OPENMP)
#pragma omp parallel for num_threads(3)
#endif
    for (int k = 0; k < count; ++k) body(k);
#endif
}

struct NoteThread {
    void operator()(Index i, int microseconds, View<std::thread::id> threads) const {
        if (microseconds > 0) std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
        threads[i] = std::this_thread::get_id();
    }
};

struct AddSlowly {
    void operator()(Index i, int amount, View<Index> values) const {
        strata::atomic_add(values[i], amount, strata::block_scope);
    }
};

struct Swap {
    void operator()(auto thread, View<Index> scratch, View<Index> values) const {
        scratch[thread.index()] = thread.global_index();
        thread.sync_block();
        values[thread.global_index()] = scratch[thread.index() ^ 1];
    }
};

struct TakeOutside {
    void operator()(Index i, View<int> values) const {
        for (int& value : values.sub(i, 2)) value = 1;
        values.sub(i, 2)[1] = 1;
    }
};

} // namespace

TEST_CASE("a float sum has the same bits for any number of threads", "[own]") {
    for (const Index size : {7, 100, 1000, 54'321, 5'000'011}) {
        const float expected = wave_sum<strata::Serial>(size);
        for (int run = 0; run < 3; ++run) {
            REQUIRE(wave_sum<Backwards<7>>(size) == expected);
            REQUIRE(wave_sum<Backwards<272>>(size) == expected);
            float sum = 0;
            with_threads(run + 2, [&] { sum = wave_sum<Acc>(size); });
            REQUIRE(sum == expected);
        }
    }
}

TEST_CASE("a caller's own threads may launch", "[own]") {
    const Queue shared;
    auto counts = shared.upload(test::repeated(100'000, 0));
    std::atomic<int> wrong = 0;
    in_callers_team(12, [&](int /*k*/) {
        shared.for_elements(counts.size(), test::Increment{}, counts);
        const Queue own;
        auto values = own.alloc<Index>(4096);
        own.for_threads(Grid<1>{16, 256}, Swap{}, strata::shared_array<Index>(256), values);
        wrong += test::first_wrong(4096, [&](Index i) { return values.view()[i] == (i ^ 1); }) != -1 ? 1 : 0;
    });
    REQUIRE(wrong == 0);
    REQUIRE_SAME(shared.download(counts), test::repeated(100'000, 12));
}

TEST_CASE("bursts of short launches with changing arguments run every index once", "[own]") {
    constexpr Index size = 20'011;
    const auto burst = [](int launches) {
        const Queue queue;
        auto values = queue.upload(test::repeated(size, Index{0}));
        for (int k = 1; k <= launches; ++k) {
            queue.for_elements(size - k % 2, AddSlowly{}, k, values);
            if (k % 97 == 0) std::this_thread::sleep_for(std::chrono::microseconds(200));
        }
        const Index half = launches / 2;
        return test::first_wrong(size, [&](Index i) {
            return values.view()[i] == (i + 1 < size ? half * (2 * half + 1) : half * (half + 1));
        });
    };
    std::atomic<int> wrong = 0;
    for (const int threads : {2, 3}) with_threads(threads, [&] { wrong += burst(600) != -1 ? 1 : 0; });
    in_callers_team(4, [&](int /*k*/) { wrong += burst(20) != -1 ? 1 : 0; });
    std::thread([&] { wrong += burst(20) != -1 ? 1 : 0; }).join();
    REQUIRE(wrong == 0);
}

TEST_CASE("a thread may still launch while its own variables are being destroyed", "[own]") {
    const Queue queue;
    auto values = queue.upload(test::repeated(20'011, Index{0}));
    const auto burst = [&] {
        for (int k = 0; k < 50; ++k) queue.for_elements(values.size(), AddSlowly{}, 1, values);
    };
    std::thread([&] {
        struct Last {
            std::function<void()> action;
            ~Last() { action(); }
        };
        thread_local const Last last{burst};
        burst();
    }).join();
    REQUIRE_SAME(queue.download(values), test::repeated(20'011, Index{100}));
}

TEST_CASE("a few heavy calls are shared, even after cheap ones", "[own]") {
    const Queue queue;
    auto threads = queue.alloc<std::thread::id>(64);
    const auto distinct = [&] { return std::ssize(std::set(threads.data(), threads.data() + 64)); };
    for (int k = 0; k < 20; ++k) queue.for_elements(64, NoteThread{}, 0, threads);
    queue.for_elements(64, NoteThread{}, 1000, threads);
    REQUIRE(distinct() >= std::min(2, Acc::workers()));
}

TEST_CASE("a queue runs on its caller unless it is asked not to", "[own]") {
    for (const Run run : {Run::on_caller, Run::on_own_thread}) {
        const Queue queue(run);
        auto threads = queue.alloc<std::thread::id>(1);
        queue.for_elements(1, NoteThread{}, 0, threads);
        REQUIRE((queue.download(threads)[0] == std::this_thread::get_id()) == (run == Run::on_caller));
    }
}

TEST_CASE("a bad sub-view in a CPU kernel fails like a check", "[own]") {
    const Queue queue;
    auto values = queue.alloc<int>(1);
    queue.for_elements(1, TakeOutside{}, values);
    REQUIRE_ERROR(queue.wait(), "TakeOutside", "sub", "extent 2");
}

#if defined(STRATA_ENABLE_TBB)
TEST_CASE("global_control limits the threads of a burst", "[own]") {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 1);
    const Queue queue;
    auto threads = queue.alloc<std::thread::id>(20'000);
    for (int k = 0; k < 50; ++k) {
        queue.for_elements(threads.size(), NoteThread{}, 0, threads);
        REQUIRE(std::ranges::count(threads.view(), std::this_thread::get_id()) == threads.size());
    }
}

TEST_CASE("a burst stays in the caller's arena", "[own]") {
    const Queue queue;
    auto threads = queue.alloc<std::thread::id>(20'000);
    tbb::task_arena with_workers(2, 1);
    tbb::task_arena without_workers(2, 2);
    for (int k = 0; k < 200; ++k) {
        with_workers.execute([&] { queue.for_elements(threads.size(), NoteThread{}, 0, threads); });
        without_workers.execute([&] { queue.for_elements(threads.size(), NoteThread{}, 0, threads); });
        REQUIRE(std::ranges::count(threads.view(), std::this_thread::get_id()) == threads.size());
    }
}

TEST_CASE("cancelling the caller's task group skips no part of a kernel", "[own]") {
    const Queue queue;
    auto counts = queue.upload(test::repeated(1'000'000, 0));
    tbb::task_group_context context;
    tbb::parallel_for(
        0, 1,
        [&](int /*k*/) {
            context.cancel_group_execution();
            queue.for_elements(counts.size(), test::Increment{}, counts);
        },
        context);
    REQUIRE_SAME(queue.download(counts), test::repeated(1'000'000, 1));
}
#endif
