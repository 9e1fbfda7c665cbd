// Launches that find their own best grid and alternative.
#pragma once

#include <strata/tools/tuning_cache.hpp>
#include <strata/tools/tuning_space.hpp>

#include <algorithm>
#include <mutex>
#include <optional>
#include <typeinfo>

namespace strata {

/// How far the search for one kernel, device and size has come.
struct Tuning {
    bool done;
    /// Of this launch.
    std::string_view setting;
    /// None are tried if the cache had the answer.
    Index tried;
    Index candidates;
    /// Of this launch, if it was a trial.
    std::optional<double> seconds;
};

/// Each call runs the kernel exactly once, so its data is safe. Until a search is done, each call times another setting
/// and waits for it. Any thread may use a tuner.
class Tuner {
public:
    struct Options {
        /// Empty to keep nothing.
        std::filesystem::path cache = detail::TuningCache::default_path();
        /// The part of the candidates to try; 1 is an exhaustive search.
        double effort = 0.2;
    };

    Tuner() : Tuner(Options{}) {}
    explicit Tuner(const Options& options) : cache_(options.cache), effort_(options.effort) {
        if (!(effort_ > 0 && effort_ <= 1)) detail::fail("Tuner", {"the effort must be above 0 and at most 1"});
    }

    /// As Queue::for_elements. `kernel` may be Alternatives.
    template <class Acc, Extent E, class K, class... Args>
    Tuning for_elements(const Queue<Acc>& queue, E extent, const K& kernel, Args&&... args) {
        constexpr int rank = detail::rank_of<E>;
        const Vec<rank> whole = extent;
        const auto list = [&](int alternative, const auto& /*one*/, std::vector<detail::Setting>& all) {
            all.push_back({alternative, {}, 1});
            for (const Vec<rank> shape : detail::block_shapes(size_class(whole)))
                for (Index elements = 1; elements <= most_elements; elements *= 2)
                    all.push_back({alternative, {shape.data(), shape.data() + rank}, elements});
        };
        return tune(queue, "elements", whole, detail::as_alternatives(kernel), list,
                    [&]<class One>(const One& one, const detail::Setting& setting) {
                        if constexpr (detail::is_element_launch<Acc, rank, detail::KernelOf<One>, Args...>()) {
                            if (setting.threads.empty()) return queue.for_elements(extent, one, args...);
                            [[maybe_unused]] const auto cost =
                                detail::declare_cost(detail::kernel_of(one), whole.product(), args...);
                            Vec<rank> tile = setting.shape<rank>();
                            tile[0] *= setting.elements;
                            queue.for_blocks(Grid<rank>{detail::to_coord(ceil_div(whole, tile)),
                                                        detail::to_coord(setting.shape<rank>()), setting.elements},
                                             named(detail::name_of(one),
                                                   detail::OnTiles<detail::KernelOf<One>>{detail::kernel_of(one)}),
                                             whole, args...);
                        }
                    });
    }

    // These two launch a grid that covers the extent, as Queue::grid_for gives one. The kernel must be right for any
    // shape of block, unless it states `threads`. It gets one element a thread, unless it states `elements`, or
    // `most_elements` for the tuner to choose up to.

    template <class Acc, Extent E, class K, class... Args>
    Tuning for_blocks(const Queue<Acc>& queue, E extent, const K& kernel, Args&&... args) {
        return tune_grid(queue, detail::to_vec(extent), kernel,
                         [&](const auto& grid, const auto& one) { queue.for_blocks(grid, one, args...); });
    }

    template <class Acc, Extent E, class K, class... Args>
    Tuning for_threads(const Queue<Acc>& queue, E extent, const K& kernel, Args&&... args) {
        return tune_grid(queue, detail::to_vec(extent), kernel,
                         [&](const auto& grid, const auto& one) { queue.for_threads(grid, one, args...); });
    }

private:
    static constexpr Index most_elements = 16;

    struct Case {
        std::string key;
        std::vector<detail::Setting> settings;
        std::vector<std::string> texts;
        /// Empty if the cache had the answer.
        std::optional<detail::Search> search;
        std::size_t chosen = 0;
    };

    /// Extents share a result if each dimension has the same highest bit.
    template <int N>
    static Vec<N> size_class(Vec<N> extent) {
        return Vec<N>::generate([&](int d) { return detail::floor_power_of_two(extent[d]); });
    }

