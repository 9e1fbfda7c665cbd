// Kernels whose accesses within one index depend on each other, directly or through aliased arguments.
#include "support/support.hpp"

#include <array>

namespace aliasing_test {

struct EulerFlux {
    STRATA_FN void operator()(Index i, int axis, View<const float> velocity, View<float, 2> flux) const {
        flux(i, 0) = velocity[i];
        flux(i, 1) = velocity[i] * velocity[i];
        flux(i, 2) = 0;
        flux(i, 1 + axis) += 100;
        flux(i, 3) = 350 * velocity[i];
    }
};

struct ReadTemporary {
    STRATA_FN static std::array<int, 8> make_ring(int head, int first) {
        std::array<int, 8> ring;
        for (int k = 0; k < 8; ++k) ring[static_cast<unsigned>(head + k) % 8] = first + k;
        return ring;
    }

    STRATA_FN void operator()(Index i, View<const int> heads, View<int> out) const {
        out[i] = make_ring(heads[i], static_cast<int>(100 * i))[0];
    }
};

struct HoldsPointers {
    struct {
        int* pointer;
    } entries[2];
    STRATA_FN int& operator[](Index i) const { return entries[1].pointer[i]; }
};

/// Gives 3 only if the store through `second` is seen through `first`.
struct StoreThroughBoth {
    template <class Second>
    STRATA_FN void operator()(Index i, View<int> first, Second second) const {
        first[i] = 1;
        second[i] = 2;
        first[i] += 1;
    }
};

struct StoreThroughMember {
    View<int> second;
    STRATA_FN void operator()(Index i, View<int> first) const { StoreThroughBoth{}(i, first, second); }
};

struct StoreThroughElement {
    STRATA_FN void operator()(Index i, View<int> first, View<int* const> pointers) const {
        StoreThroughBoth{}(i, first, pointers[0]);
    }
};

/// Each step reads, through a window that slides down the rows, what the step before it wrote.
struct AccumulateDownWindow {
    STRATA_FN void operator()(Index column, View<int, 2> table) const {
        for (Index row = 0; row + 1 < table.extent(0); ++row) {
            const View<int, 2> window = table.sub({row, column}, {2, 1});
            window(1, 0) += window(0, 0);
        }
    }
};

TEST_CASE("a store at a run-time column keeps its order among the stores to its row", "[aliasing]") {
    const Queue queue;
    const Index row_count = 4099;
    const int axis = GENERATE(0, 1);
    auto flux = queue.alloc<float>(Vec{row_count, 4});
    queue.for_elements(row_count, EulerFlux{}, axis, queue.upload(test::repeated(row_count, 2.0F)), flux);
    std::vector<float> expected;
    for (Index row = 0; row < row_count; ++row)
        expected.insert(expected.end(), {2, axis == 0 ? 104.0F : 4.0F, axis == 1 ? 100.0F : 0.0F, 700});
    REQUIRE_SAME(queue.download(flux), expected);
}

TEST_CASE("each index has its own copy of a temporary array", "[aliasing]") {
    const Queue queue;
    const Index size = 4099;
    std::vector<int> heads = test::Random(1).values<int>(size, 0, 8);
    auto out = queue.alloc<int>(size);
    queue.for_elements(size, ReadTemporary{}, queue.upload(heads), out);
    std::vector<int> expected(heads.size());
    for (Index i = 0; i < size; ++i)
        test::indexed(expected)[i] = static_cast<int>(100 * i) + (8 - test::indexed(heads)[i]) % 8;
    REQUIRE_SAME(queue.download(out), expected);
}

TEST_CASE("a view may alias any other pointer that the kernel receives", "[aliasing]") {
    const Queue queue;
    const Index size = 1031;
    auto values = queue.alloc<int>(size);
    queue.fill(values, 0);
    SECTION("a second view") { queue.for_elements(size, StoreThroughBoth{}, values, values); }
    SECTION("a raw pointer") { queue.for_elements(size, StoreThroughBoth{}, values, values.data()); }
    SECTION("a pointer nested in a struct") {
        queue.for_elements(size, StoreThroughBoth{}, values, HoldsPointers{{{nullptr}, {values.data()}}});
    }
    SECTION("a member of the kernel") { queue.for_elements(size, StoreThroughMember{values.view()}, values); }
    SECTION("a pointer in another view") {
        queue.for_elements(size, StoreThroughElement{}, values, queue.upload(std::vector<int*>{values.data()}));
    }
    REQUIRE_SAME(queue.download(values), test::repeated(size, 3));
}

TEST_CASE("overlapping sub-views of an argument see each other's stores", "[aliasing]") {
    const Queue queue;
    const Vec extent{67, 35};
    auto table = queue.alloc<int>(extent);
    queue.fill(table, 1);
    queue.for_elements(extent[1], AccumulateDownWindow{}, table);
    std::vector<int> expected;
    for (int row = 0; row < extent[0]; ++row) expected.insert(expected.end(), 35, row + 1);
    REQUIRE_SAME(queue.download(table), expected);
}

} // namespace aliasing_test
