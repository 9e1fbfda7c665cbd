// A library with a queue of its own, as a plugin or a Python extension module has.
#include "module.hpp"

#include <chrono>
#include <optional>
#include <thread>

namespace {

using Queue = strata::Queue<strata::Default>;

std::optional<Queue> queue;
strata::Buffer<strata::Default, int> buffer;

struct CopyFirst {
    void operator()(strata::Index /*i*/, const int* input, int* output) const { *output = *input; }
};

} // namespace

int* allocate_filled(int value) {
    const Queue local_queue;
    buffer = local_queue.alloc<int>(1000);
    local_queue.fill(buffer, value);
    return buffer.data();
}

void free_buffer() { buffer = {}; }

void enqueue_delayed_read(const int* input, int* output) {
    queue.emplace(strata::Run::on_own_thread);
    queue->host_task([] { std::this_thread::sleep_for(std::chrono::milliseconds(200)); });
    queue->for_elements(1, CopyFirst{}, input, output);
}

void finish_work() {
    auto temporary = queue->alloc<int>(1 << 20);
    queue->fill(temporary, 1);
    temporary = {};
    queue.reset();
}

void fail_check() { strata::check(false, "failed in the module"); }
