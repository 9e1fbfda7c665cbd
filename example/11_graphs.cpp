// A graph: record a step once, and replay it with swapped buffers.
#include <strata/runtime.hpp>

#include <cmath>
#include <cstdio>
#include <vector>

using Acc = strata::Default;
using strata::Index;
using strata::View;

struct Relax {
    STRATA_FN void operator()(Index i, View<const float> in, View<float> out) const {
        out[i + 1] = (in[i] + in[i + 2]) / 2;
    }
};

// [step]
void step(const strata::Queue<Acc>& queue, float right_end, View<const float> in, View<float> out) {
    queue.for_elements(in.size() - 2, Relax{}, in, out);
    queue.fill(out.sub(0, 1), 0);
    queue.fill(out.sub(out.size() - 1, 1), right_end);
}
// [step]

int main() {
    const strata::Queue<Acc> queue;
    auto a = queue.upload(std::vector<float>(21));
    auto b = queue.alloc<float>(21);
    // [replay]
    const strata::Graph graph(queue, step, 1.0F, a, b);
    for (int k = 0; k < 2000; ++k) {
        graph.replay(k < 1000 ? 1.0F : 4.0F, a, b);
        std::swap(a, b);
    }
    // [replay]

    const auto middle = static_cast<double>(queue.download(a)[10]);
    std::printf("the middle has settled at %.3f\n", middle);
    return std::abs(middle - 2) < 1e-3 ? 0 : 1;
}
