#include "support/support.hpp"

namespace {

using IntBuffer = strata::Buffer<Acc, int>;
static_assert(!std::is_copy_constructible_v<IntBuffer>, "a copy of a const buffer could write to it");
static_assert(std::is_same_v<decltype(std::declval<const IntBuffer&>().view()), View<const int>>);
static_assert(!std::is_constructible_v<View<int>, const IntBuffer&>);

/// The same memory in each of the places that a copy can start or end.
template <int N>
struct Place {
    enum Kind : unsigned char { device, pinned, user };

    Place(const Queue& queue, test::Random& random, Kind kind, Vec<N> box) {
        const auto margin = [&](int) { return random.between(0, 2); };
        first = Vec<N>::generate(margin);
        const Coord<N> extent = strata::detail::to_coord(first + box + Vec<N>::generate(margin));
        const auto rows = random.between(0, 1) == 0 ? strata::Rows::dense : strata::Rows::pitched;
        expected = random.values<short>(Vec<N>(extent).product());
        on_host = expected;
        if (kind == device) on_device = queue.alloc<short>(extent, rows);
        if (kind == pinned) in_pinned = queue.alloc_pinned<short>(extent, rows);
        whole = kind == device ? on_device.view() : kind == pinned ? in_pinned.view() : View(on_host.data(), extent);
        queue.copy(expected, whole);
        part = whole.sub(strata::detail::to_coord(first), strata::detail::to_coord(box));
    }

    short& expected_at(Vec<N> position) {
        return test::indexed(expected)[strata::ravel(first + position, Vec<N>(whole.extent()))];
    }

    std::vector<short> expected;
    std::vector<short> on_host;
    strata::Buffer<Acc, short, N> on_device;
    strata::PinnedBuffer<Acc, short, N> in_pinned;
    View<short, N> whole;
    View<short, N> part;
    Vec<N> first;
};

template <int N>
void copy_and_fill_boxes(const Queue& queue) {
    test::Random random(N);
    for (int round = 0; round < 36; ++round) {
        const auto box = Vec<N>::generate([&](int d) { return random.between(1, d == N - 1 ? 70 : 4); });
        Place<N> from(queue, random, static_cast<typename Place<N>::Kind>(round % 3), box);
        Place<N> to(queue, random, static_cast<typename Place<N>::Kind>(round / 3 % 3), box);
        queue.copy(from.part, to.part);
        for (Index i = 0; i < box.product(); ++i)
            to.expected_at(strata::unravel(i, box)) = from.expected_at(strata::unravel(i, box));
        REQUIRE_SAME(queue.download(to.whole), to.expected);

        if (round % 3 == Place<N>::user && Acc::is_gpu) continue;
        queue.fill(from.part, -7);
        for (Index i = 0; i < box.product(); ++i) from.expected_at(strata::unravel(i, box)) = -7;
        REQUIRE_SAME(queue.download(from.whole), from.expected);
    }
}

struct Odd {
    char bytes[7];
    bool operator==(const Odd&) const = default;
};

} // namespace

TEST_CASE("data survives a round trip", "[memory]") {
    const Queue queue = test::each_queue();
    test::Random random(2);
    for (const Index size : {0, 1, 63, 1000, 3'000'001}) {
        const auto values = random.values<double>(size);
        const auto buffer = queue.upload(values);
        REQUIRE(buffer.size() == size);
        REQUIRE_SAME(queue.download(buffer), values);
    }
    const bool flags[] = {true, false, true};
    REQUIRE(queue.download(queue.upload(flags)) == std::vector<bool>{true, false, true});
}

TEST_CASE("copies and fills touch their box and nothing else", "[memory]") {
    const Queue queue = test::each_queue();
    copy_and_fill_boxes<1>(queue);
    copy_and_fill_boxes<2>(queue);
    copy_and_fill_boxes<3>(queue);
    copy_and_fill_boxes<4>(queue);
    copy_and_fill_boxes<5>(queue);
}

