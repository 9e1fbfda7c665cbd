// Correct idioms that resemble bugs, bugs that resemble idioms, and suppressions.
#include "checked/planted.hpp"

#include <strata/runtime.hpp>

namespace {

struct WithTwoArrays {
    struct Shared {
        int first[64];
        int second[64];
    };
};

struct OverrunMember : WithTwoArrays {
    int offset;

    void operator()(auto thread, Shared& shared, planted::In /*in*/, planted::Out /*out*/) const {
        int* const array = offset > 0 ? shared.first : shared.second;
        array[thread.index() + offset] = 1; // overruns a member
        thread.sync_block();
    }
};

struct FillBothMembers : WithTwoArrays {
    int count;

    void operator()(auto thread, Shared& shared, planted::In /*in*/, planted::Out out) const {
        for (int k = 0; k < count; ++k) (k == 0 ? shared.first : shared.second)[thread.index()] = k;
        thread.sync_block();
        out[thread.global_index()] = shared.second[0];
    }
};

/// Lanes from 2 on read sums of warps that do not exist.
struct ScanWarpSums : planted::WithTile {
    int result_lane;

    void operator()(auto thread, Shared& shared, planted::In /*in*/, planted::Out out) const {
        if (thread.warp().lane() == 0) shared.tile[thread.warp().index()] = 1;
        thread.sync_block();
        if (thread.index() >= 32) return;
        int sum = shared.tile[thread.index()]; // reads absent warps
        sum += thread.warp().shuffle_up(sum, 1);
        if (thread.index() == result_lane) out[thread.block_index()] = sum;
    }
};

struct WaitForAllBlocks {
    bool is_volatile;

    void operator()(auto thread, planted::In /*in*/, planted::Out out) const {
        if (thread.index() != 0) return;
        strata::atomic_add(out[0], 1);
        const volatile int& counter = out[0];
        while ((is_volatile ? counter : strata::atomic_load(out[0])) < 2) continue; // spins
    }
};

struct UseDeviceHeap {
    Index index;

    void operator()(auto thread, planted::In /*in*/, planted::Out out) const {
        int* volatile values = new int[4];
        values[index] = 5;
        out[thread.global_index()] = values[index];
        delete[] values;
    }
};

struct SetFlag {
    void operator()(auto /*thread*/, planted::In /*in*/, planted::Out out) const {
        out[0] = 1; // sets a flag
    }
};

struct SetEvenElements {
    void operator()(Index i, View<int> values) const { values[2 * i] = 1; }
};

} // namespace

TEST_CASE_METHOD(planted::Bench, "a pointer that runs into another member of Shared is found", "[idioms]") {
    for (const int offset : {1, -2}) {
        threads(OverrunMember{{}, offset});
#if __has_builtin(__builtin_structured_binding_size)
        REQUIRE_FOUND("overrun of a Shared member", planted::line_of("overruns a member"));
#endif
    }
    threads(FillBothMembers{{}, 2});
    REQUIRE(queue.download(out)[0] == 1);
}

TEST_CASE_METHOD(planted::Bench, "an uninitialised read counts only if a result depends on it", "[idioms]") {
    threads(ScanWarpSums{{}, 1});
    REQUIRE(queue.download(out)[1] == 2);
    threads(ScanWarpSums{{}, 2});
    REQUIRE_FOUND("uninitialised memory", planted::line_of("reads absent warps"));
}

TEST_CASE_METHOD(planted::Bench, "a spin-wait ends with a message", "[idioms]") {
    threads(WaitForAllBlocks{GENERATE(false, true)});
    REQUIRE_FOUND("spin-wait", planted::line_of("spins"));
}

TEST_CASE_METHOD(planted::Bench, "new in a kernel gives device memory with bounds", "[idioms]") {
    threads(UseDeviceHeap{3});
    REQUIRE(queue.download(out)[127] == 5);
    threads(UseDeviceHeap{4});
    REQUIRE_FOUND("access out of bounds", "16 bytes");
}

TEST_CASE_METHOD(planted::Bench, "a suppression hides the finding that it names, and no other", "[idioms]") {
    const Acc::Settings original = Acc::settings();
    Acc::configure({.suppress = "OtherKernel;SetFlag: race"});
    threads(SetFlag{});
    CHECK(queue.download(out)[0] == 1);
    Acc::configure({.suppress = "SetFlag: uninitialised"});
    threads(SetFlag{});
    REQUIRE_FOUND("race", planted::line_of("sets a flag"));
    Acc::configure(original);
}

TEST_CASE_METHOD(planted::Bench, "more shared memory than a GPU has is refused", "[idioms]") {
    const auto ignore = [](auto /*thread*/, View<char> /*shared*/) {};
    REQUIRE_ERROR(queue.for_threads(Grid<1>{1, 1}, ignore, strata::shared_array<char>(226 << 10)), "231424", "230400");
}

TEST_CASE_METHOD(planted::Bench, "elements of a writes array that stay unwritten are found", "[idioms]") {
    std::vector<int> values(64, 7);
    const auto write_half = [&] {
        const strata::Mirror mirror(queue, strata::writes(values));
        queue.for_elements(32, SetEvenElements{}, mirror);
    };
    REQUIRE_ERROR(write_half(), "uninitialised");
    REQUIRE(values[1] == 7);
}

TEST_CASE("host code may use what libstdc++ annotates for ThreadSanitizer", "[idioms]") {
    std::atomic<std::shared_ptr<int>> pointer;
    pointer.store(std::make_shared<int>(3));
    REQUIRE(*pointer.load() == 3);
}
