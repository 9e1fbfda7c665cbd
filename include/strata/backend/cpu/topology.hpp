// What hwloc knows of the machine: where threads should run and where memory should lie.
#pragma once

#include <strata/backend/cpu/affinity.hpp>
#include <strata/core/error.hpp>

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <vector>

namespace strata::cpu {

/// A set of hardware threads or of NUMA nodes.
class Bitmap {
public:
    explicit Bitmap(hwloc_bitmap_t owned = hwloc_bitmap_alloc()) : bits_(owned, hwloc_bitmap_free) {}

    hwloc_bitmap_t get() const { return bits_.get(); }
    bool empty() const { return hwloc_bitmap_iszero(get()) != 0; }

private:
    std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> bits_;
};

struct NumaNode {
    /// As the system numbers it.
    int index;
    Index memory_bytes;
    /// It is MCDRAM or other high-bandwidth memory.
    bool fast;
    std::vector<int> cores;
};

/// The part of the machine that the process may use. HWLOC_XMLFILE substitutes a simulated machine.
class Topology {
public:
    STRATA_COLD Topology() {
        hwloc_topology_t loaded = nullptr;
        if (hwloc_topology_init(&loaded) != 0) detail::fail("hwloc", {"cannot create a topology"});
        topology_.reset(loaded);
        hwloc_topology_set_io_types_filter(loaded, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
        if (hwloc_topology_load(loaded) != 0) detail::fail("hwloc", {"cannot read the machine's topology"});
        if (hwloc_topology_is_thissystem(loaded) == 0) return;
        const Bitmap allowed;
        const cpu_set_t given = allowed_cores();
        hwloc_cpuset_from_glibc_sched_affinity(loaded, allowed.get(), &given, sizeof given);
        hwloc_topology_restrict(loaded, allowed.get(), HWLOC_RESTRICT_FLAG_ADAPT_IO);
    }

    static const Topology& machine() {
        static const auto& topology = detail::get_singleton<Topology>("topology");
        return topology;
    }

    hwloc_topology_t get() const { return topology_.get(); }

    /// A hardware thread for each of `count` workers. They spread over tiles, then cores, and only then share a core.
    /// Workers with neighbouring numbers, and so neighbouring data, share a cache.
    STRATA_COLD std::vector<int> placement(int count) const {
        std::vector<hwloc_cpuset_t> sets(static_cast<std::size_t>(count));
        hwloc_obj_t root = hwloc_get_root_obj(get());
        hwloc_distrib(get(), &root, 1, sets.data(), static_cast<unsigned>(count), INT_MAX, 0);
        std::vector<int> places;
        places.reserve(sets.size());
        for (hwloc_cpuset_t set : sets) places.push_back(hwloc_bitmap_first(Bitmap(set).get()));
        return places;
    }

    /// Binds the calling thread. A refusal only costs speed.
    void bind_thread(int place) const {
        const Bitmap set;
        hwloc_bitmap_only(set.get(), static_cast<unsigned>(place));
        hwloc_set_cpubind(get(), set.get(), HWLOC_CPUBIND_THREAD);
    }

    std::vector<int> cores() const { return members(hwloc_get_root_obj(get())->cpuset); }

    /// Of the PCI device with this address; all cores if there is none.
    std::vector<int> cores_near(const char* bus_id, bool or_all = true) const {
        hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(get(), bus_id);
        const std::vector<int> near =
            device != nullptr ? members(hwloc_get_non_io_ancestor_obj(get(), device)->cpuset) : std::vector<int>();
        return near.empty() && or_all ? cores() : near;
    }

    STRATA_COLD std::vector<NumaNode> nodes() const {
        std::vector<NumaNode> found;
        for (hwloc_obj_t node = nullptr;
             (node = hwloc_get_next_obj_by_type(get(), HWLOC_OBJ_NUMANODE, node)) != nullptr;) {
            const std::string_view kind = node->subtype != nullptr ? node->subtype : "";
            found.push_back({static_cast<int>(node->os_index), static_cast<Index>(node->total_memory),
                             kind == "MCDRAM" || kind == "HBM", members(node->cpuset)});
        }
        return found;
    }

    /// None if the fast memory serves as a cache or the machine has none.
    Bitmap fast_nodes() const {
        return nodes_where([](const NumaNode& node) { return node.fast; });
    }

    Bitmap nodes_near(const std::vector<int>& some) const {
        return nodes_where(
            [&](const NumaNode& node) { return std::ranges::find_first_of(node.cores, some) != node.cores.end(); });
    }

    /// Asks for the block's pages to lie on these nodes, as far as they fit, and returns the block.
    void* prefer(const Bitmap& chosen, void* block, Index bytes) const {
        // Smaller blocks share their pages with others, and live in the caches anyway.
        constexpr Index least_bytes = Index{128} * 1024;
        if (block != nullptr && bytes >= least_bytes && !chosen.empty())
            hwloc_set_area_membind(get(), block, static_cast<std::size_t>(bytes), chosen.get(), HWLOC_MEMBIND_BIND,
                                   HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_MIGRATE);
        return block;
    }

private:
    static std::vector<int> members(hwloc_const_bitmap_t set) {
        std::vector<int> found;
        for (int index = -1; (index = hwloc_bitmap_next(set, index)) != -1;) found.push_back(index);
        return found;
    }

    template <class Holds>
    Bitmap nodes_where(const Holds& holds) const {
        Bitmap chosen;
        for (const NumaNode& node : nodes())
            if (holds(node)) hwloc_bitmap_set(chosen.get(), static_cast<unsigned>(node.index));
        return chosen;
    }

    std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> topology_{nullptr, hwloc_topology_destroy};
};

} // namespace strata::cpu
