// All that strata asks of MPI, in bytes. The interface is the same in modules that are built with and without MPI.
#pragma once

#include <strata/core/launcher.hpp>
#include <strata/core/process_state.hpp>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace strata::detail {

struct RankMessage {
    int rank;
    std::span<std::byte> bytes;
};

/// The same messages, again and again. All ranks create theirs in the same order.
class PersistentExchange {
public:
    virtual ~PersistentExchange() = default;
    virtual void start() = 0;
    virtual void finish() = 0;
};

/// A group of ranks. Every call is collective.
class World {
public:
    /// Sets each of `count` values at `right` to the one at `left` combined with it.
    using Combine = void (*)(const void* op, const void* left, void* right, Index count);

    virtual ~World() = default;

    virtual int rank() const = 0;
    virtual int count() const = 0;
    virtual void broadcast(std::span<std::byte> bytes, int root) = 0;
    /// In the order of the ranks, so that all get the same bits.
    virtual void all_reduce(std::span<std::byte> bytes, std::size_t value_bytes, Combine combine, const void* op) = 0;
    /// Sends each message, and appends one from each of `sources` to `received`. Messages may have any size.
    virtual void exchange(std::span<const RankMessage> messages, std::span<const int> sources,
                          std::vector<std::byte>& received) = 0;
    virtual std::unique_ptr<PersistentExchange> make_exchange(std::span<const RankMessage> sent,
                                                              std::span<const RankMessage> received) = 0;
    /// Returns the lowest rank that shares this one's memory.
    virtual int find_node() = 0;
    virtual bool can_read_gpu_memory(std::string_view backend) const = 0;
};

/// Any module that is built with MPI installs `start`, and all modules use its result.
struct GlobalWorld {
    std::shared_ptr<World> (*start)() = nullptr;
    Mutex mutex;
    std::shared_ptr<World> world;

    static GlobalWorld& get_instance() {
        static auto& instance = get_singleton<GlobalWorld>("global world");
        return instance;
    }
};

/// Returns all ranks of the job, or null for a single process that has not started MPI.
inline std::shared_ptr<World> get_global_world() {
    GlobalWorld& global = GlobalWorld::get_instance();
    const Lock lock(global.mutex);
    if (global.start != nullptr && !global.world) global.world = global.start();
    if (global.start == nullptr && detect_launcher().has_several_ranks())
        fail("Ranks", {"a launcher has started several ranks, but this program was built without MPI; use "
                       "strata_target(<target> WITH mpi), or set STRATA_MPI=0 to run independent copies"});
    return global.world;
}

} // namespace strata::detail
