// A CPU back-end from outside the library, and a kernel that is specialised for it.
#include <strata/strata.hpp>

#include <thread>
#include <vector>

// [backend]
struct StdThreads : strata::cpu::BackendBase<StdThreads> {
    static constexpr const char* name = "std::thread";

    static int workers() { return 4; }

    static void run(int workers, strata::cpu::TeamJob& job) {
        std::vector<std::jthread> team;
        for (int member = 1; member < workers; ++member) team.emplace_back([&, member] { job(member, workers); });
        job(0, workers);
    }
};
// [backend]

// [specialise]
template <class Acc>
struct Double {
    STRATA_FN void operator()(strata::Index i, strata::View<int> values) const { values[i] *= 2; }
};

template <>
struct Double<StdThreads> {
    void operator()(strata::Index i, strata::View<int> values) const { values[i] <<= 1; }
};
// [specialise]

template <class Acc>
bool doubles() {
    const strata::Queue<Acc> queue;
    auto values = queue.upload(std::vector<int>(100'000, 3));
    queue.for_elements(values.size(), Double<Acc>{}, values);
    return strata::reduce(queue, values) == 600'000;
}

int main() { return doubles<StdThreads>() && doubles<strata::Default>() ? 0 : 1; }
