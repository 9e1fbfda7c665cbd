// The runtime's own copy stands for another library.
#include "support/support.hpp"

#include <strata/runtime.hpp>

#include <cstring>

namespace {

template <class Backend>
void copy_natively(const strata::Queue<Backend>& queue, View<const int> from, View<int> to) {
    const std::size_t bytes = sizeof(int) * static_cast<std::size_t>(to.size());
    if constexpr (strata::NativeGpu<Backend>)
        queue.native_call("foreign", [&](auto stream) {
            static_cast<void>(Backend::Runtime::copy(to.data(), from.data(), bytes, stream));
        });
    else queue.native_call("foreign", [=] { std::memcpy(to.data(), from.data(), bytes); });
}

template <class Backend>
void share_streams() {
    if constexpr (strata::NativeGpu<Backend>) {
        using Runtime = typename Backend::Runtime;
        typename Runtime::Stream stream{};
        REQUIRE(Runtime::create_stream(&stream) == Runtime::success);
        const strata::Queue<Backend> own;
        auto result = own.template alloc<int>(777);
        {
            const strata::Queue<Backend> adopted(own.device(), stream);
            REQUIRE(adopted.native() == stream);
            auto source = adopted.upload(test::repeated(777, 5));
            // The library sees neither the delay nor the copy, and must still hold the memory back.
            REQUIRE(
                Runtime::add_callback(stream, [](auto, auto, void*) { test::pause(); }, nullptr) == Runtime::success);
            REQUIRE(Runtime::copy(result.data(), source.data(), 777 * sizeof(int), stream) == Runtime::success);
            source = {};
            own.fill(own.template alloc<int>(777), -1);
            adopted.for_elements(777, test::Increment{}, result);
        }
        REQUIRE(Runtime::destroy_stream(stream) == Runtime::success);
        REQUIRE_SAME(own.download(result), test::repeated(777, 6));
    } else {
        const strata::Queue<Backend> queue = test::each_queue();
        queue.native_call("foreign", [] { throw strata::Error("from a library"); });
        REQUIRE_ERROR(queue.wait(), "from a library");
    }
}

} // namespace

TEST_CASE("another library's work keeps its place in a queue and in a graph", "[native]") {
    const Queue queue = test::each_queue();
    auto a = queue.upload(test::repeated(100'000, 0));
    auto b = queue.alloc<int>(100'000);
    const auto step = [&](const Queue& same) {
        same.for_elements(a.size(), test::Increment{}, a);
        copy_natively(same, a, b);
        same.for_elements(b.size(), test::Increment{}, b);
    };
    step(queue);
    const strata::Graph graph(queue, step);
    graph.replay();
    graph.replay();
    queue.wait(strata::Waiting::asleep);
    REQUIRE(queue.idle());
    REQUIRE_SAME(queue.download(b), test::repeated(100'000, 4));
}

TEST_CASE("a GPU queue adopts a stream, and a CPU queue reports a library's exception", "[native]") {
    share_streams<Acc>();
}
