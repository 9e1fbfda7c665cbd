#include "tools/support.hpp"

#include <strata/algorithm.hpp>

namespace {

class Spans final : public strata::Tool {
public:
    Spans() { attach(Needs::times); }
    ~Spans() override { detach(); }

    void timed(const strata::Span& span) noexcept override { all_.emplace_back(span.activity.name.text(), span); }

    std::vector<strata::Span> named(const std::string& name) {
        collect();
        std::vector<strata::Span> found;
        for (const auto& [own, span] : all_)
            if (own == name) found.push_back(span);
        return found;
    }

private:
    std::vector<std::pair<std::string, strata::Span>> all_;
};

struct Costly {
    static constexpr const char* name = "costly";
    static strata::Cost cost(Index size, View<float> values) {
        return {static_cast<double>(size), static_cast<double>(values.size())};
    }
    STRATA_FN float operator()(Index i, View<float> values) const { return values[i]; }
};

struct CostlyValue {
    static strata::Cost cost(Index size) { return {.double_flops = static_cast<double>(size)}; }
    STRATA_FN float operator()(float value) const { return value; }
};

} // namespace

TEST_CASE("spans have the device's times, and taking them waits for nothing", "[spans]") {
    Spans spans;
    const Queue queue = test::async_queue();
    auto values = queue.upload(test::repeated(1000, 0));
    queue.for_elements(1000, strata::named("loaded", test::Increment{}), values);
    queue.wait();
    {
        const strata::Region region(std::string("outer ") + "region");
        test::Gate gate(queue);
        for (int k = 0; k < 300; ++k) queue.for_elements(1000, strata::named("late", test::Increment{}), values);
        REQUIRE(spans.named("late").empty());
        test::sleep_ms(50);
        gate.open();
        queue.wait();
    }
    const std::vector<strata::Span> late = spans.named("late");
    const strata::Span gate = spans.named("host task").at(0);
    const strata::Span region = spans.named("outer region").at(0);
    REQUIRE(late.size() == 300);
    REQUIRE(gate.end - gate.begin > 40'000'000);
    REQUIRE(late.front().begin >= gate.end);
    REQUIRE(late.front().begin - late.back().call_end > 40'000'000);
    REQUIRE(std::ranges::adjacent_find(late, [](const auto& a, const auto& b) { return b.begin < a.end; }) ==
            late.end());
    REQUIRE(region.begin <= gate.call_begin);
    REQUIRE(region.end + 1'000'000 >= late.back().end);
}

TEST_CASE("a kernel's cost reaches tools through each kind of launch", "[spans]") {
    Spans spans;
    const Queue queue;
    auto values = queue.upload(test::repeated(100, 1.0F));
    auto copy = queue.alloc<float>(70);
    queue.for_elements(70, Costly{}, values);
    REQUIRE(strata::transform_reduce(queue, 70, strata::Sum{}, Costly{}, values) == 70);
    strata::generate(queue, copy, Costly{}, values);
    strata::transform(queue, copy, copy, strata::named("value", CostlyValue{}));
    queue.fill(copy, 0);
    queue.wait();
    REQUIRE(spans.named("costly").size() == 3);
    for (const strata::Span& span : spans.named("costly"))
        REQUIRE(span.activity.cost.bytes + span.activity.cost.flops == 170);
    REQUIRE(spans.named("value").at(0).activity.cost.double_flops == 70);
    REQUIRE(spans.named("fill").at(0).activity.cost.double_flops == 0);
    REQUIRE(strata::Model::of(Costly{}, 70, values).on({.memory_bandwidth = 7, .flop_rate = 100}).seconds() == 10);
}
