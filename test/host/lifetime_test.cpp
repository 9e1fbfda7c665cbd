#include "support/support.hpp"

namespace {

struct HiddenViews {
    View<const int> from;
    View<int> to;
};

struct CopyHidden {
    STRATA_FN void operator()(Index i, HiddenViews views) const { views.to[i] = views.from[i]; }
};

/// A GPU loads a kernel at its first launch and may wait for all queues to do so, which a closed gate would block.
void load_kernels(const Queue& queue, Index size) {
    auto a = queue.alloc<int>(size);
    auto b = queue.alloc<int>(size);
    queue.fill(a, 0);
    queue.for_elements(size, CopyHidden{}, HiddenViews{a, b});
    queue.for_elements(size, test::Increment{}, a);
    queue.wait();
}

} // namespace

TEST_CASE("a buffer may die while any queue still has work on it", "[lifetime]") {
    constexpr Index size = 5000;
    const Queue owner;
    const Queue reader = test::async_queue();
    load_kernels(owner, size);
    const auto values = test::Random(3).values<int>(size);
    auto result = owner.alloc<int>(size);
    auto doomed = owner.upload(values);
    const int* const address = doomed.data();

    test::Gate gate(reader);
    reader.for_elements(size, CopyHidden{}, HiddenViews{doomed, result});
    doomed = {};
    for (int round = 0; round < 100; ++round) {
        auto next = owner.alloc<int>(size);
        REQUIRE(next.data() != address);
        owner.fill(next, -1);
    }
    owner.wait();
    gate.open();
    REQUIRE_SAME(reader.download(result), values);
}

TEST_CASE("pinned and users' memory may die right after a copy from it", "[lifetime]") {
    constexpr Index size = 5000;
    const Queue queue = test::async_queue();
    const auto values = test::Random(4).values<int>(size);
    auto from_pinned = queue.alloc<int>(size);
    auto from_vector = queue.alloc<int>(size);

    queue.host_task(test::pause);
    {
        auto pinned = queue.alloc_pinned<int>(size);
        std::copy(values.begin(), values.end(), pinned.data());
        queue.copy(pinned, from_pinned);
    }
    std::fill_n(queue.alloc_pinned<int>(size).data(), size, -1);
    auto scratch = values;
    queue.copy(scratch, from_vector);
    std::fill(scratch.begin(), scratch.end(), -1);

    REQUIRE_SAME(queue.download(from_pinned), values);
    REQUIRE_SAME(queue.download(from_vector), values);
}

TEST_CASE("a queue that dies finishes its work", "[lifetime]") {
    const Queue observer;
    auto values = observer.upload(test::repeated(100, 0));
    {
        const Queue queue = test::async_queue();
        queue.host_task(test::pause);
        for (int k = 0; k < 10; ++k) queue.for_elements(100, test::Increment{}, values);
    }
    REQUIRE_SAME(observer.download(values), test::repeated(100, 10));
}

TEST_CASE("a task may hold the last reference to its queue, a buffer and an event", "[lifetime]") {
    strata::Event<Acc> finished;
    const auto later_ran = std::make_shared<std::atomic<bool>>(false);
    std::unique_ptr<test::Gate> gate;
    {
        const Queue queue = test::async_queue();
        auto buffer = queue.alloc<int>(10);
        const auto event = queue.record();
        gate = std::make_unique<test::Gate>(queue);
        queue.host_task([queue, event, owned = std::move(buffer)] {});
        queue.host_task([later_ran] { *later_ran = true; });
        finished = queue.record();
    }
    gate->open();
    finished.wait();
    REQUIRE(*later_ran);
    test::pause();
}

TEST_CASE("a buffer may outlive its queue", "[lifetime]") {
    const auto buffer = test::async_queue().upload(std::vector{4, 5});
    REQUIRE(Queue().download(buffer) == std::vector{4, 5});
}
