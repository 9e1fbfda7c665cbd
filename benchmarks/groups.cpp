// Device groups beside their devices alone: a quarter and three quarters of the cores, and the CPU with a GPU.
#include <strata/runtime.hpp>
#include <strata/topology.hpp>

#include <chrono>
#include <cstdio>

namespace {

using strata::Device;
using strata::Index;
using strata::View;

struct Churn {
    STRATA_FN void operator()(Index i, int rounds, View<float> values) const {
        float x = values[i];
        for (int round = 0; round < rounds; ++round) x = x * 0.5F + 1;
        values[i] = x;
    }
};

template <class Work>
double milliseconds(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

/// The mean time of some launches on resident data, after one that brings it.
template <class Group>
double mean_time(Group& group, std::vector<float>& values, int rounds, int launches) {
    const strata::DataRegion region(group, values);
    const auto launch = [&] { group.for_elements(values.size(), Churn{}, rounds, strata::updates(values)); };
    launch();
    return milliseconds([&] {
               for (int k = 0; k < launches; ++k) launch();
           }) /
           launches;
}

void two_cpu_devices() {
    const std::vector<int> cores = strata::cores_of(Device<strata::Serial>());
    if (cores.size() < 2) return;
    const auto cut = cores.begin() + std::max<Index>(1, std::ssize(cores) / 4);
    const auto small = strata::device_on({cores.begin(), cut});
    const auto large = strata::device_on({cut, cores.end()});
    strata::DeviceGroup first(small);
    strata::DeviceGroup second(large);
    strata::DeviceGroup both(small, large);
    std::vector<float> values(cores.size() << 16);
    const auto compare = [&](const char* state) {
        const double together = mean_time(both, values, 4000, 10);
        const double ideal = 1 / (1 / mean_time(first, values, 4000, 3) + 1 / mean_time(second, values, 4000, 6));
        std::printf("%-26s %6.2f ms, %3.0f%% of the sum of their speeds; the smaller ran %2.0f%%\n", state, together,
                    100 * ideal / together,
                    100 * static_cast<double>(both.shares()[0]) / static_cast<double>(values.size()));
    };
    compare("two CPU devices");
    std::vector<std::jthread> rivals;
    for (auto core = cut; core != cores.end(); ++core)
        rivals.emplace_back([core](const std::stop_token& stop) {
            strata::cpu::Topology::machine().bind_thread(*core);
            while (!stop.stop_requested()) {
            }
        });
    compare("the larger shares its cores");
    rivals.clear();
    compare("and has them back");
}

template <class Gpu>
void cpu_beside_gpu() {
    if (Device<Gpu>::count() == 0) return;
    const strata::Queue<Gpu> queue;
    for (const auto& [size, rounds] :
         {std::pair{1 << 16, 10}, {1 << 24, 100}, {10'000'019, 3000}, {1 << 24, 30'000}, {20'000, 3'000'000}}) {
        std::vector<float> values(static_cast<std::size_t>(size));
        auto on_gpu = queue.upload(values);
        const auto launch = [&, own = rounds] {
            queue.for_elements(on_gpu.size(), Churn{}, own, on_gpu), queue.wait();
        };
        launch();
        const int launches = rounds <= 100 ? 2000 : 20;
        const double alone = milliseconds([&] {
                                 for (int k = 0; k < launches; ++k) launch();
                             }) /
                             launches;
        strata::DeviceGroup group{Device<strata::OpenMP>(), queue.device()};
        const double together = mean_time(group, values, rounds, launches);
        std::printf("%9d x %7d: the GPU alone %8.4f ms, with the CPU %8.4f ms (%.3f), which ran %ld; %s\n", size,
                    rounds, alone, together, together / alone, group.shares()[0],
                    std::ranges::count(values, 2.0F) == size ? "right" : "WRONG");
    }
}

} // namespace

int main() {
    if constexpr (strata::Default::is_gpu) cpu_beside_gpu<strata::Default>();
    two_cpu_devices();
}
