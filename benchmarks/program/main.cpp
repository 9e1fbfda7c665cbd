// strata-bench: times and checks the workloads on one back-end, and turns result files into a report or a score.
#include "embedded.hpp"
#include "limits.hpp"
#include "runner.hpp"
#include "tables.hpp"

#include <strata/backend/cpu/serial.hpp>
#include <strata/host/variant.hpp>

#include <CLI/CLI.hpp>

#include <ctime>

namespace bench {
namespace {

struct Options {
    std::string backend;
    Plan plan;
    bool list = false;
    double stability_seconds = 0;
    std::string json;
    std::string label;
};

Results describe(const Options& options, const Backend& backend) {
    char date[32];
    const std::time_t now = std::time(nullptr);
    std::tm parts{};
    std::strftime(date, sizeof date, "%FT%TZ", gmtime_r(&now, &parts));
    const std::string label = options.label.empty() ? options.backend + " on " + backend.device.name : options.label;
    return {label,
            date,
            strata_version,
            options.backend,
            backend.device.name,
            backend.device.processors,
            backend.device.memory_bytes,
            strata::Serial::properties(0).name,
            backend.compiler,
            backend.flags,
            {}};
}

/// Returns whether every result was right.
bool repeat(const Runner& runner, double seconds) {
    const auto start = std::chrono::steady_clock::now();
    Index checked = 0;
    Index wrong = 0;
    for (double elapsed = 0, said = 0; elapsed < seconds;) {
        std::vector<Row> rows;
        runner.run(rows, [] {});
        elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        for (const Row& row : rows) {
            ++checked;
            if (!row.right)
                ++wrong,
                    std::printf("after %.0f s: %s (%s) is WRONG\n", elapsed, row.workload.c_str(), row.form.c_str());
        }
        if (elapsed - said > 5)
            std::fprintf(stderr, "[%.0f of %.0f s] %ld results checked\n", said = elapsed, seconds, checked);
    }
    std::printf("%ld results checked, %ld wrong\n", checked, wrong);
    return wrong == 0;
}

int measure(Options options) {
    if (options.backend.empty()) options.backend = strata::best_variant<OpenBackend>();
    const Backend backend = strata::load_variant<OpenBackend>(options.backend)();
    if (backend.ranks > 1) {
        if (options.stability_seconds > 0 || !options.plan.peers.empty())
            throw std::runtime_error("--stability and --beside take one rank");
        if (options.plan.filters.empty()) options.plan.filters = {"mpi"};
        options.plan.energy = false;
    }
    if (backend.rank != 0) {
        options.json.clear();
        if (std::freopen("/dev/null", "w", stdout) == nullptr) return 2;
    }
    if (options.list) {
        for (const Listing& workload : backend.workloads)
            std::printf("%-12s %-20s %10ld\n", workload.suite.c_str(), workload.name.c_str(), workload.size);
        return 0;
    }
    if (options.plan.filters.empty()) options.plan.filters = {"scoreboard", "level0", "level1", "level2"};
    options.plan.energy &= options.plan.effort == Effort::full && options.stability_seconds == 0;
    const Runner runner(backend, options.plan);
    Results results = describe(options, backend);
    std::printf("%s: %s, %ld processors, %s\n\n", results.backend.c_str(), results.device.c_str(), results.processors,
                results.compiler.c_str());
    std::fflush(stdout);
    if (options.stability_seconds > 0) return repeat(runner, options.stability_seconds) ? 0 : 1;

    // Saved as it goes, so that an interrupted run keeps what it has.
    const auto save = [&] {
        if (!options.json.empty()) write_file(options.json, to_json(results, 1));
    };
    if (const auto folder = std::filesystem::current_path() / std::filesystem::path(options.json).parent_path();
        !options.json.empty() && access(folder.c_str(), W_OK) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot write " + options.json);
    runner.run(results.rows, save);
    print_rows(results);
    print_means(results);
    if (options.plan.energy && !backend.why_no_energy.empty())
        std::printf("energy is unavailable: %s\n", backend.why_no_energy.c_str());
    return std::ranges::all_of(results.rows, &Row::right) ? 0 : 1;
}

void write_report(const std::vector<std::string>& files, const std::string& output) {
    std::string runs;
    for (const std::string& file : files) {
        std::error_code absent;
        if (std::filesystem::equivalent(file, output, absent))
            throw std::runtime_error("the report would replace " + file);
        runs += to_json(read_results(file), -1) + ",";
    }
    std::string page = report_page;
    const std::string_view mark = "/* runs */";
    write_file(output, page.replace(page.find(mark), mark.size(), runs));
    std::printf("wrote %s\n", output.c_str());
}

Results read_together(const std::vector<std::string>& files) {
    Results all;
    for (const std::string& file : files) std::ranges::copy(read_results(file).rows, std::back_inserter(all.rows));
    return all;
}

int run(int argc, char** argv) {
    Options options;
    Plan& plan = options.plan;

    CLI::App app("Times strata's workloads beside their native twins, and checks their results.");
    app.add_option("--backend", options.backend, "By default a GPU, or else openmp")
        ->check(CLI::IsMember(strata::variant_names()));
    app.add_option("filters", plan.filters,
                   "Suites, starts of names, or 'all'; by default the scoreboard and levels 0 to 2");
    app.add_flag("--list", options.list, "List the suites, workloads and sizes");
    auto* quick =
        app.add_flag_callback("--quick", [&] { plan.effort = Effort::quick; }, "Smaller sizes and fewer repeats");
    auto* sweep = app.add_flag("--sweep", plan.sweep, "All sizes, from small to full");
    auto* size = app.add_option("--size", plan.size, "This size")->check(CLI::PositiveNumber)->excludes(sweep);
    auto* check = app.add_flag_callback(
                         "--check-only", [&] { plan.effort = Effort::check; }, "Small sizes, round and odd")
                      ->excludes(quick, sweep, size);
    auto* beside = app.add_option("--beside", plan.peers, "A program to compare with")
                       ->allow_extra_args(false)
                       ->excludes(quick, size, check);
    app.add_flag("!--no-energy", plan.energy, "Leave out the energy of each workload");
    app.add_option("--rounds", plan.rounds, "Runs of everything, of which the best counts")->check(CLI::Range(1, 100));
    auto* json = app.add_option("--json", options.json, "Save the results in this file");
    app.add_option("--label", options.label, "The name of the results in reports")->needs(json);
    app.add_option("--stability", options.stability_seconds, "Repeat the checked work for this many seconds")
        ->check(CLI::PositiveNumber)
        ->excludes(json, beside);

    std::vector<std::string> files;
    std::string output = "report.html";
    auto* report = app.add_subcommand("report", "Plot result files in one HTML page");
    report->add_option("files", files, "Result files")->required();
    report->add_option("-o,--output", output, "The page")->capture_default_str();
    std::string reference;
    auto* score = app.add_subcommand("score", "Give one geometric mean against a reference");
    score->add_option("file", files, "A result file")->required()->expected(1);
    score->add_option("--reference", reference, "The result file that scores 1")->required();
    auto* machine = app.add_subcommand("machine", "Print a machine description for the performance model");
    machine->add_option("files", files, "Result files with the suites level0, and perhaps scoreboard and mpi")
        ->required();
    auto* model = app.add_subcommand("model", "Compare the performance model with the results");
    model->add_option("file", files, "A result file with the suite level0")->required()->expected(1);
    CLI11_PARSE(app, argc, argv);

    if (*report) write_report(files, output);
    else if (*score) print_score(read_results(files[0]), read_results(reference));
    else if (*machine) std::fputs(machine_of(read_together(files)).text().c_str(), stdout);
    else if (*model) print_predictions(read_results(files[0]), machine_of(read_results(files[0])));
    else return measure(options);
    return 0;
}

} // namespace
} // namespace bench

int main(int argc, char** argv) {
    try {
        return bench::run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "strata-bench: %s\n", error.what());
        return 2;
    }
}
