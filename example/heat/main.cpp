// Runs the heat solver on each back-end that this machine has, checks it, and draws the result.
#include "../colours.hpp"
#include "heat.hpp"

#include <strata/host/variant.hpp>

#include <CLI/CLI.hpp>
#include <stb/stb_image_write.h>

#include <algorithm>

#include <cstdio>

namespace {

void write_picture(const std::string& path, const std::vector<double>& temperature, int side) {
    const auto [low, high] = std::ranges::minmax(temperature);
    std::vector<colours::Rgb> pixels;
    pixels.reserve(temperature.size());
    for (const double value : temperature) pixels.push_back(colours::on(colours::rising, (value - low) / (high - low)));
    if (stbi_write_png(path.c_str(), side, side, 3, pixels.data(), 0) == 0)
        throw std::runtime_error("cannot write " + path);
    std::printf("\nwrote %s\n", path.c_str());
}

int run(int argc, char** argv) {
    heat::Problem problem;
    std::vector<std::string> backends = strata::variant_names();
    std::erase(backends, "checked"); // It would take many minutes at the default size.
    std::string picture = "heat.png";
    CLI::App app("Solves the 2-D heat equation on each back-end, and compares the result with the analytic solution.");
    app.option_defaults()->always_capture_default();
    app.add_option("--points", problem.points, "Grid points along each side")->check(CLI::Range(128, 16384));
    app.add_option("--steps", problem.steps, "Time steps")->check(CLI::Range(1, 1'000'000'000));
    const auto* chosen =
        app.add_option("--backend", backends, "Back-ends to run")->check(CLI::IsMember(strata::variant_names()));
    app.add_option("--picture", picture, "The PNG file to write");
    CLI11_PARSE(app, argc, argv);

    std::printf("%d x %d points, %d steps\n\n", problem.points, problem.points, problem.steps);
    std::printf("%-9s %9s %12s %9s %-6s %s\n", "back-end", "seconds", "Mupdates/s", "error", "", "device");
    std::vector<double> temperature;
    bool all_right = true;
    for (const std::string& backend : backends) {
        heat::Solve* solve = nullptr;
        try {
            solve = strata::load_variant<heat::Solve>(backend);
        } catch (const strata::Error& error) {
            if (chosen->count() > 0) throw;
            std::printf("%-9s skipped (%s)\n", backend.c_str(), error.what());
            continue;
        }
        heat::Solution solution = solve(problem);
        const bool right = solution.error < 0.01 * solution.change;
        const double updates = 1e-6 * problem.points * problem.points * problem.steps;
        std::printf("%-9s %9.3f %12.0f %9.1e %-6s %s\n", backend.c_str(), solution.seconds, updates / solution.seconds,
                    solution.error, right ? "ok" : "WRONG", solution.device.c_str());
        std::fflush(stdout);
        all_right = all_right && right;
        if (right) temperature = std::move(solution.temperature);
    }
    if (temperature.empty()) return all_right ? 77 : 1;
    write_picture(picture, temperature, problem.points);
    return all_right ? 0 : 1;
}

} // namespace

int main(int argc, char** argv) {
    try {
        return run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
