#include "support/support.hpp"

namespace {

struct CountVisit {
    template <class Position, int N>
    STRATA_FN void operator()(Position position, View<int, N> visits) const {
        visits[position] += 1;
    }
};

/// The buffer is one larger than the extent in each dimension, so a stray index shows.
template <int N>
void visit_each_once(const Queue& queue, Vec<N> extent) {
    INFO("extent " << strata::detail::Message({extent}).text());
    const Vec<N> larger = extent + Index{1};
    auto visits = queue.alloc<int>(larger);
    queue.fill(visits, 0);
    queue.for_elements(extent, CountVisit{}, visits);
    auto counts = queue.download(visits);
    const View<int, N> box(counts.data(), strata::detail::to_coord(extent));
    REQUIRE(test::first_wrong(larger.product(), [&](Index i) {
                const bool inside = box.contains(strata::detail::to_coord(strata::unravel(i, larger)));
                return test::indexed(counts)[i] == (inside ? 1 : 0);
            }) == -1);
}

struct Shift {
    STRATA_FN void operator()(Index i, View<int> a, View<const int> b) const {
        a[i] += 1;
        a[i] += b[i];
    }
};

struct Laplace {
    STRATA_FN void operator()(Vec<3> p, View<const int, 3> u, View<int, 3> v) const {
        v[p] = u[p - Vec{1, 0, 0}] + u[p + Vec{1, 0, 0}] + u[p - Vec{0, 1, 0}] + u[p + Vec{0, 1, 0}] +
               u[p - Vec{0, 0, 1}] + u[p + Vec{0, 0, 1}] - 6 * u[p];
    }
};

STRATA_FN void add_through_pointer(int* target, int value) { *target += value; }

#if !defined(__clang__)
// Some bodies read only those elements of `table` that they have written, which GCC cannot tell.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// Bodies that a vectoriser gets wrong if it shares a local between lanes.
template <int Kind>
struct Private {
    STRATA_FN static int compute(int x, int length) {
        int table[16];
        if constexpr (Kind == 0) {
            for (int k = 0; k < 16; ++k) table[k] = x * k + 1;
            return table[x & 15] + table[(x >> 2) & 15];
        } else if constexpr (Kind == 1) {
            for (int k = 0; k < length; ++k) table[k] = x + k;
            int sum = 0;
            for (int k = 0; k < length; ++k) sum = sum * 3 + table[length - 1 - k];
            return sum;
        } else if constexpr (Kind == 2) {
            table[x & 15] = x;
            table[(x + 1) & 15] = 2 * x;
            return table[(x + (x >> 4 & 1)) & 15];
        } else if constexpr (Kind == 3) {
            int total = x;
            for (int k = 0; k < length; ++k) table[k] = total += k;
            return total + table[length / 2];
        } else if constexpr (Kind == 4) {
            int pair[2] = {x, 1};
            pair[x & 1] += x;
            return pair[x >> 1 & 1];
        } else if constexpr (Kind == 5) {
            int total = 0;
            for (int k = 0; k < length; ++k) {
                table[(x + k) & 15] = x + k;
                total += table[(x + k / 2) & 15];
            }
            return total;
        } else {
            int first = x;
            int second = 1;
            add_through_pointer((x & 1) != 0 ? &first : &second, x);
            return first * 5 + second;
        }
    }

