#include "support/layouts.hpp"

#include <bit>

namespace {

struct ByLastDigits {
    STRATA_FN bool operator()(int a, int b) const { return a % 1000 < b % 1000; }
};

/// The values are the places from which the keys came.
template <class T, class Order, class Reference>
void check_by_key(const Queue& queue, const std::vector<T>& keys, Order order, Reference reference) {
    std::vector<int> places(keys.size());
    std::iota(places.begin(), places.end(), 0);
    test::Embedded on_keys(queue, keys);
    test::Embedded on_places(queue, places);
    strata::stable_sort_by_key(queue, on_keys.view, on_places.view, order);
    const auto key_at = [&](int place) { return keys[static_cast<std::size_t>(place)]; };
    const auto is_number = [&](int place) { return !std::isnan(static_cast<double>(key_at(place))); };
    const auto numbers = std::stable_partition(places.begin(), places.end(), is_number) - places.begin();
    std::stable_sort(places.begin(), places.begin() + numbers,
                     [&](int a, int b) { return reference(key_at(a), key_at(b)); });
    auto got_places = on_places.download();
    auto got_keys = on_keys.download();
    using Bits = strata::simd::Unsigned<sizeof(T)>;
    REQUIRE(test::first_wrong(on_keys.view.size(), [&](Index i) {
                return std::bit_cast<Bits>(test::indexed(got_keys)[i]) ==
                       std::bit_cast<Bits>(key_at(test::indexed(got_places)[i]));
            }) == -1);
    std::sort(got_places.begin() + numbers, got_places.end());
    REQUIRE_SAME(got_places, places);
}

template <class Check>
void for_each_input(const Check& check) {
    test::Random random(61);
    for (const Index size : test::sizes()) {
        for (const test::Spread spread : test::spreads) {
            CAPTURE(size, static_cast<int>(spread));
            check(random, size, spread);
        }
    }
}

} // namespace

TEMPLATE_TEST_CASE("sort agrees with std::sort for any distribution", "[sort]", std::int8_t, unsigned, std::int64_t) {
    const Queue queue;
    for_each_input([&](test::Random& random, Index size, test::Spread spread) {
        auto keys = test::spread_values<TestType>(random, size, spread);
        test::Embedded sorted(queue, keys);
        strata::sort(queue, sorted.view);
        std::sort(keys.begin(), keys.end());
        REQUIRE_SAME(sorted.download(), keys);
    });
}

TEST_CASE("sorting floats by key is stable, with equal zeros and with NaN last", "[sort]") {
    const Queue queue;
    for_each_input([&](test::Random& random, Index size, test::Spread spread) {
        auto keys = test::spread_values<float>(random, size, spread);
        const float specials[] = {0.0F, -0.0F, NAN, -NAN, HUGE_VALF, -HUGE_VALF, 1e-45F};
        for (Index k = 0; k < size / 4 && spread < test::Spread::outlier && spread != test::Spread::sorted; ++k)
            test::indexed(keys)[random.between(0, size - 1)] = specials[k % 7];
        if (size % 2 == 1) check_by_key(queue, keys, strata::Less{}, std::less{});
        if (size % 2 == 0 || size == 20'011)
            check_by_key(queue, std::vector<double>(keys.begin(), keys.end()), strata::Greater{}, std::greater{});
    });
    check_by_key(queue, std::vector{-NAN, -NAN, -NAN}, strata::Less{}, std::less{});
}

TEST_CASE("users' orders sort, and stably where asked", "[sort]") {
    const Queue queue = test::async_queue();
    for_each_input([&](test::Random& random, Index size, test::Spread spread) {
        auto keys = test::spread_values<int>(random, std::min<Index>(size, 50'001), spread);
        check_by_key(queue, keys, ByLastDigits{}, ByLastDigits{});
        test::Embedded sorted(queue, keys);
        strata::sort(queue, sorted.view, ByLastDigits{});
        auto got = sorted.download();
        REQUIRE(std::is_sorted(got.begin(), got.end(), ByLastDigits{}));
        std::sort(got.begin(), got.end());
        std::sort(keys.begin(), keys.end());
        REQUIRE_SAME(got, keys);
    });
}

TEST_CASE("a box is sorted in row-major order, and bad arguments leave it alone", "[sort]") {
    const Queue queue;
    auto keys = test::Random(62).values<unsigned>(91 * 53, 0, 1e9);
    test::Embedded box(queue, keys, Vec{91, 53});
    REQUIRE_ERROR(strata::stable_sort_by_key(queue, box.view, box.view), "overlaps");
    REQUIRE_ERROR(strata::stable_sort_by_key(queue, box.view, queue.alloc<unsigned>(Vec{91, 52})),
                  "{91, 53} and {91, 52}");
    REQUIRE_SAME(box.download(), keys);
    strata::stable_sort(queue, box.view);
    std::sort(keys.begin(), keys.end());
    REQUIRE_SAME(box.download(), keys);
}

TEST_CASE("sorts need one extra copy, however many are queued", "[sort][reuse]") {
    const Queue queue = test::async_queue();
    auto keys = queue.upload(test::Random(63).values<unsigned>(1 << 21, 0, 4e9));
    strata::Pool& pool = queue.device().pool();
    pool.trim();
    for (int round = 0; round < 5; ++round) strata::sort(queue, keys);
    REQUIRE(pool.statistics().cached_bytes < keys.size() * 5);
}
