// What the environment says about a launcher of parallel jobs, such as mpirun or srun.
#pragma once

#include <cstdlib>
#include <initializer_list>

namespace strata::detail {

struct LauncherInfo {
    bool is_present = false;
    /// Zero and one where the launcher does not tell.
    long rank = 0;
    long rank_count = 1;

    bool has_several_ranks() const { return rank > 0 || rank_count > 1; }
};

/// STRATA_MPI=1 stands for a launcher that is not recognized, and STRATA_MPI=0 hides one.
inline LauncherInfo detect_launcher() {
    // NOLINTBEGIN(concurrency-mt-unsafe): the environment is only read
    const auto read_number = [](std::initializer_list<const char*> variables) {
        for (const char* variable : variables)
            if (const char* const text = std::getenv(variable)) return std::strtol(text, nullptr, 10);
        return -1L;
    };
    const char* const setting = std::getenv("STRATA_MPI");
    // NOLINTEND(concurrency-mt-unsafe)
    const long rank =
        read_number({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID", "ALPS_APP_PE", "MPIRUN_RANK"});
    const bool is_present = setting != nullptr ? *setting != '0' : rank >= 0 || read_number({"PMI_FD"}) >= 0;
    if (!is_present) return {};
    const long rank_count = read_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MPIRUN_NPROCS", "SLURM_STEP_NUM_TASKS"});
    return {.is_present = true, .rank = rank < 0 ? 0 : rank, .rank_count = rank_count < 1 ? 1 : rank_count};
}

} // namespace strata::detail
