// A graph on a CPU: a list of tasks that one team runs without going to sleep in between.
#pragma once

#include <strata/backend/cpu/crew.hpp>
#include <strata/backend/cpu/stream.hpp>

#include <deque>

namespace strata::cpu {

/// It stands in for a stream's thread, and keeps the tasks instead of running them.
template <Scheduler S>
class Tape final : public Worker, public Team {
public:
    ~Tape() override {
        for (const Node& node : nodes_) node.use(node.task, TaskUse::destroy);
    }

    /// Uses the team of the queue, if it has one of its own.
    void replay(detail::Work work) {
        home_ = work.team;
        const int members = workers_for<S>(work);
        const bool assemble = std::exchange(saving, 0) > waking_ticks(members) && members > 1 && home_ == nullptr;
        workers = assemble || home_ != nullptr ? members : 0;
        if (!assemble) return run_nodes();

        crew_.reset(members);
        leader_ = -1;
        const auto join = [this](Index first, Index /*last*/) {
            int nobody = -1;
            if (!leader_.compare_exchange_strong(nobody, static_cast<int>(first)))
                return crew_.help(static_cast<int>(first));
            run_nodes();
            crew_.dismiss();
        };
        TeamJob job;
        job.assign(TaskRange(join), work, 0, members, nullptr, members);
        S::run(members, job);
    }

    void run(TeamJob& job) override {
        if (home_ != nullptr) home_->run(job);
        else crew_.lead(leader_, job);
    }

    // The queue refuses every call that would come here.
    detail::Ref<detail::Marker> mark() override { return {}; }
    bool idle() override { return true; }
    void wait() override {}
    void stop() override {}

private:
    struct Node {
        std::vector<std::byte> room;
        void* task = nullptr;
        UseTask use = [](void*, TaskUse) noexcept {};
        CostHistory costs{};
    };

    void* reserve(std::size_t bytes, std::size_t alignment) override {
        std::vector<std::byte>& room = nodes_.emplace_back().room;
        room.resize(bytes + alignment);
        return room.data() + (0 - reinterpret_cast<std::uintptr_t>(room.data())) % alignment;
    }

    void commit(void* task, UseTask use) override {
        nodes_.back().task = task;
        nodes_.back().use = use;
    }

    void run_nodes() {
        for (Node& node : nodes_) {
            history = &node.costs;
            node.use(node.task, TaskUse::run);
        }
    }

    std::deque<Node> nodes_;
    Team* home_ = nullptr;
    std::atomic<int> leader_ = 0;
    Crew crew_;
};

template <class S>
class Program {
public:
    /// `make_calls(stream)` adds the work to a stream that only records it.
    template <class MakeCalls>
    void record(Stream<S>& queue, const MakeCalls& make_calls) {
        tape_ = detail::Ref(new Tape<S>);
        Stream<S> recording(queue, tape_, tape_.get());
        make_calls(recording);
    }

    void launch(Stream<S>& queue) const {
        queue.submit("graph", [](detail::Work work, const detail::Ref<Tape<S>>& tape) { tape->replay(work); }, tape_);
    }

private:
    detail::Ref<Tape<S>> tape_;
};

} // namespace strata::cpu
