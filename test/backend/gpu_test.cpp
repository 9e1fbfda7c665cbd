#include "support/support.hpp"

#include <optional>

namespace {

/// Keeps more values alive than 1024 threads have registers for on an NVIDIA GPU.
struct ManyRegisters {
    STRATA_FN void operator()(auto thread, int rounds, View<double> values) const {
        constexpr int count = 48;
        double live[count];
        for (int k = 0; k < count; ++k) live[k] = values[thread.index() + k];
        for (int round = 0; round < rounds; ++round) {
            for (int k = 0; k < count; ++k) live[k] = live[k] * live[(k + 7) % count] + 1;
        }
        double sum = 0;
        for (int k = 0; k < count; ++k) sum += live[k];
        thread.sync_block();
        values[thread.index()] = sum;
    }
};

struct BoundedRegisters : ManyRegisters {
    static constexpr Index threads = 1024;
};

struct Wild {
    STRATA_FN int operator()(Index i, int* nowhere) const { return nowhere[i]; }
};

/// nvcc must print the type of both vectors as it was written.
[[maybe_unused]] Grid<2> make_row_grid(Index count) { return Grid<2>{Vec{Index{1}, count}, Vec{5, 5}}; }

struct Leftovers {
    std::optional<Queue> queue;
    strata::Buffer<Acc, int> buffer;
    strata::PinnedBuffer<Acc, int> pinned;
    strata::Event<Acc> event;
};

} // namespace

TEST_CASE("a block too large for the kernel's registers throws with both numbers", "[own]") {
    const Queue queue;
    auto values = queue.upload(test::repeated(1100, 1.0));
    queue.for_threads(Grid<1>{1, 1024}, BoundedRegisters{}, 0, values);
    REQUIRE(queue.download(values)[1023] == 48);
    if (queue.device().properties().warp_width == 32)
        REQUIRE_ERROR(queue.for_threads(Grid<1>{1, 1024}, ManyRegisters{}, 0, values), "ManyRegisters", "1024 threads",
                      "more than the ", "registers");
    REQUIRE_NOTHROW(queue.wait());
}

TEST_CASE("a thread that has a device selected for it can launch, and is then left as it was", "[own]") {
    const Queue queue;
    auto values = queue.upload(std::vector{1, 2, 3});
    bool pushed = false;
    std::thread([&] {
        pushed = Acc::Runtime::push_device(0);
        queue.for_elements(3, test::Increment{}, values);
        queue.wait();
        if (pushed) Acc::Runtime::pop_device(0);
#if !defined(__HIP__)
        void* context = &pushed;
        reinterpret_cast<int (*)(void**)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent"))(&context);
        pushed = pushed && context == nullptr;
#endif
    }).join();
    REQUIRE(pushed);
    REQUIRE(queue.download(values) == std::vector{2, 3, 4});
}

TEST_CASE("running out of memory empties the pool and leaves the queue usable", "[.exhaustion]") {
    const Queue queue;
    const Index most = queue.device().free_bytes() / 8 * 5;
    auto first = queue.alloc<char>(most);
    REQUIRE_ERROR(queue.alloc<char>(most), "out of", std::to_string(most), "are free");
    queue.fill(first, 1);
    first = {};
    auto larger = queue.alloc<char>(most / 5 * 7);
    queue.fill(larger.sub(0, 10), 2);
    REQUIRE(strata::reduce(queue, larger.sub(0, 10)) == 20);
    larger = {};
    queue.device().pool().trim();
}

TEST_CASE("an error that poisons the device says so, and nothing hangs", "[.fatal]") {
    const Queue queue;
    REQUIRE_ERROR(strata::transform_reduce(queue, 100, strata::Sum{}, Wild{}, static_cast<int*>(nullptr)),
                  "only a new process");
    REQUIRE_ERROR(queue.wait(), "only a new process");
}

TEST_CASE("objects may outlive the runtime", "[.exit]") {
    // Constructed before the runtime starts, and so destroyed after it has gone.
    static Leftovers leftovers;
    const Queue& queue = leftovers.queue.emplace();
    leftovers.buffer = queue.upload(std::vector{1});
    leftovers.pinned = queue.alloc_pinned<int>(1);
    queue.for_elements(1, test::Increment{}, leftovers.buffer);
    leftovers.event = queue.record();
    REQUIRE(leftovers.buffer.size() == 1);
}

TEST_CASE("a new thread uses a second device, and buffers travel between devices", "[.two-devices]") {
    if (strata::Device<Acc>::count() < 2) test::skip("this machine has one GPU");
    const Queue first;
    const Queue second{strata::Device<Acc>(1)};
    auto values = second.alloc<int>(3);
    second.copy(first.upload(std::vector{1, 2, 3}), values);
    std::thread([&] { second.for_elements(3, test::Increment{}, values); }).join();
    REQUIRE(second.download(values) == std::vector{2, 3, 4});
}

TEST_CASE("without a GPU there are no devices, and a queue says why", "[.absent]") {
    REQUIRE(strata::Device<Acc>::count() == 0);
    REQUIRE(strata::Device<Acc>::all().empty());
    const std::string reason = strata::Device<Acc>::why_unavailable();
    REQUIRE_FALSE(reason.empty());
    REQUIRE_ERROR(Queue(), Acc::name, reason);
}
