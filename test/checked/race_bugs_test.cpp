// Planted bugs: races, phase rules, barriers and warps. Each kind has a correct twin that must pass.
#include "checked/planted.hpp"

namespace planted {

TEST_CASE_METHOD(Bench, "races between the calls of an element kernel are found", "[races]") {
    SECTION("a histogram without atomics") {
        queue.for_elements(
            256,
            [](Index i, Out bins) {
                bins[i % 100] += 1; // count
            },
            out);
        REQUIRE_FOUND("race: index 100", "byte 0 (element 0) of buffer", "which index 0 wrote", line_of("count"),
                      "the calls of an element kernel have no order");
    }
    SECTION("a stencil in place") {
        queue.for_elements(
            Vec{15, 16}, [](Vec<2> p, View<int, 2> a) { a[p] = a[p + Vec{1, 0}]; }, View(out.data(), Vec{16, 16}));
        REQUIRE_FOUND("race: index {1, 0} writes byte 64", "which index {0, 0} read");
    }
    SECTION("an atomic and a plain read") {
        queue.for_elements(8, [](Index i, Out a) { i < 7 ? strata::atomic_add(a[0], 1) : a[1] = a[0]; }, out);
        REQUIRE_FOUND("index 7 reads", "atomically updated");
    }
    SECTION("block scope outside a block") {
        queue.for_elements(8, [](Index, Out a) { strata::atomic_add(a[0], 1, strata::block_scope); }, out);
        REQUIRE_FOUND("block scope is atomic only within one block");
    }
    SECTION("a word and one of its bytes") {
        queue.for_elements(
            2, [](Index i, int* a) { i == 0 ? * a = 1 : reinterpret_cast<char*>(a)[3] = 1; }, out.data());
        REQUIRE_FOUND("index 1 writes byte 3", "index 0 wrote");
    }
    SECTION("but not neighbouring bytes") {
        queue.for_elements(1024, [](Index i, char* a) { a[i] = 1; }, reinterpret_cast<char*>(out.data()));
        REQUIRE_SAME(queue.download(out), test::repeated(256, 0x01010101));
    }
}

/// Reverses twice through one tile. Of its three barriers, `missing` names the one to leave out.
struct ReverseTwice : WithTile {
    int missing;

    void operator()(auto thread, Shared& shared, In in, Out out) const {
        const Index t = thread.index();
        shared.tile[t] = in[thread.global_index()]; // load
        if (missing != 0) thread.sync_block();
        const int value = shared.tile[63 - t]; // turn
        if (missing != 1) thread.sync_block();
        shared.tile[t] = value; // reload
        if (missing != 2) thread.sync_block();
        out[thread.global_index()] = shared.tile[63 - t];
    }
};

/// The last steps of a sum, written for warps that run in lockstep.
struct WarpSum : WithTile {
    bool syncs;

    void operator()(auto thread, Shared& shared, In in, Out out) const {
        const Index t = thread.index();
        shared.tile[t] = in[t];
        thread.sync_block();
        for (int step = 32; step > 0 && t < 32; step /= 2) {
            if (t < step) shared.tile[t] += shared.tile[t + step];
            if (syncs) thread.warp().sync();
        }
        if (t == 0) out[thread.block_index()] = shared.tile[0];
    }
};

struct AcrossWarps : WithTile {
    void operator()(auto thread, Shared& shared, In in, Out out) const {
        shared.tile[thread.index()] = in[0];
        thread.warp().sync();
        out[thread.global_index()] = shared.tile[thread.index() % 32];
    }
};

/// The block that finishes last adds up the results of all.
struct LastBlockSums {
    bool fences;

