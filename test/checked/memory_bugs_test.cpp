// Planted bugs: bounds, lifetime, initialisation, and the border between host and device.
#include "checked/planted.hpp"

#include <strata/runtime.hpp>

namespace planted {

TEST_CASE_METHOD(Bench, "an index outside a view is found in each form and dimension", "[bounds]") {
    SECTION("one past the end") {
        queue.for_elements(256,
                           strata::named("shift",
                                         [](Index i, In a, Out b) {
                                             b[i] = a[i + 1]; // past the end
                                         }),
                           std::as_const(in), out);
        REQUIRE_FOUND("shift: index outside a view: index 255 uses the index 256", line_of("past the end"),
                      "from 0 to 256", "1024 bytes, allocated at", "planted.hpp");
    }
    SECTION("a column that lands in the next row") {
        queue.for_elements(
            Vec{4, 8}, [](Vec<2> p, View<int, 2> b) { b(p[0] / 2, p[1] + 1) = 1; },
            View(out.data(), Vec{16, 8}).sub({0, 0}, {4, 8}));
        REQUIRE_FOUND("index {0, 7} uses the index {0, 8}", "from {0, 0} to {4, 8}");
    }
    SECTION("before the guard cells") {
        queue.for_elements(1, [](Index i, Out b) { b[i - 3] = 1; }, out.view().with_origin(2));
        REQUIRE_FOUND("uses the index -3", "from -2 to 254");
    }
    SECTION("a thread kernel without its test of the range") {
        queue.for_threads(Grid<1>{3, 100}, [](auto thread, Out b) { b[thread.global_index()] = 1; }, out);
        REQUIRE_FOUND("thread 56 of block 2 uses the index 256");
    }
    SECTION("a shared array in a phase") {
        queue.for_blocks(
            Grid<1>{1, 8},
            [](auto block, Out tile) {
                block.for_elements(21, [&](Index k) { tile[k] = 0; }); // short tile
            },
            strata::shared_array<int>(20));
        REQUIRE_FOUND("thread 4 of block 0 (index 20) uses the index 20", line_of("short tile"), "shared memory");
    }
    SECTION("the last lanes of a pack") {
        strata::for_packs<4>(queue, 256, [](auto i, In a, Out b) { b[i] = a[i + 2]; }, std::as_const(in), out);
        REQUIRE_FOUND("uses the index 257");
    }
    SECTION("a gather") {
        strata::for_packs<4>(queue, 4, [](auto i, In a, Out b) { b[i] = a[a[i] + 1000]; }, std::as_const(in), out);
        REQUIRE_FOUND("index outside a view", "from 0 to 256");
    }
    SECTION("a pointer") {
        queue.for_elements(257, [](Index i, int* b) { b[i] = 1; }, out.data());
        REQUIRE_FOUND("access out of bounds: index 256 writes byte 1024 (element 256) of buffer");
    }
    SECTION("a misaligned pointer") {
        queue.for_elements(1, [](Index, int* b) { *reinterpret_cast<double*>(b) = 1; }, out.data() + 1);
        REQUIRE_FOUND("misaligned access: index 0 writes byte 4");
    }
    SECTION("the host") { REQUIRE_ERROR(queue.alloc_pinned<int>(4).view()[4], "the host uses the index 4"); }
}

struct PastTheTile : WithTile {
    void operator()(auto thread, Shared& shared, In /*in*/, Out /*out*/) const {
        shared.tile[thread.index() + 1] = 0; // into the next member
    }
};

TEST_CASE_METHOD(Bench, "an index outside a member of Shared is found", "[bounds]") {
    threads(PastTheTile{});
    REQUIRE_FOUND("PastTheTile: index outside an array: thread 63 of block", "index 64",
                  line_of("into the next member"));
}

TEST_CASE_METHOD(Bench, "a use of freed memory is found", "[freed]") {
    const Out stale = queue.upload(test::repeated(256, 1)).view(); // the short-lived buffer
    const auto same_size = queue.upload(test::repeated(256, 1));
    SECTION("in a kernel") {
        queue.for_elements(256, test::Increment{}, stale);
        REQUIRE_FOUND("Increment: use after free: index 0", line_of("the short-lived buffer"));
    }
    SECTION("in a copy") { REQUIRE_ERROR(queue.download(stale), "copy: use after free"); }
    SECTION("while earlier work still has it") {
        auto busy = queue.alloc<int>(256);
        const Out view = busy;
        queue.fill(busy, 1);
        busy = {};
        queue.for_threads(Grid<1>{1, 4}, [](auto thread, Out b) { b[thread.index()] = 2; }, view);
        REQUIRE_FOUND("use after free: thread 0 of block 0 writes");
    }
    SECTION("on the host") {
        volatile int* const pinned = queue.alloc_pinned<int>(4).data();
        *pinned = 1;
        REQUIRE_FOUND("use after free: the host writes byte 0 (element 0) of pinned buffer");
    }
}

struct HalfFilledTile : WithTile {
    void operator()(auto block, Shared& shared, In in, Out out) const {
        block.for_elements(32, [&](Index k) { shared.tile[k] = in[k]; });
        block.for_elements(64, [&](Index k) {
            out[block.index() * 64 + k] = shared.tile[k]; // the empty half
        });
    }
};

struct SumWithoutZero : WithTile {
    void operator()(auto thread, Shared& shared, In in, Out /*out*/) const {
        strata::atomic_add(shared.total, in[thread.index()], strata::block_scope);
    }
};

/// Only one block fills the tile, and on a CPU the next would find it so.
struct LeftoverTile : WithTile {
    void operator()(auto thread, Shared& shared, In in, Out out) const {
        if (thread.block_index() == 0) shared.tile[thread.index()] = in[thread.index()];
        out[thread.global_index()] = shared.tile[thread.index()];
    }
};

TEST_CASE_METHOD(Bench, "a read of uninitialised memory is found", "[uninitialised]") {
    auto fresh = queue.alloc<int>(256); // the fresh buffer
    SECTION("of a new buffer") {
        queue.for_elements(256, test::Increment{}, fresh);
        REQUIRE_FOUND("Increment: uninitialised memory: index 0 reads byte 0", line_of("the fresh buffer"));
    }
    SECTION("past what a fill has covered, after a copy") {
        queue.fill(fresh.sub(0, 255), 1);
        queue.copy(fresh, out);
        REQUIRE_ERROR(strata::reduce(queue, out), "uninitialised memory: index 255 reads byte 1020 (element 255)");
    }
    SECTION("by a download") { REQUIRE_ERROR(queue.download(fresh), "nothing has written the source"); }
    SECTION("of a tile") {
        blocks(HalfFilledTile{});
        REQUIRE_FOUND("uninitialised memory: thread 32 of block", "(element 32) of shared memory",
                      line_of("the empty half"));
    }
    SECTION("by an atomic") {
        threads(SumWithoutZero{});
        REQUIRE_FOUND("uninitialised memory", "atomically updates byte 256");
    }
    SECTION("of what another block has left") {
        threads(LeftoverTile{});
        REQUIRE_FOUND("uninitialised memory: thread 0 of block 1");
    }
}

int host_counter = 0;

TEST_CASE_METHOD(Bench, "each side keeps to its own memory", "[border]") {
    std::vector<int> on_host(256);
    SECTION("the host reads a buffer") {
        on_host[0] = out.data()[3]; // peek
        REQUIRE_FOUND("host code touches device memory: the host reads byte 12 (element 3)", line_of("peek"));
    }
    SECTION("the host copies into one") {
        std::copy(on_host.begin(), on_host.end(), out.data());
        REQUIRE_FOUND("host code touches device memory: the host writes");
    }
    SECTION("a kernel gets a view of a vector") {
        queue.for_elements(256, test::Increment{}, test::indexed(on_host));
        REQUIRE_FOUND("Increment: a kernel touches host memory: index 0");
    }
    SECTION("a kernel captures by reference") {
        const int factor = on_host[0];
        queue.for_elements(256, [&factor](Index i, Out b) { b[i] = factor; }, out);
        REQUIRE_FOUND("a kernel touches host memory: index 0 reads it");
    }
    SECTION("a kernel uses a global") {
        queue.for_blocks(Grid<1>{1, 4}, [](auto block) {
            block.once([] { strata::atomic_add(host_counter, 1); }); // global
        });
        REQUIRE_FOUND("a kernel touches host memory: thread 0 of block 0", line_of("global"));
    }
    SECTION("a null pointer") {
        queue.for_elements(1, [](Index i, int* b) { b[i] = 1; }, static_cast<int*>(nullptr));
        REQUIRE_FOUND("null pointer: index 0 writes");
    }
}

TEST_CASE_METHOD(Bench, "a missing wait or event is found", "[order]") {
    auto pinned = queue.alloc_pinned<int>(256);
    std::fill_n(pinned.data(), 256, -1);
    const Queue other;
    SECTION("a result is read too early") {
        queue.copy(out, pinned);
        const int stale = pinned.data()[7]; // too early
        REQUIRE(stale == -1);
        REQUIRE_FOUND("copy: missing wait", "pinned buffer", "the host read", line_of("too early"));
    }
    SECTION("a source is overwritten too early") {
        queue.for_elements(256, [](Index i, In a, Out b) { b[i] = a[i]; }, std::as_const(pinned), out);
        pinned.data()[9] = 0;
        REQUIRE_FOUND("missing wait: index 9 reads byte 36", "the host wrote");
    }
    SECTION("the wait is for an earlier event") {
        auto managed = queue.alloc_managed<int>(4);
        const auto before = queue.record();
        queue.fill(managed, 1);
        before.wait();
        host_counter = managed.data()[0];
        REQUIRE_FOUND("missing wait", "managed buffer");
    }
    SECTION("another queue reads what one writes") {
        other.for_elements(256, test::Increment{}, out);
        queue.copy(out, in);
        other.wait();
        REQUIRE_FOUND("copy: race between queues", "Increment on queue", "wrote", "no event or wait");
    }
    SECTION("another queue overwrites what one reads") {
        other.copy(in, out);
        queue.for_elements(256, test::Increment{}, in);
        other.wait();
        REQUIRE_FOUND("Increment: race between queues", "index 0 writes", "copy on queue");
    }
    SECTION("but not with an event") {
        other.for_elements(256, test::Increment{}, out);
        queue.wait_for(other.record());
        queue.copy(out, pinned);
        queue.record().wait();
        REQUIRE(pinned.data()[255] == 1);
        queue.wait();
    }
}

} // namespace planted
