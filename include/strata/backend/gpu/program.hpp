// A graph on a GPU, captured from a stream of its own so that the queue stays open to other threads.
#pragma once

#include <strata/backend/gpu/channel.hpp>

namespace strata::gpu {

template <class Api>
class Stream;

template <class Api>
class Program {
public:
    Program() = default;
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;

    ~Program() {
        if (ready_ == nullptr) return;
        if (detail::current_work() != nullptr) {
            device_->dead_graphs.give(ready_);
            return;
        }
        if (device_->is_reset()) return;
        const Selected<Api> selected(device_->index);
        succeeded<Api>(Api::destroy_executable(ready_));
    }

    /// `make_calls(stream)` adds the work to a stream that only records it. Launches already made are not affected.
    template <class MakeCalls>
    void record(Stream<Api>& queue, const MakeCalls& make_calls) {
        device_ = &queue.device();
        device_->require_not_reset("Graph");
        const Selected<Api> selected(device_->index);
        while (const auto dead = device_->dead_graphs.take()) succeeded<Api>(Api::destroy_executable(dead));

        Capture capture(*device_);
        Stream<Api> recording(queue, capture.stream);
        make_calls(recording);
        require<Api>("Graph", capture.end());

        // An update is much cheaper, and works if only the arguments differ.
        if (ready_ != nullptr && succeeded<Api>(Api::update_executable(ready_, capture.graph))) return;
        if (ready_ != nullptr) succeeded<Api>(Api::destroy_executable(std::exchange(ready_, nullptr)));
        require<Api>("Graph", Api::instantiate(&ready_, capture.graph));
    }

    void launch(Stream<Api>& queue) const {
        queue.enqueue("graph", [&](auto stream) { return Api::launch_graph(ready_, stream); });
    }

private:
    struct Capture {
        explicit Capture(DeviceState<Api>& device) : spares(device.capture_streams), stream(spares.take()) {
            if (stream == nullptr) require<Api>("Graph", Api::create_stream(&stream));
            require<Api>("Graph", Api::begin_capture(stream));
        }
        Capture(const Capture&) = delete;
        Capture& operator=(const Capture&) = delete;

        ~Capture() {
            if (open) succeeded<Api>(end());
            if (graph != nullptr) succeeded<Api>(Api::destroy_graph(graph));
            spares.give(stream);
        }

        typename Api::Status end() {
            open = false;
            return Api::end_capture(stream, &graph);
        }

        Spares<typename Api::Stream>& spares;
        typename Api::Stream stream;
        typename Api::Graph graph = nullptr;
        bool open = true;
    };

    DeviceState<Api>* device_ = nullptr;
    typename Api::Executable ready_ = nullptr;
};

} // namespace strata::gpu
