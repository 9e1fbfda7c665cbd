#include "support/support.hpp"

#include <strata/runtime.hpp>

namespace {

using strata::by_rows;
using strata::Device;
using strata::reads;
using strata::updates;
using strata::writes;
using Host = strata::Serial;

/// Slow enough to be shared.
struct Mix {
    STRATA_FN void operator()(Vec<2> p, int rounds, View<const unsigned, 2> in, View<const unsigned> table,
                              View<unsigned, 2> out) const {
        unsigned x = in[p - Vec{1, 0}] + 3 * in[p + Vec{1, 0}] + table[(7 * p[0]) % table.size()];
        for (int round = 0; round < rounds; ++round) x = x * 1664525U + (x >> 9);
        out[p] = x;
    }
};

struct FailAt {
    STRATA_FN void operator()(Index i, Index bad, View<int> values) const {
        if (strata::check(i != bad, "a planted failure")) values[i] += 1;
    }
};

using strata::detail::Balance;
using strata::detail::RowRange;

/// Runs a launch on devices whose speeds are given, in simulated time. Returns the seconds.
double simulate(Balance& balance, Index rows, const std::vector<double>& speeds) {
    const std::vector<RowRange> plan = balance.plan(rows);
    std::vector<double> clocks(speeds.size());
    std::vector<RowRange> running(speeds.size());
    std::vector<std::size_t> busy;
    for (std::size_t k = 0; k < speeds.size(); ++k)
        if (plan[k].size() > 0) busy.push_back(k);
    strata::detail::RowSet done;
    Index count = 0;
    while (!busy.empty()) {
        const std::size_t k = *std::ranges::min_element(busy, {}, [&](std::size_t one) { return clocks[one]; });
        if (running[k].size() > 0) balance.finished(k, running[k], static_cast<double>(running[k].size()) / speeds[k]);
        done.add(running[k] = balance.take(k));
        count += running[k].size();
        clocks[k] += static_cast<double>(running[k].size()) / speeds[k];
        if (running[k].size() == 0) std::erase(busy, k);
    }
    REQUIRE(count == rows);
    REQUIRE(done.missing({0, rows}).empty());
    balance.learn(std::ranges::max(clocks));
    return std::ranges::max(clocks);
}

} // namespace

TEST_CASE("a group agrees with one device, inside and outside a data region", "[group]") {
    test::Random random(80);
    const bool resident = GENERATE(false, true);
    const Vec<2> inner{random.between(1500, 2500), 5};
    const Vec<2> all = inner + Vec{2, 3};
    std::vector<unsigned> table = random.values<unsigned>(97);
    std::vector<unsigned> arrays[4] = {random.values<unsigned>(all.product()), random.values<unsigned>(all.product())};
    arrays[2] = arrays[0];
    arrays[3] = arrays[1];
    const auto view = [&](int k) { return View(arrays[k].data(), all).with_origin({1, 1}); };

    strata::DeviceGroup group(std::vector{Device<Acc>(), Device<Acc>()}, Device<Host>::all());
    std::optional<strata::DataRegion> region;
    if (resident) region.emplace(group, view(0), view(1), table);
    const strata::Queue<Host> reference;
    for (int step = 0; step < 12; ++step) {
        const int from = step % 2;
        const int rounds = step % 5 == 4 ? 1 : 300;
        group.for_elements(inner, Mix{}, rounds, by_rows(reads(view(from)), 1), reads(table), writes(view(1 - from)));
        reference.for_elements(inner, Mix{}, rounds, view(2 + from), test::indexed(table), view(3 - from));
        REQUIRE(std::reduce(group.shares().begin(), group.shares().end()) == inner[0]);
        if (step == 0) REQUIRE(std::ranges::count(group.shares(), 0) <= 1);
        if (step != 6) continue;
        if (resident) region->update_host(view(1));
        REQUIRE_SAME(arrays[1], arrays[3]);
        table[5] += 1;
        if (resident) region->update_devices(table);
    }
    region.reset();
    REQUIRE_SAME(arrays[0], arrays[2]);
    REQUIRE_SAME(arrays[1], arrays[3]);
}

