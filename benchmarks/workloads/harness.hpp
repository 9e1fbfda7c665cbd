// Timing and input data for the workloads.
#pragma once

#include "../rows.hpp"
#include "../twins/twins.hpp"
#include "formulas.hpp"

#include <strata/backend/cpu/affinity.hpp>
#include <strata/multi/ranks.hpp>
#include <strata/strata.hpp>
#include <strata/tools/energy.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <thread>
#include <vector>

namespace bench {

using Acc = strata::Default;
using strata::Grid;
using Queue = strata::Queue<Acc>;

using strata::Vec;
using strata::View;

BENCH_MATH(StrataMath, strata);

#if defined(BENCH_HAS_TWINS)
inline constexpr bool has_twins = true;
#else
inline constexpr bool has_twins = false;
#endif

/// Uniform in [low, high), and a function of the index alone (splitmix64), so a check can compute any input again.
struct Uniform {
    std::uint64_t seed;
    double low = 0;
    double high = 1;

    STRATA_FN double operator()(Index i) const {
        std::uint64_t z = (static_cast<std::uint64_t>(i) + (seed << 40)) * 0x9e3779b97f4a7c15U;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
        z = (z ^ z >> 27) * 0x94d049bb133111ebU;
        return low + (high - low) * static_cast<double>((z ^ z >> 31) >> 11) * 0x1p-53;
    }

    template <class T>
    STRATA_FN void operator()(Index i, View<T> values) const {
        values[i] = static_cast<T>((*this)(i));
    }
};

/// Whether `holds` for each index, on all cores.
template <class Holds>
bool holds_for_all(Index count, const Holds& holds) {
    const cpu_set_t cores = strata::cpu::allowed_cores();
    const Index parts = std::clamp<Index>(count / 1024, 1, CPU_COUNT(&cores));
    std::atomic<bool> all = true;
    const auto judge = [&](Index part) {
        strata::cpu::unbind_thread();
        for (Index i = count * part / parts, end = count * (part + 1) / parts; i < end; ++i)
            if (!holds(i)) all = false;
    };
    std::vector<std::thread> threads(static_cast<std::size_t>(parts));
    for (std::thread& thread : threads) thread = std::thread(judge, &thread - threads.data());
    for (std::thread& thread : threads) thread.join();
    return all;
}

template <class T, class F>
std::vector<T> tabulate(Index size, const F& value_at) {
    std::vector<T> values(static_cast<std::size_t>(size));
    holds_for_all(size,
                  [&](Index i) { return values[static_cast<std::size_t>(i)] = static_cast<T>(value_at(i)), true; });
    return values;
}

/// How a result is judged: `spoil` wipes the output, the work runs once more, and `is_right` looks at it.
struct Check {
    std::function<void()> spoil;
    std::function<bool()> is_right;
};

/// Runs one workload at one size. Its first form is its headline.
class Harness {
public:
    Harness(const Queue& on, Effort effort) : queue(on), effort_(effort) {}

    template <class T, class Extent>
    auto random(Extent extent, Uniform source) const {
        auto buffer = queue.alloc<T>(extent);
        queue.for_elements(buffer.size(), source, buffer.view().flat());
        return buffer;
    }

    /// `is_right(index, value)` judges each element of a dense buffer.
    template <class Output, class IsRight>
    Check each_of(Output& out, IsRight is_right) const {
        return {[this, &out] { queue.fill(out, filler<typename Output::value_type>()); },
                [this, &out, is_right] {
                    const bool copies = Acc::is_gpu || !out.view().contiguous();
                    auto copy = queue.alloc_pinned<typename Output::value_type>(out.extent() * Index{copies});
                    if (copies) queue.copy(out, copy);
                    queue.wait();
                    const auto* const values = copies ? copy.data() : out.data();
                    return holds_for_all(out.size(), [&](Index i) { return is_right(i, values[i]); });
                }};
    }

    template <class Output, class T>
    Check equal(Output& out, const std::vector<T>& expected) const {
        return each_of(out, [&expected](Index i, T value) { return value == expected[static_cast<std::size_t>(i)]; });
    }

    /// Of one call, for the rows that follow.
    void costs(Index bytes, Index flops = 0) {
        bytes_ = static_cast<double>(bytes);
        flops_ = static_cast<double>(flops);
    }

    template <class Work>
    void measure(const char* form, const Check& check, const Work& work) {
        if (rows.empty() || effort_ != Effort::quick)
            add(rows.empty() ? Role::headline : Role::other_form, form, check,
                batches_of(work, [this] { queue.wait(); }));
    }

