// Work that is recorded once and replayed many times.
#pragma once

#include <strata/backend/cpu/program.hpp>
#include <strata/core/aliasing.hpp>
#include <strata/host/queue.hpp>

#include <algorithm>
#include <cstring>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

namespace strata {
namespace detail {

/// Keeps the memory of every buffer that lives between its construction and `close`.
class KeptMemory {
public:
    KeptMemory(MemoryId memory, const Timeline* queue)
        : keeper_{memory, queue, ++get_process_state().epoch, INT64_MAX} {
        const Lock lock(get_process_state().list_mutex);
        keeper_.next = std::exchange(get_process_state().keepers, &keeper_);
    }
    KeptMemory(const KeptMemory&) = delete;
    KeptMemory& operator=(const KeptMemory&) = delete;

    ~KeptMemory() {
        {
            const Lock lock(get_process_state().list_mutex);
            BlockKeeper** link = &get_process_state().keepers;
            while (*link != &keeper_) link = &(*link)->next;
            *link = keeper_.next;
        }
        while (MemoryBlock* const block = keeper_.kept) {
            keeper_.kept = block->next;
            block->pool->take_back(block);
        }
    }

    void close() {
        const Lock lock(get_process_state().list_mutex);
        keeper_.end_epoch = ++get_process_state().epoch;
    }

private:
    BlockKeeper keeper_;
};

/// Sends the calling thread's calls to a recording stream while it lives.
class RecorderScope {
public:
    RecorderScope(const Timeline& queue, Timeline& stream) : recorder_{&queue, &stream} {
        get_thread_state().recorder = &recorder_;
    }
    RecorderScope(const RecorderScope&) = delete;
    RecorderScope& operator=(const RecorderScope&) = delete;
    ~RecorderScope() { get_thread_state().recorder = nullptr; }

    bool spoiled() const { return recorder_.spoiled; }

private:
    Recorder recorder_;
};

} // namespace detail

/// The calls that `function(queue, params...)` makes on the queue. Buffers that it uses may die before the graph does.
/// Any host thread may replay it.
template <Backend Acc, class... Params>
class Graph {
    using Stream = typename Acc::Stream;

public:
    /// Records, and runs nothing. Buffers among the arguments arrive as views.
    template <class F, class... Args>
    Graph(const std::type_identity_t<Queue<Acc>>& queue, F function, Args&&... args)
        : state_(new State{queue, function}) {
        static_assert(sizeof...(Params) == 0 || std::is_copy_assignable_v<F>,
                      "strata: a graph calls its function again for new arguments, so it must capture nothing; pass "
                      "what it needs as arguments.");
        static_assert((detail::is_valid_argument<Acc, std::remove_cvref_t<Args>>() && ...));
        with_stream("Graph", [&](Stream& stream) {
            constexpr bool may_hold_views = !std::is_pointer_v<F> && !detail::PointerFree<F>;
            if (may_hold_views) state_->first_memory.emplace(memory(), &stream);
            recording_for(stream, detail::bind(args)...);
            if (may_hold_views) state_->first_memory->close();
        });
    }

    /// Queues the work. Arguments that are not among the last few sets are recorded first.
    void replay(const Params&... params) const {
        with_stream("graph", [&](Stream& stream) { recording_for(stream, params...).program.launch(stream); });
    }

private:
    /// Enough for buffers that take turns.
    static constexpr std::size_t most_recordings = 4;

    using Key = std::array<std::byte, (std::size_t{1} + ... + sizeof(Params))>;

    struct Recording {
        Key key{};
        std::unique_ptr<detail::KeptMemory> memory;
        typename Stream::Program program;
    };

    struct State {
        Queue<Acc> queue;
        std::function<void(const Queue<Acc>&, const Params&...)> function;
        std::mutex mutex{};
        /// The function's own views are used by every later recording too.
        std::optional<detail::KeptMemory> first_memory{};
        /// The latest first.
        std::list<Recording> recordings{};
    };

    detail::MemoryId memory() const {
        return detail::MemoryId::of<typename Acc::Memory>(state_->queue.device().index());
    }

    template <class Use>
    void with_stream(Name call, const Use& use) const {
        if (!state_) detail::fail(call, {"the graph has been moved away"});
        if (detail::get_thread_state().recorder != nullptr) detail::refuse_to_record(call, "is a graph itself");
        state_->queue.submit(Activity::Kind::graph, call, 0, [&](Stream& stream) {
            const std::lock_guard lock(state_->mutex);
            use(stream);
        });
    }

    Recording& recording_for(Stream& stream, const Params&... params) const {
        Key key{};
        [[maybe_unused]] std::byte* next = key.data();
        ((std::memcpy(next, static_cast<const void*>(&params), sizeof params), next += sizeof params), ...);

        std::list<Recording>& all = state_->recordings;
        auto found = std::ranges::find(all, key, &Recording::key);
        if (found == all.end()) {
            if (all.size() < most_recordings) all.emplace_back();
            // Out of the list until it is whole.
            std::list<Recording> taken;
            taken.splice(taken.end(), all, found = std::prev(all.end()));
            record(*found, stream, params...);
            found->key = key;
            all.splice(all.end(), taken);
        }
        all.splice(all.begin(), all, found);
        return *found;
    }

    void record(Recording& recording, Stream& stream, const Params&... params) const {
        recording.memory = std::make_unique<detail::KeptMemory>(memory(), &stream);
        recording.program.record(stream, [&](Stream& stand_in) {
            const detail::RecorderScope scope(stream, stand_in);
            state_->function(state_->queue, params...);
            if (scope.spoiled()) detail::fail("Graph", {"the function went on after a call that cannot be recorded"});
        });
        recording.memory->close();
    }

    std::unique_ptr<State> state_;
};

template <class Acc, class F, class... Args>
Graph(const Queue<Acc>&, F, Args&&...) -> Graph<Acc, detail::Bound<Args>...>;

} // namespace strata
