// An element kernel: one call for each index. The library picks the grid, the threads and the vector instructions.
#include <strata/strata.hpp>

#include <cstdio>
#include <vector>

// [alias]
using Acc = strata::Default; // or Serial, OpenMP, Tbb, XeonPhi, Cuda, Hip, Checked
// [alias]

// [kernel]
struct Axpy {
    STRATA_FN void operator()(strata::Index i, float a, strata::View<const float> x, strata::View<float> y) const {
        y[i] += a * x[i];
    }
};
// [kernel]

int main() {
    // [launch]
    const strata::Queue<Acc> queue;
    const auto x = queue.upload(std::vector<float>(1000, 1.0F));
    auto y = queue.upload(std::vector<float>(1000, 2.0F));

    queue.for_elements(y.size(), Axpy{}, 3.0F, x, y);
    const float sum = strata::reduce(queue, y);
    // [launch]

    std::printf("%s: the sum is %g\n", Acc::name, static_cast<double>(sum));
    return sum == 5000 ? 0 : 1;
}