    /// For work that uses no queue.
    template <class Work>
    void measure_other(const char* form, const Check& check, const Work& work) {
        add(Role::twin, form, check, batches_of(work, [] {}));
    }

    /// `work(0)` is generic, so that it is compiled only where there are twins.
    template <class Work>
    void measure_twin([[maybe_unused]] const char* form, [[maybe_unused]] bool fits,
                      [[maybe_unused]] const Check& check, [[maybe_unused]] const Work& work) {
        if constexpr (has_twins)
            if (fits) add(Role::twin, form, check, batches_of([&] { work(0); }, twin::wait));
    }

    template <class Work>
    double seconds(const Work& work) const {
        return queue.wait(), batches_of(work, [this] { queue.wait(); })(1);
    }

    const Queue queue;
    std::vector<Row> rows;

private:
    /// Takes a number of calls, and returns the seconds of each.
    using Batch = std::function<double(int)>;

    template <class T>
    static T filler() {
        if constexpr (std::is_arithmetic_v<T>) return 99;
        else return {99, 99};
    }

    template <class Work, class Wait>
    static Batch batches_of(const Work& work, Wait wait) {
        return [&work, wait](int calls) {
            const auto start = std::chrono::steady_clock::now();
            for (int call = 0; call < calls; ++call) work();
            wait();
            const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
            return strata::Ranks().all_reduce(taken.count(), strata::Max{}) / calls;
        };
    }

    /// The median of 3 to 21 batches of about 3 ms, each ended by a wait.
    void add(Role role, const char* form, const Check& check, const Batch& batch) {
        queue.wait();
        double once = batch(1);
        if (once < 0.1) once = batch(2);
        if (once < 1e-3) once = batch(20);
        const int calls = effort_ == Effort::check ? 1 : static_cast<int>(std::clamp(3e-3 / once, 1.0, 2000.0));
        const double budget = effort_ >= Effort::full ? 0.1 : effort_ == Effort::quick ? 0.03 : 0;
        std::vector<double> times;
        // NOLINTNEXTLINE(bugprone-float-loop-counter): it sums durations
        for (double spent = 0; times.size() < 3 || (times.size() < 21 && spent < budget); spent += times.back() * calls)
            times.push_back(batch(calls));
        std::ranges::sort(times);
        if (check.spoil) check.spoil();
        queue.wait();
        batch(1);
        rows.push_back({"", "", 0, role, form, times[times.size() / 2] * 1e6, bytes_, flops_, check.is_right()});
        if (role == Role::headline && effort_ == Effort::with_energy) rows.back().joules = joules_of(batch, calls);
    }

    std::optional<double> joules_of(const Batch& batch, int calls) const {
        const strata::PowerLog log(strata::energy_sensor(queue.device()));
        // The first updates show how often they come, and let the power settle.
        while (log.why_unavailable().empty() && log.shortest_measurable() == INT64_MAX) batch(calls);
        const Index begin = log.now();
        double done = 0;
        for (; log.why_unavailable().empty() && log.now() - begin < log.shortest_measurable(); done += calls)
            batch(calls);
        const Index end = log.now();
        while (log.why_unavailable().empty() && log.known_until() < end) batch(calls);
        const std::optional<double> joules = log.joules(begin, end);
        return joules && done > 0 ? std::optional(*joules / done) : std::nullopt;
    }

    Effort effort_;
    double bytes_ = 0;
    double flops_ = 0;
};

/// The workloads of one source file.
class Catalogue {
public:
    using Run = std::function<void(Harness&, Index size)>;

    void add(const char* suite, const char* group, const char* name, Sizes sizes, const Run& run) {
        const auto rows_of = [queue = queue_, run](Index size, Effort effort) {
            Harness harness(queue, effort);
            run(harness, size);
            return harness.rows;
        };
        if (const Index size = Acc::is_gpu ? sizes.on_gpu : sizes.on_cpu; size > 0)
            listings.push_back({name, suite, group, size, sizes, rows_of});
    }

    std::vector<Listing> listings;

private:
    Queue queue_{strata::Ranks().device<Acc>()};
};

/// For a workload whose name states its size.
inline Sizes fixed(Index on_cpu, Index on_gpu, Index for_checks) { return {on_cpu, on_gpu, for_checks, 4, false}; }

inline constexpr Sizes large{1 << 26, 1 << 26, 1 << 12};

void list_algorithms(Catalogue& catalogue);
void list_runtime(Catalogue& catalogue);
void list_applications(Catalogue& catalogue);
void list_tuning(Catalogue& catalogue);
void list_halos(Catalogue& catalogue);

template <class T>
bool near(T value, double expected, double tolerance) {
    return std::abs(static_cast<double>(value) - expected) <= tolerance;
}

} // namespace bench