    STRATA_FN void operator()(Index i, int length, View<const int> in, View<int> out) const {
        out[i] = compute(in[i], length);
    }
};

template <int Kind>
void check_private(const Queue& queue) {
    INFO("kind " << Kind);
    auto values = test::Random(5).values<int>(5000, 0, 1000);
    auto out = queue.alloc<int>(5000);
    for (const int length : {1, 9}) {
        queue.for_elements(5000, Private<Kind>{}, length, queue.upload(values), out);
        auto result = queue.download(out);
        REQUIRE(test::first_wrong(5000, [&](Index i) {
                    return test::indexed(result)[i] == Private<Kind>::compute(test::indexed(values)[i], length);
                }) == -1);
    }
}

struct KeepEven {
    STRATA_FN void operator()(Index i, View<const int> in, View<int> kept, View<unsigned> count) const {
        if (in[i] % 2 == 0) kept[strata::atomic_add(count[0], 1)] = in[i];
    }
};

/// Counts the indices whose linear number is a multiple of 2^20 or the last.
template <int N>
struct MarkSome {
    STRATA_FN void operator()(Coord<N> position, Vec<N> extent, View<int> marks) const {
        const Index linear = strata::ravel(Vec<N>(position), extent);
        if (linear % (1 << 20) == 0) marks[linear >> 20] += 1;
        if (linear == extent.product() - 1) marks[marks.size() - 1] += 1;
    }
};

template <int N>
void visit_huge(const Queue& queue, Vec<N> extent) {
    const Index count = strata::ceil_div(extent.product(), 1 << 20) + 1;
    auto marks = queue.upload(test::repeated(count, 0));
    queue.for_elements(extent, MarkSome<N>{}, extent, marks);
    REQUIRE_SAME(queue.download(marks), test::repeated(count, 1));
}

struct Large {
    int values[900];
};

struct ReadLarge {
    STRATA_FN void operator()(Index i, const Large& large, View<int> out) const { out[i] = large.values[i]; }
};

void launch_lambdas(const Queue& queue, View<int> values) {
    const int scale = 3;
    queue.for_elements(values.size(), [=] STRATA_FN(Index i) { values[i] = static_cast<int>(i) * scale; });
    queue.for_elements(values.size(), [] STRATA_FN(Index i, View<int> v, int add) { v[i] += add; }, values, 1);
    queue.for_blocks(Grid<1>{2, 8}, [=] STRATA_FN(strata::Block<Acc> block) {
        block.for_grid_elements(values.size(), [&](Index i) { values[i] *= 2; });
    });
    queue.for_threads(
        Grid<1>{1, values.size()},
        [=] STRATA_FN(strata::Thread<Acc> thread, View<int> scratch) {
            scratch[thread.index()] = values[thread.index()];
            thread.sync_block();
            values[thread.index()] = scratch[values.size() - 1 - thread.index()];
        },
        strata::shared_array<int>(values.size()));
}

} // namespace

