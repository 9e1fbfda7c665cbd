// An offload pipeline: host arrays stream through a device while the caller is free.
#include <strata/runtime.hpp>

#include <cstdio>
#include <vector>

using Acc = strata::Default;
using strata::Index;
using strata::View;

struct Hypotenuse {
    STRATA_FN void operator()(Index i, float side, View<const float> in, View<float> out) const {
        out[i] = strata::sqrt(side * side + in[i] * in[i]);
    }
};

int main() {
    const std::vector<float> in(10'000'000, 4);
    std::vector<float> out(in.size());
    // [pieces]
    strata::Pipeline<Acc> pipeline;
    std::future<void> done =
        pipeline.submit_in_pieces([](const strata::Queue<Acc>& queue, Index /*first*/, View<const float> x,
                                     View<float> y) { queue.for_elements(x.size(), Hypotenuse{}, 3.0F, x, y); },
                                  strata::reads(in), strata::writes(out));
    done.get();
    // [pieces]

    // [mirror]
    {
        const strata::Queue<Acc> queue;
        const strata::Mirror values(queue, strata::updates(out));
        queue.for_elements(out.size(), Hypotenuse{}, 12.0F, values, values);
    } // The results are in `out`.
    // [mirror]

    std::printf("the last hypotenuse is %g\n", static_cast<double>(out.back()));
    return out == std::vector<float>(in.size(), 13) ? 0 : 1;
}
