#pragma once

#include <strata/backend/cpu/backend.hpp>

#include <omp.h>

#if !defined(_OPENMP) && !STRATA_DEVICE_PASS
#error "strata: the OpenMP back-end needs -fopenmp."
#endif

#if !defined(__clang__)
// What g++ makes of a parallel region, as "The libgomp ABI" in its manual describes.
extern "C" void strata_openmp_parallel(void (*)(void*), void*, unsigned threads, unsigned flags) noexcept
    asm("GOMP_parallel");
#endif

namespace strata {

/// The calling thread's OpenMP team, as OMP_NUM_THREADS and omp_set_num_threads size it.
struct OpenMP : cpu::BackendBase<OpenMP> {
    static constexpr const char* name = "openmp";

    static int workers() { return omp_get_active_level() < omp_get_max_active_levels() ? omp_get_max_threads() : 1; }

    static int get_thread_count() { return omp_get_max_threads(); }

    /// Is called by a queue's own thread before each task.
    static void configure_queue_thread(int thread_count) {
        omp_set_num_threads(thread_count);
        // Under OMP_PROC_BIND, a thread's first parallel region binds it to the main thread's core, once.
        static thread_local bool has_started = false;
        if (std::exchange(has_started, true) || omp_get_proc_bind() == omp_proc_bind_false ||
            detail::get_process_state().has_lost_threads)
            return;
#pragma omp parallel
        asm volatile("");
        cpu::unbind_thread();
    }

    // Always the whole team: libgomp ends the threads that a smaller one leaves out.
    static void run(int /*workers*/, cpu::TeamJob& job) {
        constexpr auto join = [](void* shared) {
            (*static_cast<cpu::TeamJob*>(shared))(omp_get_thread_num(), omp_get_num_threads());
        };
#if defined(__clang__)
        cpu::TeamJob* const shared = &job;
#pragma omp parallel firstprivate(shared)
        join(shared);
#else
        // With the pragma, each member would first fetch the job's address from the caller's stack.
        strata_openmp_parallel(join, &job, 0, 0);
#endif
    }
};

} // namespace strata