TEST_CASE("an element kernel visits each index once, whatever the shape", "[elements]") {
    const Queue queue = test::each_queue();
    for (const Index size : {0, 1, 2, 15, 63, 64, 65, 257, 1023, 1024, 1025, 70'001, 2'500'003})
        visit_each_once(queue, Vec<1>(size));
    for (const Vec<2> extent :
         {Vec{0, 5}, Vec{5, 0}, Vec{1, 1}, Vec{70'000, 1}, Vec{1, 70'000}, Vec{33, 31}, Vec{2101, 2103}})
        visit_each_once(queue, extent);
    for (const Vec<3> extent : {Vec{70'000, 1, 2}, Vec{2, 70'000, 1}, Vec{7, 9, 130}}) visit_each_once(queue, extent);
    test::Random random(6);
    for (int round = 0; round < 10; ++round)
        visit_each_once(queue, Vec<5>::generate([&](int) { return random.between(1, 7); }));
}

TEST_CASE("extents beyond 32 bits are visited once", "[large]") {
    const Queue queue;
    visit_huge(queue, Vec<1>((Index{1} << 32) + 77));
    visit_huge(queue, Vec{70'001, 61'403});
}

TEST_CASE("a bad extent throws and names the kernel", "[elements]") {
    const Queue queue = test::each_queue();
    auto visits = queue.upload(test::repeated(4, 0), Vec{2, 2});
    REQUIRE_ERROR(queue.for_elements(Vec{2, -2}, CountVisit{}, visits), "CountVisit", "{2, -2}", "negative");
    REQUIRE_ERROR(queue.for_elements(Vec{INT64_MAX, 2}, CountVisit{}, visits), "CountVisit", "overflows");
    REQUIRE_SAME(queue.download(visits), test::repeated(4, 0));
}

TEST_CASE("arguments may be the same memory", "[elements]") {
    const Queue queue = test::each_queue();
    constexpr Index size = 2'500'003;
    auto values = queue.upload(test::repeated(size, 1));
    queue.for_elements(size, Shift{}, values, values);
    REQUIRE_SAME(queue.download(values), test::repeated(size, 4));
}

TEST_CASE("a stencil reads its guard cells", "[elements]") {
    const Queue queue = test::each_queue();
    const Vec inner{165, 163, 167};
    auto values = test::Random(7).values<int>((inner + 2).product());
    const auto u = queue.upload(values, inner + 2);
    auto v = queue.alloc<int>(inner, strata::Rows::pitched);
    queue.for_elements(inner, Laplace{}, u.view().with_origin({1, 1, 1}), v);
    auto result = queue.download(v);
    constexpr Index row = 169;
    constexpr Index plane = 165 * row;
    REQUIRE(test::first_wrong(inner.product(), [&](Index i) {
                const int* const c = &test::indexed(values)[strata::ravel(strata::unravel(i, inner) + 1, inner + 2)];
                return test::indexed(result)[i] == c[-1] + c[1] + c[-row] + c[row] + c[-plane] + c[plane] - 6 * *c;
            }) == -1);
}

TEST_CASE("private arrays and locals stay private in a vectorised loop", "[elements]") {
    const Queue queue;
    check_private<0>(queue);
    check_private<1>(queue);
    check_private<2>(queue);
    check_private<3>(queue);
    check_private<4>(queue);
    check_private<5>(queue);
    check_private<6>(queue);
}

TEST_CASE("a launch reads its extent from device memory", "[elements]") {
    const Queue queue = test::each_queue();
    auto values = test::Random(8).values<int>(400'000, 0, 1000);
    auto kept = queue.upload(test::repeated(400'000, 0));
    auto count = queue.upload(std::vector{0U});
    queue.for_elements(400'000, KeepEven{}, queue.upload(values), kept, count);
    queue.for_elements(strata::extent_from(count), test::Increment{}, kept);
    Index expected = 0;
    for (const int value : values) expected += value % 2 == 0 ? value + 1 : 0;
    REQUIRE(strata::reduce(queue, kept) == expected);

    auto visits = queue.upload(test::repeated(6, 0), Vec{2, 3});
    for (const auto& extent : {std::vector{2, 2}, std::vector{0, 3}, std::vector{1, -3}})
        queue.for_elements(strata::extent_from<2>(queue.upload(extent)), CountVisit{}, visits);
    REQUIRE_ERROR(queue.wait(), "CountVisit", "-3", "negative");
    REQUIRE(queue.download(visits) == std::vector{1, 1, 0, 1, 1, 0});
    REQUIRE_ERROR(strata::extent_from<2>(count), "extent_from", "not 1");
}

TEST_CASE("arguments are copied at the launch", "[elements]") {
    const Queue queue = test::each_queue();
    auto out = queue.alloc<int>(900);
    Large large{};
    std::iota(std::begin(large.values), std::end(large.values), 0);
    const std::vector<int> expected(std::begin(large.values), std::end(large.values));
    queue.host_task(test::pause);
    queue.for_elements(900, ReadLarge{}, large, out);
    large = {};
    REQUIRE_SAME(queue.download(out), expected);
}

TEST_CASE("all three forms take lambdas", "[elements]") {
    const Queue queue = test::each_queue();
    auto values = queue.alloc<int>(4);
    launch_lambdas(queue, values);
    REQUIRE(queue.download(values) == std::vector{20, 14, 8, 2});
}