TEST_CASE("pitched rows are aligned for any element size", "[memory]") {
    const Queue queue = test::each_queue();
    auto buffer = queue.alloc<Odd>(Vec{3, 5}, strata::Rows::pitched);
    REQUIRE(reinterpret_cast<std::uintptr_t>(buffer.view().slice(1).data()) % 256 == 0);
    const Odd value{"strata"};
    queue.fill(buffer, value);
    REQUIRE_SAME(queue.download(buffer), test::repeated(15, value));
}

TEST_CASE("a face can be copied to a halo of the same buffer, but not onto itself", "[memory]") {
    const Queue queue = test::each_queue();
    auto field = queue.upload(std::vector{0, 1, 2, 0, 0, 3, 4, 0}, Vec{2, 4});
    const auto guarded = field.view().with_origin({0, 1});
    queue.copy(guarded.sub({0, 1}, {2, 1}), guarded.sub({0, -1}, {2, 1}));
    REQUIRE_ERROR(queue.copy(field.sub({0, 0}, {2, 2}), field.sub({0, 1}, {2, 2})), "overlap");
    REQUIRE(queue.download(guarded) == std::vector{2, 1, 2, 0, 4, 3, 4, 0});
}

TEST_CASE("empty requests do nothing and bad ones throw", "[memory]") {
    const Queue queue = test::each_queue();
    auto empty = queue.alloc<int>(Vec{4, 0});
    auto other = queue.alloc<int>(Vec{4, 0}, strata::Rows::pitched);
    queue.fill(empty, 1);
    queue.copy(empty, other);
    REQUIRE(queue.download(other).empty());

    auto wide = queue.upload(std::vector{1, 2, 3, 4, 5, 6}, Vec{2, 3});
    auto tall = queue.alloc<int>(Vec{3, 2});
    REQUIRE_ERROR(queue.copy(tall, wide), "copy", "{3, 2}", "{2, 3}");
    REQUIRE_ERROR(queue.copy(std::vector{1, 2}, wide), "2 elements", "{2, 3}");
    REQUIRE_ERROR(queue.upload(std::vector{1, 2}, Vec{3, 3}), "upload", "2 elements");
    REQUIRE_ERROR(queue.alloc<int>(-1), "alloc", "-1", "negative");
    REQUIRE_ERROR(queue.alloc<int>(Vec{0, -1}), "negative");
    REQUIRE_ERROR(queue.alloc<double>(Index{1} << 61), "overflows");
    REQUIRE_ERROR(queue.alloc<char>(Vec{Index{1} << 32, Index{1} << 32}), "overflows");
    REQUIRE_ERROR(queue.alloc<char>(Vec{Index{1} << 56, 1}, strata::Rows::pitched), "overflows");
    REQUIRE_ERROR(queue.alloc<char>(Index{1} << 50), "out of", std::to_string(Index{1} << 50), "are free");
    REQUIRE(queue.download(wide) == std::vector{1, 2, 3, 4, 5, 6});
}

TEST_CASE("a moved buffer keeps its memory and leaves an empty one", "[memory]") {
    const Queue queue = test::each_queue();
    auto first = queue.upload(std::vector{1, 2});
    auto second = queue.upload(std::vector{3});
    std::swap(first, second);
    IntBuffer& same = second;
    second = std::move(same);
    const IntBuffer taken = std::exchange(first, {});
    REQUIRE(first.empty());
    REQUIRE(queue.download(taken) == std::vector{3});
    REQUIRE(queue.download(second) == std::vector{1, 2});
}

TEST_CASE("kernels reach pinned memory directly", "[memory]") {
    const Queue queue = test::each_queue();
    auto pinned = queue.alloc_pinned<int>(1000);
    std::iota(pinned.data(), pinned.data() + 1000, 0);
    queue.for_elements(1000, test::Increment{}, pinned);
    queue.wait();
    REQUIRE(test::first_wrong(1000, [&](Index i) { return pinned.view()[i] == i + 1; }) == -1);
}
