#pragma once

#include <strata/backend/cpu/backend.hpp>
#include <strata/backend/cpu/tbb_crew.hpp>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

namespace strata {

/// The oneTBB arena of the thread that runs the launch.
struct Tbb : cpu::BackendBase<Tbb> {
    static constexpr const char* name = "tbb";

    /// An arena's size does not follow global_control.
    static int workers() {
        const auto allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
        return static_cast<int>(detail::lesser(tbb::this_task_arena::max_concurrency(), static_cast<Index>(allowed)));
    }

    static void run(int workers, cpu::TeamJob& job) {
        if (!cpu::TbbCrew::run_in_burst(workers, job)) run_as_tasks(workers, job);
        cpu::TbbCrew::note_end();
    }

private:
    static void run_as_tasks(int workers, cpu::TeamJob& job) {
        // Isolated, or the waiting caller could pick up one of the user's tasks that needs the queue it holds.
        tbb::this_task_arena::isolate([&] {
            // A context of its own, or cancelling the user's task group would silently skip part of the kernel.
            tbb::task_group_context context(tbb::task_group_context::isolated);
            tbb::parallel_for(
                0, workers, [&](int member) { job(member, workers); }, tbb::static_partitioner(), context);
        });
    }
};

} // namespace strata
