// strata beside a user's own CUDA calls. CTest starts each case in a process of its own.
#include "support/support.hpp"

#include <strata/algorithm/scan.hpp>
#include <strata/runtime.hpp>

#include <sys/mman.h>

namespace {

struct WriteAfterDelay {
    STRATA_FN void operator()(Index i, View<int> values) const {
#if defined(__CUDA_ARCH__)
        for (const long long start = clock64(); clock64() - start < 500'000'000;) {
        }
#endif
        values[i] = 1;
    }
};

struct StoreNativeIndices {
    STRATA_FN void operator()([[maybe_unused]] auto thread, [[maybe_unused]] View<int, 2> values) const {
#if defined(__CUDA_ARCH__)
        values(blockIdx.y * blockDim.y + threadIdx.y, blockIdx.x * blockDim.x + threadIdx.x) =
            static_cast<int>(strata::ravel(thread.global_index(), values.extent()));
#endif
    }
};

} // namespace

TEST_CASE("an error that the user has handled does not fail an algorithm", "[.handled_error]") {
    const Queue queue;
    auto values = queue.upload(std::vector{3, 1, 2});
    REQUIRE(cudaSetDevice(9999) != cudaSuccess);
    strata::inclusive_scan(queue, values, values);
    REQUIRE(queue.download(values) == std::vector{3, 4, 6});
}

TEST_CASE("a kernel's first launch does not block behind a CPU event", "[.lazy_loading]") {
    const Queue queue;
    const strata::Queue<strata::Serial> cpu_queue(Run::on_own_thread);
    auto values = queue.upload(std::vector{0});
    std::atomic<bool> has_launched = false;
    bool has_timed_out = true;
    cpu_queue.host_task([&] {
        for (int k = 0; k < 250 && !has_launched; ++k) test::pause();
        has_timed_out = !has_launched;
    });
    queue.wait_for(cpu_queue.record());
    queue.for_elements(1, test::Increment{}, values);
    has_launched = true;
    REQUIRE(queue.download(values)[0] == 1);
    REQUIRE_FALSE(has_timed_out);
}

TEST_CASE("read-only pages can be mapped", "[.mappings]") {
    auto* const pages =
        static_cast<int*>(mmap(nullptr, 1 << 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::fill_n(pages, 1024, 3);
    REQUIRE(mprotect(pages, 1 << 16, PROT_READ) == 0);
    const Queue queue;
    const strata::Mapping mapping(queue.device(), View<const int>(pages, 1024));
    REQUIRE(strata::reduce(queue, mapping.view()) == 3072);
}

TEST_CASE("column blocks of one matrix can be mapped separately", "[.mappings]") {
    const Queue queue;
    std::vector<int> values(64 * 64, 1);
    const View<int, 2> matrix(values.data(), Vec{64, 64});
    const strata::Mapping right(queue.device(), matrix.sub({0, 32}, {64, 32}));
    {
        const strata::Mapping left(queue.device(), matrix.sub({0, 0}, {64, 32}));
        REQUIRE(strata::reduce(queue, left.view()) == 2048);
    }
    REQUIRE(strata::reduce(queue, right.view()) == 2048);
}

TEST_CASE("a partly mapped array can be copied", "[.mappings]") {
    const Queue queue;
    std::vector<int> values = test::Random(3).values<int>(1 << 16);
    const strata::Mapping mapping(queue.device(), View<int>(values.data(), 1 << 15));
    const auto buffer = queue.upload(values);
    const std::vector<int> expected = values;
    std::ranges::fill(values, 0);
    queue.copy(buffer, values);
    REQUIRE_SAME(values, expected);
}

TEST_CASE("after cudaDeviceReset, new queues work and old ones throw", "[.device_reset]") {
    const auto sum_ones = [](const Queue& queue) {
        return strata::reduce(queue, queue.upload(test::repeated(1000, 1)));
    };
    const Queue old_queue;
    const auto old_buffer = old_queue.alloc<int>(1000);
    REQUIRE(sum_ones(old_queue) == 1000);
    REQUIRE(cudaDeviceReset() == cudaSuccess);
    REQUIRE(sum_ones(Queue()) == 1000);
    REQUIRE_ERROR(old_queue.wait(), "has been reset");
}

TEST_CASE("any host thread can wait for an adopted per-thread stream", "[.per_thread_stream]") {
    const Queue queue(strata::Device<Acc>(), cudaStreamPerThread);
    auto result = queue.alloc_pinned<int>(1);
    result.data()[0] = 0;
    queue.for_elements(1, WriteAfterDelay{}, result);
    int value_after_wait = 0;
    std::thread([&] {
        queue.wait();
        value_after_wait = result.data()[0];
    }).join();
    REQUIRE(value_after_wait == 1);
}

TEST_CASE("a user's capture neither completes an event nor is invalidated", "[.user_capture]") {
    const Queue queue;
    auto result = queue.alloc<int>(1);
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    queue.for_elements(1, WriteAfterDelay{}, result);
    const auto event = queue.record();
    REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    REQUIRE_FALSE(event.done());
    const int* const busy_memory = result.data();
    result = {};
    REQUIRE(Queue().alloc<int>(1).data() != busy_memory);
    REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
}

TEST_CASE("blockIdx and threadIdx have the grid's dimensions", "[.native_indices]") {
    const Queue queue;
    auto values = queue.upload(test::repeated(12 * 40, -1), Vec{12, 40});
    queue.for_threads(Grid<2>{Vec{3, 5}, Vec{4, 8}}, StoreNativeIndices{}, values);
    std::vector<int> expected(12 * 40);
    std::iota(expected.begin(), expected.end(), 0);
    REQUIRE_SAME(queue.download(values), expected);
}