    void operator()(auto thread, In /*in*/, Out out) const {
        if (thread.index() != 0) return;
        out[thread.block_index()] = 5;
        if (fences) strata::atomic_fence();
        if (strata::atomic_add(out[9], 1) == 0) return;
        if (fences) strata::atomic_fence();
        out[2] = out[0] + out[1];
    }
};

TEST_CASE_METHOD(Bench, "races in thread kernels are found", "[races]") {
    SECTION("a read before the write") {
        threads(ReverseTwice{{}, 0});
        REQUIRE_FOUND("ReverseTwice: race: thread 32 of block", "(element 32) of shared memory", "which thread 31 of",
                      line_of("load"), line_of("turn"), "no barrier lies between them");
    }
    SECTION("a write before the read") {
        threads(ReverseTwice{{}, 1});
        REQUIRE_FOUND("race: thread 32", "reads byte 124", line_of("turn"), line_of("reload"));
    }
    SECTION("but not with all barriers") {
        threads(ReverseTwice{{}, -1});
        REQUIRE_SAME(queue.download(out.sub(0, 128)), queue.download(in.sub(0, 128)));
    }
    SECTION("lanes are not in lockstep") {
        threads(WarpSum{{}, false});
        REQUIRE_FOUND("WarpSum: race: thread 1 of", "which thread 0 of");
    }
    SECTION("but not with warp.sync") {
        threads(WarpSum{{}, true});
        REQUIRE(queue.download(out)[1] == strata::reduce(queue, in.sub(0, 64)));
    }
    SECTION("warp.sync does not reach another warp") {
        threads(AcrossWarps{});
        REQUIRE_FOUND("race: thread 32 of", "which thread 0 of");
    }
    SECTION("a barrier does not reach another block") {
        threads([](auto thread, In, Out b) {
            b[thread.global_index()] = 1;
            thread.sync_block();
            b[128 + thread.global_index()] = b[127 - thread.global_index()];
        });
        REQUIRE_FOUND("of block 0", "of block 1", "blocks have no order");
    }
    SECTION("a handover without fences") {
        threads(LastBlockSums{false});
        REQUIRE_FOUND("LastBlockSums: race", "blocks have no order");
    }
    SECTION("but not with them") {
        threads(LastBlockSums{true});
        REQUIRE(queue.download(out)[2] == 10);
    }
}

struct SkippedBarrier : WithTile {
    void operator()(auto block, Shared& shared, In in, Out out) const {
        block.for_elements(64, [&](Index k) { shared.tile[k] = in[k]; }, strata::no_barrier);
        block.for_elements(64, [&](Index k) { out[block.index() * 64 + k] = shared.tile[63 - k]; });
    }
};

struct ReadBetweenPhases : WithTile {
    void operator()(auto block, Shared& shared, In in, Out out) const {
        block.once([&] { shared.total = in[0]; });
        const int total = shared.total; // between
        block.once([&] { out[block.index()] = total; });
    }
};

TEST_CASE_METHOD(Bench, "races and broken rules in block kernels are found", "[phases]") {
    SECTION("no_barrier before a reader") {
        blocks(SkippedBarrier{});
        REQUIRE_FOUND("SkippedBarrier: race: thread 32 of", "(index 32) writes", "no barrier lies between them");
    }
    SECTION("two calls of one thread") {
        queue.for_blocks(
            Grid<1>{1, 1}, [](auto block, Out b) { block.for_elements(2, [&](Index k) { b[k + 1] = b[k]; }); }, out);
        REQUIRE_FOUND("(index 1) reads byte 4", "the calls for different indices have no order");
    }
    SECTION("two blocks write one place") {
        blocks([](auto block, In, Out b) { block.once([&] { b[0] = 1; }); });
        REQUIRE_FOUND("race: thread 0 of block", "blocks have no order");
    }
    SECTION("a phase sums into a local") {
        blocks([](auto block, In a, Out b) {
            int sum = 0;
            block.for_elements(64, [&](Index k) { sum += a[k]; }); // captured
            block.once([&] { b[block.index()] = sum; });
        });
        REQUIRE_FOUND("a phase writes a captured local: thread 0 of block", line_of("captured"));
    }
    SECTION("once sets a local") {
        blocks([](auto block, In a, Out b) {
            int first = 0;
            block.once([&] { first = a[0]; });
            block.for_threads([&](auto thread) { b[thread.global_index()] = first; });
        });
        REQUIRE_FOUND("a phase writes a captured local");
    }
    SECTION("code between phases writes") {
        blocks([](auto block, In, Out b) {
            b[block.index()] = 1; // side effect
        });
        REQUIRE_FOUND("side effect between phases: thread 0 of block", line_of("side effect"));
    }
    SECTION("code between phases counts") {
        blocks([](auto, In, Out b) { strata::atomic_add(b[0], 1); });
        REQUIRE_FOUND("side effect between phases", "atomically updates");
    }
    SECTION("code between phases reads the tile") {
        blocks(ReadBetweenPhases{});
        REQUIRE_FOUND("code between phases reads what a phase wrote", line_of("between"));
    }
    SECTION("a phase holds another") {
        blocks([](auto block, In, Out) { block.for_threads([&](auto) { block.for_threads([](auto) {}); }); });
        REQUIRE_FOUND("a phase inside a phase");
    }
}

TEST_CASE_METHOD(Bench, "threads that fail to meet are found", "[meetings]") {
    SECTION("a barrier in each branch") {
        threads([](auto thread, In, Out) {
            // NOLINTNEXTLINE(bugprone-branch-clone)
            if (thread.index() < 10) thread.sync_block(); // the few
            else thread.sync_block();                     // the many
        });
        REQUIRE_FOUND("threads meet at different barriers: thread 10 of", line_of("the many"), "and thread 0 of",
                      line_of("the few"));
    }
    SECTION("a barrier in a loop of uneven length") {
        threads([](auto thread, In, Out) {
            for (Index k = thread.index(); k < 100; k += 64) thread.sync_block();
            thread.sync_block();
        });
        REQUIRE_FOUND("threads meet at different barriers: thread 36 of");
    }
    SECTION("a collective in a branch") {
        threads([](auto thread, In, Out) {
            if (thread.index() > 0) strata::block_reduce(thread, 1);
            thread.sync_block();
        });
        REQUIRE_FOUND("threads meet at different barriers: thread 1 of");
    }
    SECTION("a collective after a return") {
        threads([](auto thread, In, Out) {
            if (thread.index() < 50) strata::block_reduce(thread, 1); // few sum
        });
        REQUIRE_FOUND("a collective lacks threads", line_of("few sum"), "thread 50 of block", "has returned");
    }
    SECTION("a vote in a branch") {
        threads([](auto thread, In, Out) {
            if (thread.index() % 32 < 16) thread.warp().any(true); // few vote
            thread.sync_block();
        });
        REQUIRE_FOUND("a warp operation lacks lanes: thread 0 of", line_of("few vote"), "thread 16 of", "another call");
    }
    SECTION("a shuffle from a lane that has returned") {
        threads([](auto thread, In a, Out b) {
            if (thread.index() >= 20) return;
            b[thread.global_index()] = thread.warp().shuffle_down(a[0], 16);
        });
        REQUIRE_FOUND("thread 4 of", "from thread 20 of", "which has returned");
    }
}

namespace {

struct Settings {
    ~Settings() { Acc::configure(before); }
    Acc::Settings before = Acc::settings();
};

std::vector<Index> order_of_blocks(std::uint64_t seed) {
    Acc::configure({.seed = seed});
    const Queue queue;
    auto order = queue.upload(test::repeated<Index>(101, 0));
    queue.for_blocks(
        Grid<1>{100, 1},
        [](auto block, View<Index> all) {
            block.once([&] { all[1 + strata::atomic_add(all[0], 1)] = block.index(); });
        },
        order);
    return queue.download(order.sub(1, 100));
}

} // namespace

TEST_CASE_METHOD(Settings, "the seed chooses the order of the blocks", "[settings]") {
    std::vector<Index> order = order_of_blocks(7);
    REQUIRE(order == order_of_blocks(7));
    REQUIRE(order != order_of_blocks(8));
    REQUIRE(!std::ranges::is_sorted(order));
    std::ranges::sort(order);
    REQUIRE(test::first_wrong(100, [&](Index k) { return test::indexed(order)[k] == k; }) == -1);
}

TEST_CASE_METHOD(Settings, "code for one warp width fails at the other", "[settings]") {
    Acc::configure({.warp_width = 64});
    Bench wide;
    wide.threads(AcrossWarps{});
    wide.queue.wait();
    REQUIRE(wide.queue.device().properties().warp_width == 64);
    REQUIRE_ERROR(Acc::configure({.warp_width = 16}), "32 or 64");
}

} // namespace planted