    template <class Acc, int N, class K, class Launch>
    Tuning tune_grid(const Queue<Acc>& queue, Vec<N> extent, const K& kernel, const Launch& launch) {
        const auto list = [&]<class One>(int alternative, const One& /*one*/, std::vector<detail::Setting>& all) {
            using Kernel = detail::KernelOf<One>;
            using Entry = detail::Entry<Acc, N, Kernel, true>;
            Index most = 1;
            if constexpr (requires { Kernel::most_elements; }) most = Kernel::most_elements;
            for (const Vec<N> shape : detail::block_shapes(size_class(extent))) {
                for (Index elements = 1; elements <= most; elements *= 2) {
                    const Grid<N> grid = Entry::with_constants(Grid<N>{{}, detail::to_coord(shape), elements});
                    const Vec<N> threads = grid.threads;
                    detail::Setting setting{alternative, {threads.data(), threads.data() + N}, grid.elements};
                    if (std::ranges::find(all, setting) == all.end()) all.push_back(std::move(setting));
                }
            }
        };
        return tune(queue, "grid", extent, detail::as_alternatives(kernel), list,
                    [&](const auto& one, const detail::Setting& setting) {
                        const Vec<N> threads = setting.shape<N>();
                        const Vec<N> blocks = ceil_div(detail::Runs<N>{extent, setting.elements}.shape(), threads);
                        launch(Grid<N>{detail::to_coord(blocks), detail::to_coord(threads), setting.elements}, one);
                    });
    }

    template <class Acc, int N, class... Kernels, class List, class Launch>
    Tuning tune(const Queue<Acc>& queue, const char* form, Vec<N> extent, const Alternatives<Kernels...>& alternatives,
                const List& list, const Launch& launch) {
        const Index size = detail::checked_volume(detail::name_of(std::get<0>(alternatives.kernels)), extent);
        std::string problem = form;
        for (int d = 0; d < N; ++d) (problem += ' ') += std::to_string(size_class(extent)[d]);
        std::apply([&](const auto&... one) { (((problem += ", ") += detail::name_of(one).text()), ...); },
                   alternatives.kernels);

        const std::lock_guard lock(mutex_);
        // The type tells apart kernels of one name, and their arguments.
        const Lookup lookup{typeid(Launch).name(), queue.device().index(), problem};
        Case& own = cases_[lookup];
        if (own.settings.empty()) {
            for (int k = 0; k < int{sizeof...(Kernels)}; ++k)
                detail::with_alternative(alternatives, k, [&](const auto& one) { list(k, one, own.settings); });
            const DeviceProperties device = queue.device().properties();
            prepare(own, N,
                    std::string(Acc::name) + " on " + std::to_string(device.processors) + " of " + device.name + ", " +
                        problem + ", " + detail::digest(std::get<0>(lookup)));
        }
        const auto run = [&](std::size_t k) {
            detail::with_alternative(alternatives, own.settings[k].alternative,
                                     [&](const auto& one) { launch(one, own.settings[k]); });
        };

        while (own.search && !own.search->done() && size > 0 && detail::get_thread_state().recorder == nullptr) {
            const std::size_t trial = own.search->current();
            const Event<Acc> start = queue.record();
            try {
                run(trial);
            } catch (const Error&) {
                // A refused launch has run nothing.
                report(own, std::numeric_limits<double>::infinity());
                if (!own.search->done() || own.search->has_result()) continue;
                cases_.erase(lookup);
                throw;
            }
            const double seconds = queue.record().seconds_since(start);
            report(own, seconds);
            return state(own, trial, seconds);
        }
        run(own.chosen);
        Tuning tuning = state(own, own.chosen, {});
        tuning.done |= size == 0;
        return tuning;
    }

    void prepare(Case& own, int rank, const std::string& key) const {
        own.key = key;
        // The search starts at the first: the library's own grid, or else the usual shape.
        const detail::Search::Point usual = detail::Setting{0, {}, 1}.point(rank);
        std::ranges::stable_sort(own.settings, {}, [&](const detail::Setting& setting) {
            return detail::Search::distance(setting.point(rank), usual);
        });
        std::vector<detail::Search::Point> points;
        for (const detail::Setting& setting : own.settings) {
            own.texts.push_back(setting.text());
            points.push_back(setting.point(rank));
        }
        const auto known = std::ranges::find(own.texts, cache_.find(key));
        constexpr std::size_t least_trials = 5;
        const auto budget = static_cast<std::size_t>(effort_ * static_cast<double>(points.size()));
        if (known != own.texts.end()) own.chosen = static_cast<std::size_t>(known - own.texts.begin());
        else own.search.emplace(std::move(points), std::max(budget, least_trials));
    }

    void report(Case& own, double seconds) {
        own.search->report(seconds);
        own.chosen = own.search->best();
        if (own.search->done() && own.search->has_result()) cache_.store(own.key, own.texts[own.chosen]);
    }

    static Tuning state(const Case& own, std::size_t launched, std::optional<double> seconds) {
        return {!own.search || own.search->done(), own.texts[launched],
                own.search ? static_cast<Index>(own.search->tried()) : 0, std::ssize(own.settings), seconds};
    }

    using Lookup = std::tuple<std::string_view, int, std::string>;

    std::mutex mutex_;
    detail::TuningCache cache_;
    double effort_;
    std::map<Lookup, Case> cases_;
};

} // namespace strata
