// A run's results, and the JSON file that keeps them. docs/benchmarks.md describes the format.
#pragma once

#include "../rows.hpp"

#include <filesystem>

namespace bench {

struct Results {
    std::string label;
    std::string date;
    std::string strata_version;
    std::string backend;
    std::string device;
    Index processors = 0;
    Index memory_bytes = 0;
    std::string host;
    std::string compiler;
    std::string flags;
    std::vector<Row> rows;

    /// The fastest correct row of this role; of this form too, if one is given.
    const Row* fastest(const Row& like, Role role, const std::string& form = "") const;

    /// The headline of each workload at its largest size.
    std::vector<Row> headlines() const;
};

/// It never contains "<", so it may stand in an HTML script.
std::string to_json(const Results& results, int indent);

/// Throws an error that names the file and what is wrong with it.
Results read_results(const std::filesystem::path& path);

/// Replaces the file whole, or throws and leaves it as it was.
void write_file(const std::filesystem::path& path, const std::string& text);

} // namespace bench
