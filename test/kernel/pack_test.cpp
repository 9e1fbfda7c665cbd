#include "support/support.hpp"

namespace {

using strata::Pack;

/// The same body runs on the host for scalars, which is the reference.
struct Arithmetic {
    template <class T>
    STRATA_FN void operator()(auto i, View<const T> a, View<const T> b, View<T, 2> out) const {
        using strata::convert;
        const auto x = a[i];
        const auto y = b[i];
        out(0, i) = convert<T>(x * y - x + T{3});
        out(1, i) = convert<T>(x / y);
        out(2, i) = strata::select(x < y && !(x == T{7}), x, y);
        out(3, i) = strata::clamp(x, T{3}, strata::max(y, T{5}));
        out(4, i) = convert<T>(convert<std::int16_t>(convert<double>(x) * 2.5));
        out(5, i) = strata::select(convert<double>(x) >= 5.5 || y != T{2}, x, T{1});
        out(6, i) = convert<T>(strata::index_as<int>(i) % 100);
        if constexpr (std::is_integral_v<T>) out(7, i) = convert<T>(((x << 2) ^ (y >> 1)) | (x % y));
        else out(7, i) = strata::fma(x, y, -x);
        auto copy = out(8, i);
        out(8, i) += y;
        copy = x;
        out(9, i) = copy;
    }
};

template <int W>
struct ThroughPointers {
    template <class T, class I>
    STRATA_FN void operator()(Index /*i*/, View<const T> in, View<const I> order, View<T, 2> out) const {
        const auto values = strata::load<W>(&in[1]);
        const auto indices = strata::load<W>(order.data());
        const auto chosen = indices % 3 != 0;
        strata::store(&out(0, 1), values);
        strata::store_streaming(&out(1, 0), strata::load<W>(in.data()));
        strata::store(&out(2, 1), values, chosen);
        strata::store(&out(3, 0), strata::load(&in[1], chosen));
        strata::store(&out(4, 0), strata::gather(in.data(), indices, chosen));
        strata::scatter(&out(5, 0), indices, values, chosen);
        out.slice(6)[indices] = in[indices] + values;
        out(7, 0) = static_cast<T>(strata::reduce_lanes(values));
        out(7, 1) = strata::reduce_lanes(values, strata::Max{});
        out(7, 2) = static_cast<T>(strata::any(values > T{1}) + 2 * strata::all(values > T{1}));
        out(7, 3) = values[W - 1];
    }
};

template <class T, class I, int W>
void check_pointers() {
    const Queue queue;
    test::Random random(35 + W);
    auto in = random.values<T>(W + 1, 0, 4);
    auto order = random.values<I>(W, 0, W);
    auto expected = test::repeated<T>(8 * 128, 9);
    auto out = queue.upload(expected, Vec{8, 128});
    const auto values = queue.upload(in);
    const auto indices = queue.upload(order);
    queue.for_elements(1, ThroughPointers<W>{}, values, indices, out);

    const View wanted(expected.data(), out.extent());
    const View<T> given = test::indexed(in);
    for (Index k = 0; k < W; ++k) {
        const Index index = test::indexed(order)[k];
        wanted(0, k + 1) = given[k + 1];
        wanted(1, k) = given[k];
        wanted(3, k) = index % 3 != 0 ? given[k + 1] : 0;
        wanted(4, k) = index % 3 != 0 ? given[index] : 0;
        if (index % 3 != 0) wanted(2, k + 1) = wanted(5, index) = given[k + 1];
        wanted(6, index) = static_cast<T>(given[index] + given[k + 1]);
    }
    const auto [least, most] = std::minmax_element(in.begin() + 1, in.end());
    auto got = queue.download(out);
    wanted(7, 0) = got[7 * 128];
    wanted(7, 1) = *most;
    wanted(7, 2) = static_cast<T>((*most > 1) + 2 * (*least > 1));
    wanted(7, 3) = in.back();
    REQUIRE(std::abs(static_cast<double>(wanted(7, 0)) - std::accumulate(in.begin() + 1, in.end(), 0.0)) < 1e-4);
    REQUIRE_SAME(got, expected);
}

template <int W>
struct TransposeSquare {
    STRATA_FN void operator()(Index /*i*/, View<float, 2> square) const {
        Pack<float, W> rows[static_cast<unsigned>(W)];
        for (int k = 0; k < W; ++k) rows[k] = strata::load<W>(&square(k, 0));
        strata::transpose(rows);
        for (int k = 0; k < W; ++k) strata::store(&square(k, 0), rows[k]);
    }
};

struct TransposeInPacks {
    STRATA_FN void operator()(auto block, View<const float, 2> in, View<float, 2> out, View<float, 2> back) const {
        strata::for_packs<float>(block, out.extent(),
                                 [&](auto p) { strata::store_streaming(out, p, strata::transposed(in, p)); });
        strata::for_packs<float>(block, out.extent(), [&](auto p) { strata::transposed(back, p) = out[p]; });
        strata::for_packs<float>(block, back.extent(0),
                                 [&](auto rows) { back(rows, 3) += back(rows, 3) - in(rows, 3); });
    }
};

} // namespace

