#include "tools/support.hpp"

#include <strata/runtime.hpp>

namespace {

template <int Tag>
struct AddPlace {
    template <class Position, int N>
    STRATA_FN void operator()(Position p, View<int, N> values) const {
        values[p] += 1 + static_cast<int>(Vec<N>(p)[0]);
    }
};

/// It reaches its data where no tuner could see it.
struct AddInGrid {
    static constexpr Index most_elements = 4;
    View<int, 2> hidden;

    STRATA_FN void operator()(auto thread) const {
        thread.for_grid_elements(hidden.extent(), [&](Vec<2> p) { hidden[p] += 1; });
    }
};

struct OnePerThreadOf128 {
    static constexpr Index threads = 128;
    STRATA_FN void operator()(auto block, View<int> values, View<char> /*tile*/) const {
        block.for_threads([&](auto thread) {
            if (values.contains(thread.global_index())) values[thread.global_index()] += 1;
        });
    }
};

/// Returns the number of calls.
template <class Launch>
int until_done(const Launch& launch) {
    int calls = 1;
    while (!launch().done) ++calls;
    return calls;
}

} // namespace

TEMPLATE_TEST_CASE_SIG("every trial updates each element once", "[tuner]", ((int N), N), 1, 2, 3) {
    const Queue queue;
    test::Random random(70 + N);
    const auto extent = Vec<N>::generate([&](int d) { return random.between(2, d == N - 1 ? 300 : 9); });
    auto values = queue.upload(test::repeated(extent.product(), 0), strata::detail::to_coord(extent));
    strata::Tuner tuner({.cache = "", .effort = 1});
    const strata::Alternatives both(AddPlace<0>{}, AddPlace<1>{});
    const int calls = until_done([&] { return tuner.for_elements(queue, values.extent(), both, values); });
    const strata::Tuning last = tuner.for_elements(queue, values.extent(), both, values);
    REQUIRE(last.tried == last.candidates);
    REQUIRE(!last.seconds);
    auto result = queue.download(values);
    REQUIRE(test::first_wrong(extent.product(), [&](Index i) {
                return test::indexed(result)[i] == (calls + 1) * (1 + strata::unravel(i, extent)[0]);
            }) == -1);
}

TEST_CASE("grids keep what the kernel states, and a refused launch throws", "[tuner]") {
    const Queue queue;
    strata::Tuner tuner({.cache = ""});
    auto plane = queue.upload(test::repeated(37 * 91, 0), Vec{37, 91});
    const int calls = until_done([&] { return tuner.for_threads(queue, plane.extent(), AddInGrid{plane}); });
    REQUIRE_SAME(queue.download(plane), test::repeated(37 * 91, calls));

    auto line = queue.upload(test::repeated(1000, 0));
    const auto launch = [&](Index size, Index tile) {
        return tuner.for_blocks(queue, size, OnePerThreadOf128{}, line, strata::shared_array<char>(tile));
    };
    REQUIRE_ERROR(launch(1000, 1 << 20), "bytes of shared memory");
    REQUIRE_ERROR(launch(-1, 1), "negative");
    REQUIRE(launch(0, 1).done);
    REQUIRE(launch(1000, 1).candidates == 1);
    const strata::Graph graph(queue, [&](const Queue&) { launch(1000, 1); });
    graph.replay();
    REQUIRE_SAME(queue.download(line), test::repeated(1000, 2));
}

TEST_CASE("results last, through damage and other writers", "[tuner]") {
    const test::Folder folder;
    const Queue queue;
    auto values = queue.upload(test::repeated(5000, 0));
    const auto calls_for = [&](Index size, const std::string& file = "deep/cache") {
        strata::Tuner tuner({.cache = folder / file});
        return until_done([&] { return tuner.for_elements(queue, size, AddPlace<0>{}, values); });
    };
    REQUIRE(calls_for(5000) > 5);
    REQUIRE(calls_for(4100) == 1);

    std::string changed = folder.read("deep/cache");
    changed[changed.find("kernel 0") + 7] = '7';
    const std::string others =
        changed + "strata-tuning-2\tlater\n" + std::string(3, '\0') + folder.read("deep/cache").substr(0, 40);
    folder.write("damaged", others);
    REQUIRE(calls_for(5000, "damaged") > 5);
    REQUIRE(calls_for(5000, "damaged") == 1);
    REQUIRE(folder.read("damaged").starts_with(others));
    REQUIRE(calls_for(5000, "damaged/is/no/folder") > 5);

    std::vector<std::jthread> writers;
    writers.reserve(4);
    for (int writer = 0; writer < 4; ++writer)
        writers.emplace_back([&, writer] {
            strata::detail::TuningCache cache(folder / "shared");
            for (int k = 0; k < 200; ++k) cache.store(std::to_string(4 * k + writer) + "\n\t", "value");
        });
    writers.clear();
    const strata::detail::TuningCache all(folder / "shared");
    REQUIRE(test::first_wrong(800, [&](Index k) { return all.find(std::to_string(k) + "\n\t") == "value"; }) == -1);
}

TEST_CASE("a cache of version 1 opens", "[tuner]") {
    const test::Folder folder;
    const strata::detail::TuningCache cache(
        folder.write("cache", "\nstrata-tuning-1\t01d02735f6f0fad7\tkey\tvariant 0, 256 threads, 2 elements\r\n"));
    REQUIRE(cache.find("key") == "variant 0, 256 threads, 2 elements");
}

TEST_CASE("a fifth of the trials finds the best of a noisy bowl", "[tuner]") {
    using strata::detail::Search;
    test::Random random(75);
    std::vector<Search::Point> points;
    for (Index k = 0; k < 2 * 5 * 5 * 6; ++k) {
        const Vec<4> place = strata::unravel(k, Vec{2, 5, 5, 6});
        points.emplace_back(place.data(), place.data() + 4);
    }
    for (int round = 0; round < 20; ++round) {
        const Search::Point bottom = points[random.bits() % points.size()];
        const auto time = [&](std::size_t k) { return 1 + 0.05 * Search::distance(points[k], bottom); };
        Search search(points, points.size() / 5);
        while (!search.done()) search.report(time(search.current()) * random.uniform(1, 1.03));
        REQUIRE(search.tried() == points.size() / 5);
        REQUIRE(time(search.best()) < 1.03);
    }
}
