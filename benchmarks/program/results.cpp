#include "results.hpp"

#include <nlohmann/json.hpp>

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;
constexpr std::array role_names{"headline", "other_form", "twin", "peer", "tuned_peer"};

/// Calls `field(name, member)` for what is stored under its own name.
template <class R>
void for_fields(R& value, const auto& field) {
#define FIELD(name) field(#name, value.name)
    if constexpr (std::is_same_v<std::remove_const_t<R>, Row>)
        FIELD(workload), FIELD(suite), FIELD(size), FIELD(form), FIELD(microseconds), FIELD(bytes), FIELD(flops),
            FIELD(right);
    else
        FIELD(label), FIELD(date), FIELD(strata_version), FIELD(backend), FIELD(device), FIELD(processors),
            FIELD(memory_bytes), FIELD(host), FIELD(compiler), FIELD(flags);
#undef FIELD
}

void write_fields(Json& object, const auto& value) {
    for_fields(value, [&](const char* name, const auto& member) { object[name] = member; });
}

void read_fields(const Json& object, auto& value) {
    for_fields(value, [&](const char* name, auto& member) {
        try {
            object.at(name).get_to(member);
        } catch (const Json::exception&) {
            throw std::runtime_error(std::string("\"") + name + "\" is missing or of the wrong type");
        }
    });
}

Row read_row(const Json& object) {
    Row row;
    read_fields(object, row);
    const auto role = std::ranges::find(role_names, object.value("role", ""));
    if (role == role_names.end()) throw std::runtime_error("\"role\" is missing or unknown");
    row.role = static_cast<Role>(role - role_names.begin());
    if (object.contains("joules") && object["joules"].is_number()) row.joules = object["joules"].get<double>();
    if (row.microseconds <= 0 || row.size <= 0 || row.bytes < 0 || row.flops < 0)
        throw std::runtime_error("a time, size or cost is not positive");
    return row;
}

Results from_json(const Json& file) {
    if (!file.is_object() || !file.contains("format") || file["format"] != "strata-bench")
        throw std::runtime_error("it is no result file of strata-bench");
    if (!file.contains("version") || file["version"] != format_version)
        throw std::runtime_error("its version is " + file.value("version", Json()).dump() +
                                 ", and this program reads " + std::to_string(format_version));
    Results results;
    read_fields(file, results);
    if (!file.contains("rows") || !file["rows"].is_array()) throw std::runtime_error("\"rows\" is missing or no list");
    for (const Json& row : file["rows"]) {
        try {
            results.rows.push_back(read_row(row));
        } catch (const std::exception& error) {
            throw std::runtime_error("row " + std::to_string(results.rows.size() + 1) + ": " + error.what());
        }
    }
    return results;
}

} // namespace

const Row* Results::fastest(const Row& like, Role role, const std::string& form) const {
    const Row* best = nullptr;
    for (const Row& row : rows) {
        if (row.workload != like.workload || row.size != like.size || row.role != role || !row.right) continue;
        if ((form.empty() || row.form == form) && (best == nullptr || row.microseconds < best->microseconds))
            best = &row;
    }
    return best;
}

std::vector<Row> Results::headlines() const {
    std::vector<Row> found;
    for (const Row& row : rows) {
        if (row.role != Role::headline) continue;
        const auto same = std::ranges::find(found, row.workload, &Row::workload);
        if (same == found.end()) found.push_back(row);
        else if (row.size > same->size) *same = row;
    }
    return found;
}

std::string to_json(const Results& results, int indent) {
    Json file{{"format", "strata-bench"}, {"version", format_version}};
    write_fields(file, results);
    Json& rows = file["rows"] = Json::array();
    for (const Row& row : results.rows) {
        write_fields(rows.emplace_back(), row);
        if (row.joules) rows.back()["joules"] = *row.joules;
        rows.back()["role"] = role_names[static_cast<std::size_t>(row.role)];
    }
    std::string text = file.dump(indent, ' ', false, Json::error_handler_t::replace);
    for (std::size_t at = 0; (at = text.find('<', at)) != std::string::npos;) text.replace(at, 1, "\\u003c");
    return text + '\n';
}

Results read_results(const std::filesystem::path& path) {
    try {
        std::ifstream stream(path);
        if (!stream) throw std::system_error(errno, std::generic_category());
        return from_json(Json::parse(stream));
    } catch (const std::exception& error) {
        throw std::runtime_error("cannot read " + path.string() + ": " + error.what());
    }
}

void write_file(const std::filesystem::path& path, const std::string& text) {
    // Renaming would replace a link or a device instead of writing to it.
    const std::filesystem::path target = std::filesystem::weakly_canonical(path);
    const bool in_place = std::filesystem::exists(target) && !std::filesystem::is_regular_file(target);
    const std::filesystem::path partial =
        in_place ? target : std::filesystem::path(target) += "." + std::to_string(getpid());
    std::ofstream stream(partial);
    (stream << text).flush();
    if (!stream) {
        const std::error_code cause(errno, std::generic_category());
        std::error_code ignored;
        if (!in_place) std::filesystem::remove(partial, ignored);
        throw std::runtime_error("cannot write " + path.string() + ": " + cause.message());
    }
    if (!in_place) std::filesystem::rename(partial, target);
}

} // namespace bench
