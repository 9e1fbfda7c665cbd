// Rank 1 fails in the way that the argument names, while the others go on. With "own", the program starts MPI itself.
#include <strata/mpi.hpp>

int main(int argc, char** argv) {
    const std::string_view how = argc > 1 ? argv[1] : "";
    if (how == "own") MPI_Init(&argc, &argv);
    try {
        const strata::Ranks ranks;
        const strata::Queue<strata::Serial> queue;
        const strata::Decomposition parts(ranks, strata::Vec<1>(12), {.periodic = {true}});
        auto values = queue.upload(std::vector<int>(static_cast<std::size_t>(parts.extent()[0] + 2)));
        strata::HaloExchange halo(queue, parts, values.view().with_origin(1));
        for (int step = 0; step < 100; ++step) {
            halo.copy_during(values.view().with_origin(1), [&](strata::Box<1>) {
                if (ranks.rank() == 1 && step == 50 && how != "own") throw std::runtime_error("a planted failure");
            });
        }
    } catch (const std::exception& error) {
        if (how == "uncaught") throw;
        std::puts(error.what());
        return how == "swallowed" ? 0 : 3;
    }
    if (how == "own") MPI_Finalize();
}
