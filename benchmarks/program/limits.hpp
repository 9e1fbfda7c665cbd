// A machine description from a run's results, and how well the model then predicts them.
#pragma once

#include "results.hpp"

#include <strata/tools/model.hpp>

namespace bench {

inline strata::Machine machine_of(const Results& results) {
    const std::vector<Row> rows = results.headlines();
    const auto row_of = [&](const char* workload) {
        const auto row = std::ranges::find(rows, workload, &Row::workload);
        return row == rows.end() || !row->right ? Row{} : *row;
    };
    const auto rate = [](double amount, const Row& row) { return amount > 0 ? amount / row.microseconds * 1e6 : 0; };
    const auto bandwidth = [&](const char* workload) { return rate(row_of(workload).bytes, row_of(workload)); };
    const auto flop_rate = [&](const char* workload) { return rate(row_of(workload).flops, row_of(workload)); };
    if (bandwidth("memory_copy") == 0)
        throw std::runtime_error("the results lack memory_copy, so run the suite level0");

    strata::Machine machine{.memory_bandwidth = bandwidth("memory_copy"),
                            .flop_rate = flop_rate("peak_f32"),
                            .double_flop_rate = flop_rate("peak_f64"),
                            .launch_seconds = row_of("launch_queued").microseconds * 1e-6,
                            .bus_bandwidth = bandwidth("bus_to_device"),
                            .message_seconds = row_of("message_latency").microseconds * 1e-6,
                            .network_bandwidth = bandwidth("message_bandwidth")};
    if (Row cached = row_of("triad_cache"); cached.bytes > 0) {
        // A GPU overlaps part of a launch with the kernel before it.
        cached.microseconds = std::max(cached.microseconds / 4, cached.microseconds - machine.launch_seconds * 1e6);
        machine.cache_bandwidth = rate(cached.bytes, cached);
        machine.cache_bytes = cached.bytes;
    }
    return machine;
}

/// For the workloads that the description was not made from. Operations count as single precision.
inline void print_predictions(const Results& results, const strata::Machine& machine) {
    std::printf("%-20s %12s %12s %7s  %s\n", "workload", "measured us", "predicted", "error", "limit");
    for (const Row& row : results.headlines()) {
        if (row.suite == "level0" || row.workload == "triad_cache" || row.bytes + row.flops == 0 || !row.right)
            continue;
        const strata::Prediction prediction = strata::Model({row.bytes, row.flops}).on(machine);
        const double microseconds = prediction.seconds() * 1e6;
        std::printf("%-20s %12.1f %12.1f %+6.0f%%  %s\n", row.workload.c_str(), row.microseconds, microseconds,
                    100 * (microseconds / row.microseconds - 1), name_of(prediction.limit()));
    }
}

} // namespace bench
