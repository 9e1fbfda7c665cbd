// Eight host threads share queues, events, pools and graphs. Each follows its own buffer with a model.
#include "support/support.hpp"

#include <strata/runtime.hpp>

#include <optional>

namespace {

struct Advance {
    STRATA_FN void operator()(Index i, unsigned by, View<unsigned> values) const { values[i] = 3 * values[i] + by; }
};

void advance_by_copy(const Queue& queue, unsigned by, View<unsigned> values) {
    auto temporary = queue.scratch<unsigned>(values.size());
    queue.copy(values, temporary);
    queue.for_elements(values.size(), Advance{}, by, temporary);
    queue.copy(temporary, values);
}

class Actor {
public:
    Actor(const std::vector<Queue>& queues, std::uint64_t seed) : queues_(queues), random_(seed), queue_(queues[0]) {
        values_ = queue_.alloc<unsigned>(random_.between(1, 50'000));
        queue_.fill(values_, model_);
    }

    /// Returns what went wrong, if anything.
    std::string run(int steps) {
        while (steps-- > 0) {
            try {
                if (!step()) return "wrong values";
            } catch (const strata::Error& error) {
                if (!std::string_view(error.what()).starts_with("strata: alloc: out of")) return error.what();
            }
        }
        return is_right() ? "" : "wrong values";
    }

private:
    bool is_right() const { return queue_.download(values_) == test::repeated(values_.size(), model_); }

    bool step() {
        const auto by = static_cast<unsigned>(random_.between(0, 5));
        switch (random_.between(0, 11)) {
        case 0: change_queue(); break;
        case 1: replace_buffer(); break;
        case 2: queue_.host_task([dying = queue_.alloc<char>(random_.between(1, 100'000))] {}); break;
        case 3: queue_.fill(queue_.alloc_pinned<unsigned>(values_.size()), by); break;
        case 4: queue_.fill(queue_.alloc<unsigned>(values_.size()), by); break;
        case 5: crowd_memory(); break;
        case 6: return is_right();
        case 7:
            queue_.for_elements(values_.size(), Advance{}, by, values_);
            model_ = 3 * model_ + by;
            break;
        default:
            if (!graph_) graph_.emplace(queue_, advance_by_copy, by, values_);
            graph_->replay(by, values_);
            model_ = 3 * model_ + by;
        }
        return true;
    }

    void change_queue() {
        const Queue next =
            random_.between(0, 4) == 0 ? test::async_queue() : queues_[static_cast<std::size_t>(random_.between(0, 2))];
        next.wait_for(queue_.record());
        graph_.reset();
        queue_ = next;
    }

    void replace_buffer() {
        auto next = queue_.alloc<unsigned>(values_.size());
        queue_.copy(values_, next);
        values_ = std::move(next);
    }

    /// On a GPU, two or three of these at once exhaust it. A host overcommits, so only too much is refused there.
    void crowd_memory() {
        if (random_.between(0, 9) == 0) return queue_.device().pool().trim();
        if (random_.between(0, 3) != 0) return;
        const Index total = queue_.device().properties().memory_bytes;
        auto large = queue_.alloc<char>(Acc::is_gpu ? total / 8 * random_.between(3, 8) : 2 * total);
        queue_.fill(large.sub(large.size() - 1000, 1000), 1);
    }

    const std::vector<Queue>& queues_;
    test::Random random_;
    Queue queue_;
    strata::Buffer<Acc, unsigned> values_;
    unsigned model_ = 1;
    std::optional<strata::Graph<Acc, unsigned, View<unsigned>>> graph_;
};

} // namespace

TEST_CASE("eight threads share queues, events, pools and graphs", "[.stress]") {
    std::vector<std::string> outcomes(8);
    {
        const std::vector<Queue> queues{Queue(), test::async_queue(), test::async_queue()};
        std::vector<Actor> actors;
        actors.reserve(8);
        for (std::uint64_t seed = 0; seed < 8; ++seed) actors.emplace_back(queues, seed);
        std::jthread threads[8];
        for (std::size_t k = 0; k < 8; ++k) threads[k] = std::jthread([&, k] { outcomes[k] = actors[k].run(400); });
    }
    REQUIRE(outcomes == std::vector<std::string>(8));
    strata::Pool& pool = strata::Device<Acc>().pool();
    pool.trim();
    REQUIRE(pool.statistics().used_bytes + pool.statistics().cached_bytes == 0);
}
