// What strata-bench prints.
#pragma once

#include "results.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace bench {

class GeometricMean {
public:
    void add(double ratio) { logs_ += std::log(ratio), ++count_; }
    int count() const { return count_; }
    double value() const { return std::exp(logs_ / count_); }

private:
    double logs_ = 0;
    int count_ = 0;
};

inline std::vector<std::string> peers_in(const Results& results) {
    std::vector<std::string> peers;
    for (const Row& row : results.rows)
        if (row.role == Role::peer && std::ranges::count(peers, row.form) == 0) peers.push_back(row.form);
    return peers;
}

inline void print_rows(const Results& results) {
    const std::vector<std::string> peers = peers_in(results);
    std::printf("%-20s %9s %-18s %11s %7s %8s %9s %5s %19s", "workload", "size", "form", "us", "GB/s", "GFLOP/s", "mJ",
                "W", "twin");
    for (const std::string& peer : peers) std::printf(" %19.19s", peer.c_str());
    std::putchar('\n');
    for (const Row& row : results.rows) {
        if (row.role >= Role::twin && row.right) continue;
        std::printf("%-20s %9ld %-18s %11.2f", row.workload.c_str(), row.size, row.form.c_str(), row.microseconds);
        std::printf(row.bytes > 0 ? " %7.1f" : "       -", row.bytes / row.microseconds * 1e-3);
        std::printf(row.flops > 0 ? " %8.1f" : "        -", row.flops / row.microseconds * 1e-3);
        if (row.joules) std::printf(" %9.3g %5.0f", *row.joules * 1e3, *row.joules / row.microseconds * 1e6);
        else std::printf(" %9s %5s", "-", "-");
        const auto print_beside = [&](const Row* other) {
            if (other == nullptr) std::printf(" %19s", "-");
            else std::printf(" %10.2f %7.2fx", other->microseconds, other->microseconds / row.microseconds);
        };
        print_beside(results.fastest(row, Role::twin));
        for (const std::string& peer : peers) print_beside(results.fastest(row, Role::peer, peer));
        std::puts(row.right ? "" : "  WRONG");
    }
}

/// The geometric means over the scoreboard.
inline void print_means(const Results& results) {
    const auto print_mean = [&](const std::string& against, const auto& other_of) {
        GeometricMean mean;
        for (const Row& row : results.headlines())
            if (const Row* other = other_of(row); other != nullptr && row.suite == "scoreboard")
                mean.add(other->microseconds / row.microseconds);
        if (mean.count() > 1) std::printf("%5.2fx %s, over %d rows\n", mean.value(), against.c_str(), mean.count());
    };
    std::putchar('\n');
    print_mean("the native twins", [&](const Row& row) { return results.fastest(row, Role::twin); });
    for (const std::string& peer : peers_in(results))
        print_mean(peer, [&](const Row& row) { return results.fastest(row, Role::peer, peer); });
    print_mean("the best peer of each row", [&](const Row& row) { return results.fastest(row, Role::peer); });
    print_mean("the best peer of each row, hand-tuned forms included", [&](const Row& row) {
        const Row* const plain = results.fastest(row, Role::peer);
        const Row* const tuned = results.fastest(row, Role::tuned_peer);
        return tuned != nullptr && (plain == nullptr || tuned->microseconds < plain->microseconds) ? tuned : plain;
    });
}

/// Work over time, so that different sizes compare.
inline double rate_of(const Row& row) {
    return (row.flops > 0 ? row.flops : row.bytes > 0 ? row.bytes : 1) / row.microseconds;
}

inline void print_score(const Results& results, const Results& reference) {
    const std::vector<Row> own = results.headlines();
    GeometricMean mean;
    int wanted = 0;
    for (const Row& standard : reference.headlines()) {
        if (standard.suite != "scoreboard" && standard.suite != "level1" && standard.suite != "level2") continue;
        ++wanted;
        const auto row = std::ranges::find(own, standard.workload, &Row::workload);
        if (row == own.end()) continue;
        if (!row->right || !standard.right)
            throw std::runtime_error("there is no score, as " + row->workload + " gave a wrong result");
        mean.add(rate_of(*row) / rate_of(standard));
        std::printf("%-20s %8.3f\n", row->workload.c_str(), rate_of(*row) / rate_of(standard));
    }
    if (mean.count() == 0)
        throw std::runtime_error("there is no score, as the files have no scored workload in common");
    std::printf("score %.3f against %s, over %d of its %d workloads\n", mean.value(), reference.label.c_str(),
                mean.count(), wanted);
}

} // namespace bench
