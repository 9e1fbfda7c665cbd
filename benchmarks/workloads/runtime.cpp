// Workloads that the runtime limits: pools, graphs and the offload pipeline.
#include "harness.hpp"

#include <strata/runtime.hpp>

namespace bench {
namespace {

void allocate(Harness& harness, Index size) {
    const Queue& queue = harness.queue;
    const auto make = [&] {
        auto buffer = queue.alloc<float>(size);
        queue.fill(buffer, 1);
        return buffer;
    };
    harness.costs(4 * size);
    harness.measure("alloc, fill", {{}, [&] { return strata::reduce(queue, make(), strata::Min{}) == 1; }}, make);
    bool read_back = false;
    float last = 0;
    harness.measure_twin("native", size % twin::grain == 0, {[&] { read_back = true; }, [&] { return last == 1; }},
                         [&](auto) { last = twin::allocate_and_fill(size, read_back); });
}

struct Decay {
    STRATA_FN void operator()(Index i, float source, View<float> x) const { x[i] = x[i] * 0.99F + source; }
};

void twenty_steps(const Queue& queue, float source, View<float> x) {
    for (int step = 0; step < 20; ++step) queue.for_elements(x.size(), Decay{}, source, x);
}

/// Each chain ends in a wait.
void chain(Harness& harness, Index size) {
    const Queue& queue = harness.queue;
    auto x = harness.random<float>(size, {14});
    float source = 0.02F;
    const strata::Graph graph(queue, twenty_steps, source, x);
    const Check check = harness.each_of(x, [&](Index /*i*/, float value) {
        const double left = std::pow(0.99, 20);
        return near(value, 99 * left + static_cast<double>(source) * 100 * (1 - left), 1e-3);
    });
    harness.measure("graph", check, [&] { graph.replay(source, x), queue.wait(); });
    harness.measure_twin("native", size % twin::grain == 0, check, [&](auto) { twin::chain(x.data(), size); });
    harness.measure("launches", check, [&] { twenty_steps(queue, source, x), queue.wait(); });
    harness.measure("graph, new scalar", check, [&] { graph.replay(source += 1e-6F, x), queue.wait(); });
}

struct Churn {
    STRATA_FN void operator()(Index i, int rounds, View<const float> in, View<float> out) const {
        float x = in[i];
        for (int round = 0; round < rounds; ++round) x = x * 0.5F + 1;
        out[i] = x + in[i];
    }
};

/// Requests whose kernel takes as long as their two copies do side by side, and each stage alone.
[[maybe_unused]] void pipeline(Harness& harness, Index size) {
    constexpr Index requests = 96;
    const Queue& queue = harness.queue;
    auto in = queue.alloc_pinned<float>(Vec{requests, size});
    auto out = queue.alloc_pinned<float>(in.extent());
    queue.fill(in, 1);
    auto x = queue.alloc<float>(size);
    auto y = queue.alloc<float>(size);
    int rounds = 1000;
    const auto compute = [&](const Queue& on, View<const float> from, View<float> to) {
        on.for_elements(size, Churn{}, rounds, from, to);
    };
    const auto copy_in = [&](Index k) { queue.copy(in.view().slice(k), x); };
    const auto kernel = [&](Index /*k*/) { compute(queue, x, y); };
    const auto copy_out = [&](Index k) { queue.copy(y, out.view().slice(k)); };
    const auto each = [&](const auto&... stage) {
        return [=] {
            for (Index k = 0; k < requests; ++k) (stage(k), ...);
        };
    };
    const Queue back;
    const auto both_copies = [&] {
        each(copy_in, [&](Index k) { back.copy(y, out.view().slice(k)); })();
        back.wait();
    };
    for (int attempt = 0; attempt < 3; ++attempt)
        rounds = std::max(30, static_cast<int>(rounds * harness.seconds(both_copies) / harness.seconds(each(kernel))));

    const auto is_right = [](Index /*i*/, float value) { return value == 3; };
    strata::Pipeline<Acc> lanes;
    const auto overlap = [&](View<const float, 2> from, View<float, 2> to) {
        queue.wait();
        for (Index k = 0; k < requests; ++k)
            lanes.submit(compute, strata::reads(from.slice(k)), strata::writes(to.slice(k)));
        lanes.wait();
    };
    harness.costs(8 * in.size());
    harness.measure("pipeline", harness.each_of(out, is_right), [&] { overlap(in, out); });
    harness.measure("in sequence", harness.each_of(out, is_right), each(copy_in, kernel, copy_out));
    harness.measure("copy in alone", harness.each_of(x, [](Index /*i*/, float value) { return value == 1; }),
                    each(copy_in));
    harness.measure("kernel alone", harness.each_of(y, is_right), each(kernel));
    harness.measure("copy out alone", harness.each_of(out, is_right), each(copy_out));
    harness.measure("both copies alone", harness.each_of(out, is_right), both_copies);

    const std::vector<float> plain_in(static_cast<std::size_t>(in.size()), 1);
    std::vector<float> plain_out(plain_in.size());
    const View from(plain_in.data(), in.extent());
    const View to(plain_out.data(), in.extent());
    const Check plain{[&] { std::ranges::fill(plain_out, 0); },
                      [&] { return std::ranges::count(plain_out, 3) == in.size(); }};
    harness.measure("pageable, pipeline", plain, [&] { overlap(from, to); });
    harness.measure("pageable, sequence", plain,
                    each([&](Index k) { queue.copy(from.slice(k), x), kernel(k), queue.copy(y, to.slice(k)); }));
}

template <bool ToDevice>
void bus(Harness& harness, Index size) {
    const Queue& queue = harness.queue;
    auto on_host = queue.alloc_pinned<int>(size);
    auto on_device = queue.alloc<int>(size);
    queue.fill(on_host, 1);
    queue.fill(on_device, 1);
    const auto is_one = [](Index /*i*/, int value) { return value == 1; };
    harness.costs(4 * size);
    if constexpr (ToDevice)
        harness.measure("copy", harness.each_of(on_device, is_one), [&] { queue.copy(on_host, on_device); });
    else harness.measure("copy", harness.each_of(on_host, is_one), [&] { queue.copy(on_device, on_host); });
}

} // namespace

void list_runtime(Catalogue& catalogue) {
    catalogue.add("scoreboard", "launch", "chain20", fixed(4096, 4096, 4096), chain);
    catalogue.add("scoreboard", "alloc", "alloc_fill_256MiB", fixed(1 << 26, 1 << 26, 1 << 16), allocate);
    catalogue.add("runtime", "", "chain20_large", {1 << 20, 1 << 20, 1 << 12}, chain);
    catalogue.add("runtime", "alloc", "alloc_fill_1MiB", fixed(1 << 18, 1 << 18, 1 << 16), allocate);
    if constexpr (Acc::is_gpu) {
        catalogue.add("runtime", "", "pipeline", {0, 1 << 21, 1 << 15}, pipeline);
        catalogue.add("level0", "", "bus_to_device", {0, 1 << 26, 1 << 8}, bus<true>);
        catalogue.add("level0", "", "bus_to_host", {0, 1 << 26, 1 << 8}, bus<false>);
    }
}

} // namespace bench
