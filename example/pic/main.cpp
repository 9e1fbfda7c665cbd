// strata-pic: a relativistic electromagnetic particle-in-cell code.
#include "checkpoint.hpp"
#include "files.hpp"
#include "output.hpp"

#include <strata/host/variant.hpp>

#include <CLI/CLI.hpp>

#include <sys/file.h>

#include <chrono>
#include <csignal>

namespace pic {
namespace {

double seconds() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

/// Whole steps, without output.
struct Speed {
    /// A lattice is faster until it has lost its order.
    static constexpr Index first_steps = 150;

    double seconds = 0;
    double updates = 0;
    double terms = 0;
};

class Run {
public:
    Run(const Deck& deck, Simulation& simulation)
        : deck_(deck), simulation_(simulation), history_(energy_header(deck)) {}

    void begin(bool fresh) {
        const std::filesystem::path& directory = deck_.output.directory;
        std::filesystem::create_directories(directory);
        // The lock ends with the process. Some file systems have none, which is no reason to stop.
        if (flock(open(directory.c_str(), O_RDONLY | O_CLOEXEC), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            throw std::runtime_error("another run is writing to " + directory.string());
        if (!fresh && std::filesystem::exists(checkpoint())) {
            history_ = read_checkpoint(checkpoint(), deck_, simulation_);
            std::printf("resumed at step %ld\n", simulation_.step());
        } else {
            simulation_.start();
            if (deck_.output.energy_every > 0) history_ += energy_row(deck_, simulation_);
            if (deck_.output.openpmd_every > 0) write_openpmd(deck_, simulation_);
        }
        save_history();
    }

    double particles(bool only_radiating = false) const {
        Index sum = 0;
        for (std::size_t k = 0; k < deck_.species.size(); ++k)
            sum += only_radiating && !deck_.species[k].radiates ? 0 : simulation_.count(k);
        return static_cast<double>(sum);
    }

    void advance_to_end() {
        const auto points = static_cast<double>(deck_.detector.angles.size() * deck_.detector.frequencies.size());
        Speed speed;
        for (double said = seconds(); simulation_.step() < deck_.steps;) {
            if (simulation_.step() == Speed::first_steps) speed = {};
            const double start = seconds();
            simulation_.advance();
            speed = {speed.seconds + seconds() - start, speed.updates + particles(),
                     speed.terms + particles(true) * points};
            write_what_is_due();
            if (seconds() - said < 2) continue;
            said = seconds();
            const double left =
                static_cast<double>(deck_.steps - simulation_.step()) * particles() * speed.seconds / speed.updates;
            std::printf("step %ld of %ld, %.3g updates/s, %.0f s to go\n", simulation_.step(), deck_.steps,
                        speed.updates / speed.seconds, left);
            std::fflush(stdout);
            save_history();
        }
        save_history();
        if (speed.updates > 0)
            std::printf("%.3g updates/s%s\n", speed.updates / speed.seconds,
                        deck_.steps > Speed::first_steps ? " after step 150" : "");
        if (speed.terms > 0) std::printf("%.3g radiation terms/s\n", speed.terms / speed.seconds);
        std::printf("%.1f bytes per particle\n", static_cast<double>(simulation_.peak_bytes()) / particles());
        std::printf("%.0f particles at the end, with a Gauss residual of %.1e\n", particles(),
                    simulation_.gauss_residual());
    }

private:
    std::filesystem::path checkpoint() const { return deck_.output.directory / "checkpoint"; }

    void save_history() const {
        if (deck_.output.energy_every > 0) write_file(deck_.output.directory / "energy.csv", history_);
    }

    /// The checkpoint comes last, so that a resumed run misses nothing.
    void write_what_is_due() {
        const Output& output = deck_.output;
        const bool is_last = simulation_.step() == deck_.steps;
        const auto is_due = [&](Index every) { return every > 0 && (is_last || simulation_.step() % every == 0); };
        if (output.energy_every > 0 && simulation_.step() % output.energy_every == 0)
            history_ += energy_row(deck_, simulation_);
        if (is_due(output.picture_every)) write_pictures(deck_, simulation_);
        if (!deck_.detector.angles.empty() && (is_last || is_due(output.picture_every)))
            write_spectrum(deck_, simulation_);
        if (is_due(output.openpmd_every)) write_openpmd(deck_, simulation_);
        if (is_due(output.checkpoint_every)) write_checkpoint(checkpoint(), deck_, history_, simulation_);
    }

    const Deck& deck_;
    Simulation& simulation_;
    std::string history_;
};

int run(int argc, char** argv) {
    const double start = seconds();
    std::string file;
    std::string backend;
    std::string directory;
    Index steps = -1;
    bool fresh = false;
    CLI::App app("Runs a particle-in-cell deck, and resumes from its checkpoint if there is one.");
    app.add_option("deck", file, "A TOML file")->required();
    app.add_option("--backend", backend, "By default a GPU, or else openmp")
        ->check(CLI::IsMember(strata::variant_names()));
    app.add_option("--steps", steps, "In place of the deck's")->check(CLI::Range(0, 2'000'000'000));
    app.add_option("--output", directory, "In place of the deck's directory");
    app.add_flag("--fresh", fresh, "Start from step 0 even if there is a checkpoint");
    CLI11_PARSE(app, argc, argv);

    Deck deck = read_deck(file);
    if (steps >= 0) deck.steps = steps;
    if (!directory.empty()) deck.output.directory = directory;
    if (deck.output.openpmd_every > 0 && !has_openpmd())
        throw std::runtime_error(file + ": output.openpmd_every needs a build that has found openPMD-api");
    if (backend.empty()) backend = strata::best_variant<MakeSimulation>();

    // A limit on file sizes is then an error like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
    const std::unique_ptr<Simulation> simulation = strata::load_variant<MakeSimulation>(backend)(deck);
    if (!simulation) return 0;
    Run run(deck, *simulation);
    run.begin(fresh);
    std::printf("%s on %s: %.0f particles in %ld x %ld x %ld cells, ready in %.1f s\n", backend.c_str(),
                simulation->device().c_str(), run.particles(), deck.cells[0], deck.cells[1], deck.cells[2],
                seconds() - start);
    std::fflush(stdout);
    run.advance_to_end();
    std::printf("the results are in %s\n", deck.output.directory.c_str());
    return 0;
}

} // namespace
} // namespace pic

int main(int argc, char** argv) {
    try {
        return pic::run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "strata-pic: %s\n", error.what());
        return 1;
    }
}