TEMPLATE_TEST_CASE("one body gives the same for packs as for scalars, at any length and alignment", "[pack]",
                   std::uint8_t, std::int16_t, int, std::uint64_t, float, double) {
    using T = TestType;
    const Queue queue;
    const Index size = GENERATE(0, 1, 63, 64, 1001);
    test::Random random(34);
    const auto a = random.values<int>(size + 1, 0, 12);
    const auto b = random.values<int>(size, 1, 12);
    const std::vector<T> xs(a.begin(), a.end());
    const std::vector<T> ys(b.begin(), b.end());
    auto expected = test::repeated<T>(10 * (size + 3), 42);
    auto out = queue.upload(expected, Vec{10, size + 3});
    const auto x = queue.upload(xs);
    const auto y = queue.upload(ys);
    strata::for_packs<T>(queue, size, Arithmetic{}, x.sub(1, size), y, out);
    for (Index i = 0; i < size; ++i)
        Arithmetic{}(i, View(xs.data() + 1, size), View(ys.data(), size), View(expected.data(), out.extent()));
    REQUIRE_SAME(queue.download(out), expected);
}

TEST_CASE("packs of any width load, store, gather, scatter and reduce", "[pack]") {
    check_pointers<float, int, 1>();
    check_pointers<float, Index, 4>();
    check_pointers<float, int, 32>();
    check_pointers<int, Index, 16>();
    check_pointers<double, int, 8>();
    check_pointers<double, Index, 16>();
    check_pointers<std::uint8_t, std::uint8_t, 64>();
}

TEMPLATE_TEST_CASE_SIG("a square of packs is transposed", "[pack]", ((int W), W), 4, 16) {
    const Queue queue;
    auto values = test::Random(41).values<float>(W * W);
    auto square = queue.upload(values, Vec{W, W});
    queue.for_elements(1, TransposeSquare<W>{}, square);
    auto turned = queue.download(square);
    REQUIRE(test::first_wrong(W * W, [&](Index i) {
                return test::indexed(turned)[i] == test::indexed(values)[i % W * W + i / W];
            }) == -1);
}

TEST_CASE("a phase in packs reads and writes columns", "[pack]") {
    const Queue queue;
    auto values = test::Random(36).values<float>(37 * 21);
    auto out = queue.alloc<float>(Vec{21, 37});
    auto back = queue.alloc<float>(Vec{37, 21});
    queue.for_blocks(Grid<1>{1, 64}, TransposeInPacks{}, queue.upload(values, back.extent()), out, back);
    auto turned = queue.download(out);
    REQUIRE(test::first_wrong(37 * 21, [&](Index i) {
                return test::indexed(turned)[i] == test::indexed(values)[i % 37 * 21 + i / 37];
            }) == -1);
    REQUIRE_SAME(queue.download(back), values);
}
