#pragma once

#include <strata/backend/cpu/backend.hpp>
#include <strata/backend/cpu/crew.hpp>
#include <strata/backend/cpu/topology.hpp>

#include <algorithm>
#include <deque>
#include <mutex>
#include <thread>

namespace strata {
namespace cpu {

/// Some hardware threads with a worker bound to each. The first is left to the queues, which take turns to lead.
class BoundTeam final : public Team {
public:
    explicit BoundTeam(std::vector<int> own) : cores(std::move(own)) { workers = static_cast<int>(cores.size()); }

    /// Is called by a queue's thread before its first task.
    void enter() {
        Topology::machine().bind_thread(cores[0]);
        std::call_once(started_, [this] {
            crew_.reset(workers);
            for (int member = 1; member < workers; ++member)
                std::thread([this, member] {
                    Topology::machine().bind_thread(cores[static_cast<std::size_t>(member)]);
                    crew_.help(member);
                }).detach();
        });
    }

    void run(TeamJob& job) override {
        const std::lock_guard lock(leading_);
        crew_.lead(0, job);
    }

    const std::vector<int> cores;

private:
    std::once_flag started_;
    std::mutex leading_;
    Crew crew_;
};

/// The NUMA nodes, and after them the sets of cores that the program has named.
class BoundTeams {
public:
    static BoundTeams& all() {
        static auto& teams = detail::get_singleton<BoundTeams>("bound teams");
        return teams;
    }

    BoundTeams() {
        for (const NumaNode& node : Topology::machine().nodes())
            if (!node.cores.empty()) index_of(node.cores);
    }

    int count() {
        const std::lock_guard lock(mutex_);
        return static_cast<int>(teams_.size());
    }

    BoundTeam& at(int index) {
        const std::lock_guard lock(mutex_);
        return teams_[static_cast<std::size_t>(index)];
    }

    int index_of(std::vector<int> cores) {
        std::ranges::sort(cores);
        cores.erase(std::unique(cores.begin(), cores.end()), cores.end());
        const std::lock_guard lock(mutex_);
        const auto index = std::ranges::find(teams_, cores, &BoundTeam::cores) - teams_.begin();
        if (index == std::ssize(teams_)) teams_.emplace_back(cores);
        widest = std::max(widest.load(), static_cast<int>(cores.size()));
        return static_cast<int>(index);
    }

    std::atomic<int> widest = 1;

private:
    std::mutex mutex_;
    std::deque<BoundTeam> teams_;
};

/// Memory on the nodes nearest a team, or elsewhere when they are full.
struct NodeMemory : HostMemory {
    static constexpr const char* name = "numa";

    STRATA_COLD static void* allocate(int device, Index bytes) {
        const Topology& machine = Topology::machine();
        return machine.prefer(machine.nodes_near(BoundTeams::all().at(device).cores),
                              HostMemory::allocate(device, bytes), bytes);
    }
};

} // namespace cpu

/// A device for each NUMA node, with bound threads and local memory. Its queues always have a thread of their own.
struct Numa : cpu::BackendBase<Numa> {
    static constexpr const char* name = "numa";

    using Memory = cpu::NodeMemory;

    static DeviceCount count_devices() { return {.count = cpu::BoundTeams::all().count()}; }

    static DeviceProperties properties(int device) {
        DeviceProperties result = BackendBase::properties(device);
        result.processors = team_of(device).workers;
        return result;
    }

    static cpu::BoundTeam& team_of(int device) { return cpu::BoundTeams::all().at(device); }

    // Launches go to the device's team. These only size the parts of algorithms.
    static int workers() { return cpu::BoundTeams::all().widest; }
    static void run(int /*workers*/, cpu::TeamJob& job) { job(0, 1); }
};

} // namespace strata
