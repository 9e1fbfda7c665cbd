// The entry of a back-end's variant, and the workloads that are single kernels.
#include "collectives.hpp"
#include "compiled_with.hpp"
#include "compute.hpp"
#include "limits.hpp"
#include "streaming.hpp"
#include "tiles.hpp"

#include <strata/host/variant.hpp>

namespace bench {
namespace {

void list_kernels(Catalogue& catalogue) {
    const Sizes cached = fixed(1 << 18, 1 << 20, 4096);
    catalogue.add("scoreboard", "triad", "triad_large", large, triad);
    catalogue.add("scoreboard", "triad", "triad_cache", cached, triad);
    catalogue.add("scoreboard", "reduce", "dot_f64_large", large, dot<double>);
    catalogue.add("scoreboard", "reduce", "dot_f32_cache", cached, dot<float>);
    catalogue.add("scoreboard", "reduce", "dot_f64_tiny", fixed(10'000, 10'000, 10'000), dot<double>);
    catalogue.add("scoreboard", "bytes", "u8_transform", {1 << 28, 1 << 28, 1 << 12}, bytes);
    catalogue.add("scoreboard", "stencil", "stencil", {256, 512, 32, 2}, stencil);
    catalogue.add("scoreboard", "options", "black_scholes", {1 << 24, 1 << 26, 1 << 12}, options);
    catalogue.add("scoreboard", "nbody", "nbody", {1 << 14, 1 << 17, 1 << 9, 2}, nbody<false>);
    catalogue.add("scoreboard", "transpose", "transpose", {8192, 8192, 64, 2}, transpose<false>);
    catalogue.add("scoreboard", "launch", "launch_queued", fixed(32, 32, 32), launch<false>);

    catalogue.add("level0", "", "memory_read", large, memory_read);
    catalogue.add("level0", "", "memory_write", large, memory_write);
    catalogue.add("level0", "", "memory_copy", large, memory_copy);
    catalogue.add("level0", "", "peak_f32", fixed(1 << 17, 1 << 21, 1 << 10), peak<float>);
    catalogue.add("level0", "", "peak_f64", fixed(1 << 16, 1 << 20, 1 << 10), peak<double>);

    catalogue.add("kernels", "launch", "launch_and_wait", fixed(32, 32, 32), launch<true>);
    catalogue.add("kernels", "", "stencil_odd_size", fixed(255, 511, 35), stencil);
    catalogue.add("kernels", "", "transpose_odd_size", fixed(8191, 8191, 203), transpose<false>);
    catalogue.add("kernels", "small", "nbody_small", fixed(2048, 2048, 300), nbody<true>);
    catalogue.add("kernels", "small", "transpose_small", fixed(512, 512, 75), transpose<true>);

    constexpr Sizes scalars{1 << 20, 1 << 24, 1 << 10};
    catalogue.add("math", "", "softplus", scalars, scalar_kernel<Softplus, float>);
    catalogue.add("math", "", "haversine", scalars, scalar_kernel<Haversine, float>);
    catalogue.add("math", "", "box_muller", scalars, scalar_kernel<BoxMuller, float, 1>);
    catalogue.add("math", "", "lennard_jones", {1 << 17, 1 << 21, 1 << 9}, scalar_kernel<LennardJones, float, 10>);
    catalogue.add("math", "", "planck", scalars, scalar_kernel<Planck, double>);

    const Sizes threads = fixed(1 << 17, 1 << 22, 2048);
    catalogue.add("collectives", "", "block_reduce_f32", threads, collective<float, 256, false>);
    catalogue.add("collectives", "", "block_reduce_i32", threads, collective<int, 1024, false>);
    catalogue.add("collectives", "", "block_scan_f32", threads, collective<float, 1024, true>);
    catalogue.add("collectives", "", "block_scan_i32", threads, collective<int, 256, true>);
}

Backend open_backend() {
    Catalogue catalogue;
    list_kernels(catalogue);
    list_algorithms(catalogue);
    list_runtime(catalogue);
    list_applications(catalogue);
    list_tuning(catalogue);
    list_halos(catalogue);
    const strata::Ranks ranks;
    return {strata::Device<Acc>().properties(),
            BENCH_COMPILER,
            BENCH_FLAGS,
            ranks.rank(),
            ranks.count(),
            strata::energy_sensor(strata::Device<Acc>()).why_unavailable,
            catalogue.listings};
}

} // namespace
} // namespace bench

STRATA_VARIANT(bench::open_backend)
