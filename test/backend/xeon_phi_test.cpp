// Runs on a simulated Knights Landing: 34 tiles of 2 cores of 4 threads, with DDR as node 0 and MCDRAM as node 1.
#include "support/support.hpp"

#include <map>
#include <set>

namespace {

using strata::cpu::Topology;

/// How many workers each tile or core has.
std::multiset<int> load_of(const std::vector<int>& places, hwloc_obj_type_t level) {
    hwloc_topology_t topology = Topology::machine().get();
    std::map<unsigned, int> load;
    for (const int place : places)
        ++load[hwloc_get_ancestor_obj_by_type(topology, level,
                                              hwloc_get_pu_obj_by_os_index(topology, static_cast<unsigned>(place)))
                   ->logical_index];
    std::multiset<int> counts;
    for (const auto& [index, count] : load) counts.insert(count);
    return counts;
}

std::multiset<int> evenly(int objects, int each) {
    const auto counts = test::repeated(objects, each);
    return {counts.begin(), counts.end()};
}

/// The nodes of the last binding that the library asked for; on a simulated machine hwloc itself would ignore it.
std::string bound_nodes;

} // namespace

extern "C" int hwloc_set_area_membind(hwloc_topology_t /*topology*/, const void* /*addr*/, size_t /*len*/,
                                      hwloc_const_bitmap_t set, hwloc_membind_policy_t /*policy*/, int flags) {
    char text[64];
    hwloc_bitmap_list_snprintf(text, sizeof text, set);
    bound_nodes = std::string(text) + ((flags & HWLOC_MEMBIND_STRICT) != 0 ? " only" : " first");
    return 0;
}

TEST_CASE("workers fill tiles, then cores, then hardware threads", "[flat]") {
    const Topology& machine = Topology::machine();
    REQUIRE(hwloc_get_nbobjs_by_type(machine.get(), HWLOC_OBJ_CORE) == 68);
    REQUIRE(load_of(machine.placement(34), HWLOC_OBJ_L2CACHE) == evenly(34, 1));
    REQUIRE(load_of(machine.placement(68), HWLOC_OBJ_CORE) == evenly(68, 1));
    REQUIRE(load_of(machine.placement(136), HWLOC_OBJ_CORE) == evenly(68, 2));
    REQUIRE(load_of(machine.placement(64), HWLOC_OBJ_CORE) == evenly(64, 1));

    const auto all = machine.placement(272);
    REQUIRE(std::set(all.begin(), all.end()).size() == 272);
    for (auto first = all.begin(); first != all.end(); first += 8)
        REQUIRE(load_of({first, first + 8}, HWLOC_OBJ_L2CACHE) == evenly(1, 8));
}

TEST_CASE("buffers go to MCDRAM first", "[flat]") {
    const Queue queue;
    auto values = queue.alloc<int>(1 << 20);
    REQUIRE(bound_nodes == "1 first");
    queue.fill(values, 2);
    REQUIRE(strata::reduce(queue, values) == 2 << 20);
}

TEST_CASE("buffers stay in DDR when MCDRAM is a cache", "[cache]") {
    const auto values = Queue().alloc<int>(1 << 20);
    REQUIRE(hwloc_get_nbobjs_by_type(Topology::machine().get(), HWLOC_OBJ_CORE) == 68);
    REQUIRE(bound_nodes.empty());
}
