#include "support/support.hpp"

namespace {

struct Affine {
    STRATA_FN void operator()(Index i, unsigned add, View<unsigned> values) const { values[i] = values[i] * 3 + add; }
};

struct Titled {
    static constexpr const char* name = "a title";
    STRATA_FN void operator()(Index /*i*/) const {}
};

class Log : public strata::Observer {
public:
    Log() : previous_(strata::observe(this)) {}
    Log(const Log&) = delete;
    Log& operator=(const Log&) = delete;
    ~Log() override { strata::observe(previous_); }

    void begin(const strata::Activity& activity) noexcept override {
        text.append("<").append(activity.name.text()).append(" ").append(std::to_string(activity.size));
        backend = activity.backend;
    }
    void end(const strata::Activity& /*activity*/) noexcept override { text += ">"; }

    std::string text;
    std::string backend;

private:
    strata::Observer* previous_;
};

} // namespace

TEST_CASE("a queue keeps kernels, copies and host tasks in order", "[queue]") {
    const Queue queue = test::each_queue();
    auto values = queue.upload(test::repeated(3000, 1U));
    auto seen = queue.alloc_pinned<unsigned>(1);
    std::vector<unsigned> history;
    std::vector<unsigned> expected;
    unsigned value = 1;
    for (unsigned k = 0; k < 50; ++k) {
        queue.for_elements(3000, Affine{}, k, values);
        queue.for_elements(0, Affine{}, k, values);
        queue.copy(values.sub(2999, 1), seen);
        queue.host_task([&] { history.push_back(*seen.data()); });
        expected.push_back(value = value * 3 + k);
    }
    queue.wait();
    REQUIRE_SAME(history, expected);
}

TEST_CASE("idle means finished, host tasks included", "[queue]") {
    const Queue queue = test::async_queue();
    REQUIRE(queue.idle());
    test::Gate gate(queue);
    test::pause();
    REQUIRE_FALSE(queue.idle());
    std::atomic<bool> finished = false;
    queue.host_task([&] {
        test::pause();
        finished = true;
    });
    gate.open();
    while (!queue.idle()) std::this_thread::yield();
    REQUIRE(finished);
}

TEST_CASE("a wait binds to the recording that was current", "[queue]") {
    const Queue first = test::async_queue();
    const Queue second = test::async_queue();
    test::Gate gate(first);
    strata::Event<Acc> event = first.record();
    second.wait_for(event);
    event = Queue().record();
    event.wait();
    REQUIRE(event.done());
    test::pause();
    REQUIRE_FALSE(second.idle());
    gate.open();
    second.wait();

    const strata::Event<Acc> never_recorded;
    second.wait_for(never_recorded);
    REQUIRE(never_recorded.done());
    REQUIRE_ERROR(event.seconds_since(never_recorded), "not been recorded");
}

TEST_CASE("events order queues of one back-end and of two", "[queue]") {
    const Queue producer = test::async_queue();
    const Queue consumer = test::each_queue();
    const strata::Queue<strata::Serial> host(Run::on_own_thread);
    auto values = producer.alloc_pinned<unsigned>(100);
    producer.fill(values, 1);
    for (int round = 0; round < 3; ++round) {
        producer.host_task(test::pause);
        producer.for_elements(100, Affine{}, 1U, values);
        // On a GPU, this one becomes ready after the consumer's wait, and needs the same thread of the runtime.
        producer.host_task(test::pause);
        host.wait_for(producer.record());
        host.host_task(test::pause);
        host.for_elements(100, Affine{}, 2U, values);
        consumer.wait_for(host.record());
        consumer.for_elements(100, Affine{}, 3U, values);
        producer.wait_for(consumer.record());
    }
    const auto step = [](unsigned value) { return ((value * 3 + 1) * 3 + 2) * 3 + 3; };
    REQUIRE_SAME(producer.download(values), test::repeated(100, step(step(step(1)))));
}

TEST_CASE("events time the work between them", "[queue]") {
    const Queue queue = test::each_queue();
    const auto before = std::chrono::steady_clock::now();
    const auto start = queue.record();
    queue.host_task(test::pause);
    const double seconds = queue.record().seconds_since(start);
    REQUIRE(seconds >= 0.019);
    REQUIRE(seconds <= std::chrono::duration<double>(std::chrono::steady_clock::now() - before).count());
}

TEST_CASE("a host task's first exception reaches the next wait", "[queue]") {
    const Queue queue = test::each_queue();
    bool later_ran = false;
    queue.host_task([] { throw std::domain_error("first"); });
    queue.host_task([] { throw std::range_error("second"); });
    queue.host_task([&later_ran, owned = std::make_unique<int>()] { later_ran = true; });
    REQUIRE_THROWS_AS(queue.wait(), std::domain_error);
    REQUIRE(later_ran);
    REQUIRE_NOTHROW(queue.wait());

    queue.host_task([&queue] { queue.wait(); });
    REQUIRE_ERROR(queue.record().wait(), "wait", "host tasks cannot use queues");
}

TEST_CASE("host threads share queues", "[queue]") {
    const Queue shared = test::each_queue();
    auto counts = shared.upload(test::repeated(2000, 0));
    std::atomic<int> wrong_sums = 0;
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (int t = 0; t < 4; ++t)
        threads.emplace_back([&, t] {
            const Queue own = test::async_queue();
            for (int round = 0; round < 50; ++round) {
                shared.for_elements(2000, test::Increment{}, counts);
                const Queue& queue = round % 2 == 0 ? own : shared;
                auto values = queue.alloc<int>(3000);
                queue.fill(values, t + round);
                own.wait_for(shared.record());
                wrong_sums += strata::reduce(queue, values) != Index{3000} * (t + round) ? 1 : 0;
            }
        });
    for (std::thread& thread : threads) thread.join();
    REQUIRE(wrong_sums == 0);
    REQUIRE_SAME(shared.download(counts), test::repeated(2000, 200));
}

TEST_CASE("an observer sees each call with its name and size", "[queue]") {
    const Queue queue;
    const Log log;
    auto values = queue.alloc<int>(5);
    queue.fill(values, 0);
    queue.for_elements(5, test::Increment{}, values);
    queue.for_elements(4, strata::named("by hand", test::Increment{}), values);
    queue.for_elements(Index{3}, Titled{});
    REQUIRE(strata::reduce(queue, values) == 9);
    queue.wait();
    REQUIRE(log.text == "<alloc 20><fill 20><test::Increment 5><by hand 4><a title 3><reduce 5><wait 0>");
    REQUIRE(log.backend == Acc::name);
}
