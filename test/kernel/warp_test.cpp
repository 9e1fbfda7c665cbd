#include "support/support.hpp"

namespace {

using strata::LaneMask;

/// Larger than a word, and no multiple of one.
struct Triple {
    std::int16_t a, b, c;
};

template <int Width>
struct Shuffles {
    static constexpr int warp_width = Width;
    STRATA_FN void operator()(auto thread, int operand, int segment, View<const int> in, View<Index, 2> out) const {
        const auto warp = thread.warp();
        const Index t = thread.linear_index();
        const int own = in[t];
        out(0, t) = warp.shuffle(own, operand - 40, segment);
        out(1, t) = warp.shuffle_up(Index{own} << 33, operand, segment) >> 33;
        out(2, t) = warp.shuffle_down(Triple{0, 0, static_cast<std::int16_t>(own)}, operand, segment).c;
        out(3, t) = warp.shuffle_xor(own, operand, segment);
        out(4, t) = static_cast<Index>(warp.ballot(own % 2 == 1));
        out(5, t) = warp.any(own < 20) + 2 * warp.all(own >= 20);
        // Both sides of a branch work at once, each among its own lanes.
        const LaneMask odd = warp.ballot(own % 2 == 1);
        if (own % 2 == 1) out(6, t) = warp.subset(odd).shuffle_down(own, 1);
        else out(6, t) = static_cast<Index>(warp.subset(~odd).ballot(own < 500));
    }
};

/// Follows the CUDA programming guide.
std::vector<Index> model_of_shuffles(View<int> in, Index width, Index operand, Index segment) {
    auto values = test::repeated<Index>(7 * in.size(), 0);
    const View out(values.data(), Vec{7, in.size()});
    if (segment == 0) segment = width;
    for (Index t = 0; t < in.size(); ++t) {
        const Index first = t / width * width;
        const Index end = std::min(in.size(), first + width);
        const Index start = t / segment * segment;
        const auto from = [&](Index source, bool allowed) { return in[allowed && source < end ? source : t]; };
        const auto ballot = [&](auto holds) {
            LaneMask mask = 0;
            for (Index other = first; other < end; ++other) mask |= LaneMask{holds(in[other])} << (other - first);
            return static_cast<Index>(mask);
        };
        out(0, t) = from(start + (operand - 40 + 128) % segment, true);
        out(1, t) = from(t - operand, t - operand >= start);
        out(2, t) = from(t + operand, t + operand < start + segment);
        out(3, t) = from(t ^ operand, (t ^ operand) < start + segment);
        out(4, t) = ballot([](int x) { return x % 2 == 1; });
        out(5, t) = ballot([](int x) { return x < 20; }) != 0 ? 1 : 2;
        if (in[t] % 2 == 1) out(6, t) = from(t + 1, t + 1 < end && in[t + 1] % 2 == 1);
        else out(6, t) = ballot([](int x) { return x % 2 == 0 && x < 500; });
    }
    return values;
}

struct PassOnAfterReturns {
    struct Shared {
        int values[96];
    };
    STRATA_FN void operator()(auto thread, Shared& shared, View<int> out) const {
        const Index t = thread.index();
        if (t % 32 < 2 || t % 32 >= 30) return;
        shared.values[t] = static_cast<int>(t);
        thread.warp().sync();
        const int next = t % 32 == 29 ? 0 : shared.values[t + 1];
        out[t] = next + static_cast<int>(strata::popcount(thread.warp().ballot(t % 32 == 0 || t % 32 == 5)));
    }
};

struct MissingLanes {
    STRATA_FN void operator()(auto thread, int segment) const {
        if (thread.index() % 2 == 0) thread.warp().shuffle(1, 0, segment);
        thread.sync_block();
    }
};

} // namespace

TEMPLATE_TEST_CASE_SIG("shuffles and votes work as in CUDA, in short warps too", "[warp]", ((int Width), Width), 32,
                       64) {
    const Queue queue;
    test::Random random(38);
    const auto run = [&](Vec<2> threads, int operand, int segment) {
        auto values = random.values<int>(threads.product(), 0, 1000);
        auto out = queue.alloc<Index>(Vec{7, threads.product()});
        queue.for_threads(Grid<2>{{1, 1}, threads}, Shuffles<Width>{}, operand, segment, queue.upload(values), out);
        REQUIRE_SAME(queue.download(out), model_of_shuffles(test::indexed(values), Width, operand, segment));
    };
    if (Acc::is_gpu && queue.device().properties().warp_width != Width) {
        REQUIRE_ERROR(run({1, 64}, 0, 0), "states a warp width of " + std::to_string(Width));
        return;
    }
    for (const Vec<2> threads : {Vec{1, 1}, Vec{2, 64}, Vec{7, 11}, Vec{32, 32}})
        for (const int segment : {0, 1, 8, Width})
            for (const int operand : {0, 1, 5, 16, Width - 1}) run(threads, operand, segment);
}

TEST_CASE("lanes that have returned count as arrived", "[warp]") {
    const Queue queue;
    auto out = queue.upload(test::repeated(96, -1));
    queue.for_threads(Grid<1>{1, 96}, PassOnAfterReturns{}, out);
    auto values = queue.download(out);
    const Index width = queue.device().properties().warp_width;
    REQUIRE(
        test::first_wrong(96, [&](Index t) {
            const Index votes = t < 64 ? width / 32 : 1;
            return test::indexed(values)[t] == (t % 32 < 2 || t % 32 >= 30 ? -1 : t % 32 == 29 ? votes : t + 1 + votes);
        }) == -1);
}

TEST_CASE("a CPU reports a warp operation that would hang a GPU", "[warp]") {
    const strata::Queue<std::conditional_t<Acc::is_gpu, strata::Serial, Acc>> queue;
    queue.for_threads(Grid<1>{3, 64}, MissingLanes{}, 0);
    REQUIRE_ERROR(queue.wait(), "MissingLanes", "lane 0 waits for members that make another call");
    queue.for_threads(Grid<1>{3, 64}, MissingLanes{}, 12);
    REQUIRE_ERROR(queue.wait(), "power of two");
}
