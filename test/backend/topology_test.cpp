// simulate-machine supplies the topologies.
#include "support/support.hpp"

#include <strata/algorithm/sort.hpp>
#include <strata/runtime.hpp>
#include <strata/topology.hpp>

#include <sys/mman.h>

#include <set>

namespace {

using strata::Numa;

std::vector<int> range(int first, int end) {
    std::vector<int> cores(static_cast<std::size_t>(end - first));
    std::iota(cores.begin(), cores.end(), first);
    return cores;
}

struct WhichCore {
    void operator()(Index i, View<int> cores) const {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        cores[i] = sched_getcpu();
    }
};

std::vector<int> cores_that_run(strata::Device<Numa> device) {
    const strata::Queue<Numa> queue(device);
    auto cores = queue.alloc<int>(16 * device.properties().processors);
    queue.for_elements(cores.size(), WhichCore{}, cores);
    queue.wait();
    const std::set<int> distinct(cores.data(), cores.data() + cores.size());
    return {distinct.begin(), distinct.end()};
}

} // namespace

TEST_CASE("each NUMA node is a device, and a GPU has its nearest cores", "[two_sockets]") {
    const auto nodes = strata::numa_nodes();
    REQUIRE(nodes.size() == 4);
    REQUIRE(nodes[2].memory_bytes == Index{8'000'000'000});
    REQUIRE(strata::Device<Numa>::count() == 4);
    for (int node = 0; node < 4; ++node) {
        const strata::Device<Numa> device(node);
        REQUIRE(strata::cores_of(device) == range(3 * node, 3 * node + 3));
        REQUIRE(device.properties().processors == 3);
    }
    const auto& machine = strata::cpu::Topology::machine();
    REQUIRE(machine.cores_near("0000:b1:00.0") == range(6, 12));
    REQUIRE(machine.cores_near("0000:01:00.0") == range(0, 12));
    REQUIRE(hwloc_bitmap_to_ulong(machine.nodes_near({5, 9}).get()) == 0b1010);

    REQUIRE(strata::device_on({5, 4, 3, 3}) == strata::Device<Numa>(1));
    REQUIRE(strata::device_on(range(4, 12)).properties().processors == 8);
    REQUIRE_ERROR(strata::device_on({12}), "core 12", "12 that");
    REQUIRE_ERROR(strata::device_on({}), "at least one");
}

TEST_CASE("queues of several devices, and several queues of one, work at once", "[two_sockets]") {
    std::vector<strata::Queue<Numa>> queues;
    std::vector<strata::Buffer<Numa, int>> buffers;
    std::vector<int> expected = test::Random(56).values<int>(300'007, 0, 1e6);
    for (const int node : {0, 1, 1, 3}) {
        const auto& queue = queues.emplace_back(strata::Device<Numa>(node));
        const auto work = [](const strata::Queue<Numa>& same, View<int> values) {
            same.for_elements(values.size(), test::Increment{}, values);
            strata::sort(same, values);
        };
        work(queue, buffers.emplace_back(queue.upload(expected)));
        strata::Graph(queue, work, buffers.back()).replay(buffers.back());
    }
    std::ranges::sort(expected);
    for (int& value : expected) value += 2;
    for (std::size_t k = 0; k < queues.size(); ++k) REQUIRE_SAME(queues[k].download(buffers[k]), expected);
}

TEST_CASE("a device's kernels run on its cores", "[machine]") {
    const std::vector<int> all = strata::cores_of(strata::Device<strata::Serial>());
    REQUIRE(cores_that_run(strata::device_on({all.back()})) == std::vector{all.back()});
    REQUIRE(cores_that_run(strata::device_on(all)) == all);
}

TEST_CASE("OpenMP's binding of the main thread hides no core", "[machine]") {
    REQUIRE(std::ssize(strata::cores_of(strata::Device<Acc>())) == omp_get_num_procs());
}

TEST_CASE("only the cores that taskset gave are used", "[taskset]") {
    REQUIRE(strata::Device<Numa>::count() == 1);
    REQUIRE(cores_that_run(strata::Device<Numa>()).size() == 1);
    REQUIRE(strata::cores_of(strata::Device<Numa>()) == std::vector{sched_getcpu()});
}

TEST_CASE("a new buffer has no pages until a kernel touches them", "[machine]") {
    constexpr std::size_t bytes = 64 << 20;
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const Queue queue;
    auto buffer = queue.alloc<char>(bytes);
    const auto resident_pages = [&] {
        std::vector<unsigned char> flags(bytes / page);
        REQUIRE(mincore(buffer.data() - reinterpret_cast<std::uintptr_t>(buffer.data()) % page, bytes, flags.data()) ==
                0);
        return static_cast<std::size_t>(std::ranges::count(flags, 1));
    };
    REQUIRE(resident_pages() <= bytes / page / 16); // An allocator may touch the first huge page.
    queue.fill(buffer, 1);
    REQUIRE(resident_pages() == bytes / page);
}
