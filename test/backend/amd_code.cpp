// Kernels whose AMD assembly amd-code inspects.
#include <strata/strata.hpp>

namespace {

struct AddAtSystemScope {
    STRATA_FN void operator()(strata::Index /*i*/, strata::View<float> sum) const {
        strata::atomic_add(sum[0], 1.0F, strata::system_scope);
    }
};

struct CountAfterReturn {
    STRATA_FN void operator()(auto thread, strata::View<int> count) const {
        if (thread.index() == 0) return;
        count[thread.index()] = strata::block_count(thread, thread.index() % 2 == 1);
    }
};

} // namespace

void launch_kernels(const strata::Queue<strata::Default>& queue, strata::View<float> sum, strata::View<int> count);
void launch_kernels(const strata::Queue<strata::Default>& queue, strata::View<float> sum, strata::View<int> count) {
    queue.for_elements(1000, AddAtSystemScope{}, sum);
    queue.for_threads(strata::Grid<1>{1, 128}, CountAfterReturn{}, count);
}
