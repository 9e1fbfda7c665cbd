// Chooses workloads and sizes, and runs them beside other programs.
#pragma once

#include "results.hpp"

#include <strata/host/variant.hpp>

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <set>

namespace bench {

struct Plan {
    /// Suites, and the starts of workloads' names.
    std::vector<std::string> filters;
    Effort effort = Effort::full;
    bool sweep = false;
    bool energy = true;
    /// In place of each workload's own.
    Index size = 0;
    int rounds = 1;
    std::vector<std::string> peers;
};

class Runner {
public:
    Runner(const Backend& backend, const Plan& plan) : plan_(plan) {
        const auto matches = [](const Listing& workload, const std::string& filter) {
            return filter == "all" || workload.suite == filter || workload.name.starts_with(filter);
        };
        for (const std::string& filter : plan.filters)
            if (std::ranges::none_of(backend.workloads,
                                     [&](const Listing& workload) { return matches(workload, filter); }))
                throw std::runtime_error("no suite or workload of this back-end matches '" + filter + "'; see --list");
        for (const Listing& workload : backend.workloads)
            if (std::ranges::any_of(plan.filters, [&](const std::string& filter) { return matches(workload, filter); }))
                for (const Index size : sizes_of(workload)) steps_.push_back({&workload, size});
    }

    /// Keeps each row's best time in `rows`. `after_step` may save them.
    void run(std::vector<Row>& rows, const std::function<void()>& after_step) const {
        const auto start = std::chrono::steady_clock::now();
        auto last_word = start;
        std::size_t done = 0;
        for (int round = 0; round < plan_.rounds; ++round) {
            std::set<std::string> groups;
            for (const auto& [workload, size] : steps_) {
                if (const auto now = std::chrono::steady_clock::now(); now - last_word > std::chrono::seconds(3)) {
                    std::fprintf(
                        stderr, "[%zu/%zu, %.0f s] %s\n", done, steps_.size() * static_cast<std::size_t>(plan_.rounds),
                        std::chrono::duration<double>((last_word = now) - start).count(), workload->name.c_str());
                }
                // The programs take turns group by group, so that they meet the same load on a shared machine.
                if (!workload->group.empty() && groups.insert(workload->group).second)
                    for (const std::string& peer : plan_.peers) run_peer(peer, workload->group, rows);
                // Energy takes most of a second, and so is measured once.
                const bool with_energy =
                    plan_.energy && round + 1 == plan_.rounds && (size == workload->size || !plan_.sweep);
                for (Row& row : workload->run(size, with_energy ? Effort::with_energy : plan_.effort))
                    keep(rows, *workload, size, std::move(row));
                ++done;
                after_step();
            }
        }
    }

private:
    struct Step {
        const Listing* workload;
        Index size;
    };

    std::vector<Index> sizes_of(const Listing& workload) const {
        const Sizes& sizes = workload.sizes;
        if (plan_.effort == Effort::check) {
            const Index round = sizes.sweeps ? sizes.least * sizes.step : sizes.least;
            return {round, round + 3};
        }
        if (plan_.size > 0) {
            if (plan_.size < sizes.least || plan_.size > 4 * workload.size)
                throw std::runtime_error(workload.name + " takes sizes from " + std::to_string(sizes.least) + " to " +
                                         std::to_string(4 * workload.size) + ", not " + std::to_string(plan_.size));
            return {plan_.size};
        }
        if (!sizes.sweeps) return {workload.size};
        const Index most = plan_.effort == Effort::quick ? workload.size / sizes.step : workload.size;
        std::vector<Index> all{most};
        while (plan_.sweep && all.front() / sizes.step >= sizes.least)
            all.insert(all.begin(), all.front() / sizes.step);
        return all;
    }

    static void keep(std::vector<Row>& rows, const Listing& workload, Index size, Row row) {
        row.workload = workload.name;
        row.suite = workload.suite;
        row.size = size;
        const auto key = [](const Row& one) { return std::tie(one.workload, one.size, one.role, one.form); };
        const auto same = std::ranges::find(rows, key(row), key);
        if (same == rows.end()) return rows.push_back(std::move(row));
        same->microseconds = std::min(same->microseconds, row.microseconds);
        if (row.joules) same->joules = row.joules;
        same->right = same->right && row.right;
    }

    void run_peer(const std::string& program, const std::string& group, std::vector<Row>& rows) const {
        const std::string command = program + " " + group;
        cpu_set_t bound;
        sched_getaffinity(0, sizeof bound, &bound);
        sched_setaffinity(0, sizeof bound, &strata::detail::cores_before_variants());
        std::FILE* const output =
            popen(command.c_str(), "r"); // NOLINT(bugprone-command-processor): the user's own command
        sched_setaffinity(0, sizeof bound, &bound);
        if (output == nullptr) throw std::runtime_error("cannot start: " + command);

        for (char line[512]; std::fgets(line, sizeof line, output) != nullptr;) {
            char name[64];
            char form[256];
            char verdict[8];
            Row row;
            // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): a line that does not match is not a row
            if (std::sscanf(line, "R,%*[^,],%*[^,],%63[^,],%255[^,],%lf,%*f,%*f,%7s", name, form, &row.microseconds,
                            verdict) != 4 ||
                std::string_view(verdict) != "ok" || !(row.microseconds > 0))
                continue;
            row.role = form[0] == '+' ? Role::tuned_peer : Role::peer;
            row.form = program.substr(program.rfind('/') + 1);
            for (const auto& [workload, size] : steps_)
                if (workload->name == name && size == workload->size) keep(rows, *workload, size, row);
        }
        if (pclose(output) != 0) throw std::runtime_error("failed: " + command);
    }

    const Plan& plan_;
    std::vector<Step> steps_;
};

} // namespace bench
