// Libraries from different compilers, with hidden symbols, share one observer, one pool and one kind of error.
#include <strata/strata.hpp>

#include <cstdio>
#include <vector>

using Queue = strata::Queue<strata::Serial>;

const int* first(const Queue& queue, strata::View<int> values);
const int* second(const Queue& queue, strata::View<int> values);

struct CountKernels : strata::Observer {
    void begin(const strata::Activity& activity) noexcept override {
        count += activity.kind == strata::Activity::Kind::elements ? 1 : 0;
    }
    void end(const strata::Activity& /*activity*/) noexcept override {}

    int count = 0;
};

int main() {
    CountKernels kernels;
    strata::observe(&kernels);
    const Queue queue;
    auto values = queue.upload(std::vector{-2, 3});
    const bool one_pool = first(queue, values) == second(queue, values);
    bool caught = false;
    try {
        queue.wait();
    } catch (const strata::Error&) {
        caught = true;
    }
    const bool right = queue.download(values) == std::vector{16, 81};
    strata::observe(nullptr);
    std::printf("one pool: %d, caught: %d, right: %d, kernels seen: %d\n", one_pool, caught, right, kernels.count);
    return one_pool && caught && right && kernels.count == 2 ? 0 : 1;
}