TEST_CASE("a group moves only what a device lacks", "[group]") {
    std::vector<int> values(5000);
    const Index both_ways = Acc::is_gpu ? 2 * 4 * 3000 : 0;
    strata::DeviceGroup group{Device<Acc>()};
    group.for_elements(3000, test::Increment{}, updates(values));
    REQUIRE(group.bytes_moved() == both_ways);
    {
        const strata::DataRegion region(group, values);
        for (int step = 0; step < 9; ++step) group.for_elements(3000, test::Increment{}, updates(values));
    }
    REQUIRE(group.bytes_moved() == 2 * both_ways);
    REQUIRE(test::first_wrong(5000, [&](Index i) { return test::indexed(values)[i] == (i < 3000 ? 10 : 0); }) == -1);
}

TEST_CASE("a failure on any device reaches the caller, and mistakes are refused", "[group]") {
    std::vector<int> values(100'000);
    strata::DeviceGroup group{Device<Acc>(), Device<Host>()};
    REQUIRE_ERROR(group.for_elements(100'000, FailAt{}, 0, updates(values)), "a planted failure",
                  std::string("on ") + Acc::name + " device 0");
    REQUIRE_ERROR(group.for_elements(100'000, FailAt{}, 99'999, updates(values)), "a planted failure");
    std::ranges::fill(values, 0);
    group.for_elements(100'000, FailAt{}, -1, updates(values));
    group.for_elements(0, FailAt{}, -1, updates(values));

    const View<int> all = test::indexed(values);
    const auto copy = [] STRATA_FN(Index i, View<const int> from, View<int> to) { to[i] = from[i]; };
    REQUIRE_ERROR(group.for_elements(100'001, test::Increment{}, updates(values)), "rows from 0 to 100000", "100001");
    REQUIRE_ERROR(group.for_elements(10, copy, reads(values), writes(all.sub(5, 10))), "overlaps another argument");
    strata::DataRegion region(group, all.sub(0, 10));
    REQUIRE_ERROR(group.for_elements(10, test::Increment{}, updates(values)), "overlaps one of a data region");
    REQUIRE_ERROR(region.update_host(all.sub(20, 10)), "in no region");
    REQUIRE_SAME(values, test::repeated(100'000, 1));
}

TEST_CASE("shares follow the devices' speeds", "[balance]") {
    Balance cpus({{false, 4}, {false, 12}});
    REQUIRE(simulate(cpus, 160'000, {4e5, 12e5}) < 0.103);
    // The larger slows to a quarter.
    REQUIRE(simulate(cpus, 70'000, {4e5, 3e5}) < 0.14);
    for (int launch = 0; launch < 2; ++launch) simulate(cpus, 70'000, {4e5, 3e5});
    REQUIRE(simulate(cpus, 70'000, {4e5, 3e5}) < 0.103);

    for (const double cpu : {1e3, 2e4, 3e5, 1e7}) {
        Balance mixed({{true, 500 * 132}, {false, 16}});
        double seconds = 0;
        for (int launch = 0; launch < 12; ++launch) REQUIRE((seconds = simulate(mixed, 100'000, {1e6, cpu})) < 0.105);
        REQUIRE(seconds < 1.08 * 100'000 / (1e6 + cpu));
    }
}

TEST_CASE("a set of rows agrees with a bit for each", "[balance]") {
    test::Random random(81);
    strata::detail::RowSet set;
    std::vector<int> bits(60);
    for (int round = 0; round < 500; ++round) {
        const RowRange rows{random.between(0, 60), random.between(0, 60)};
        const int adds = static_cast<int>(random.between(0, 1));
        adds == 1 ? set.add(rows) : set.remove(rows);
        std::fill_n(bits.begin() + rows.first, rows.size(), adds);
        std::vector<int> found(60, 1);
        for (const RowRange gap : set.missing({0, 60})) std::fill_n(found.begin() + gap.first, gap.size(), 0);
        REQUIRE_SAME(found, bits);
    }
}
