// The hardware threads that the process was given.
#pragma once

#include <sched.h>
#include <unistd.h>

#include <cstddef>

// Weak, since only some programs have an OpenMP runtime.
extern "C" {
__attribute__((weak)) int strata_openmp_places() noexcept asm("omp_get_num_places");
__attribute__((weak)) int strata_openmp_place_size(int) noexcept asm("omp_get_place_num_procs");
__attribute__((weak)) void strata_openmp_place(int, int*) noexcept asm("omp_get_place_proc_ids");
}

namespace strata::cpu {

/// What a scheduler or `taskset` allows. Under OMP_PROC_BIND the main thread has lost most of that before `main`, but
/// OpenMP's places still tell.
inline cpu_set_t allowed_cores() {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(getpid(), sizeof cores, &cores);
    for (int place = strata_openmp_places != nullptr ? strata_openmp_places() : 0; place-- > 0;) {
        int members[CPU_SETSIZE];
        const int count = strata_openmp_place_size(place);
        if (count > CPU_SETSIZE) continue;
        strata_openmp_place(place, members);
        for (int k = 0; k < count; ++k) CPU_SET(static_cast<std::size_t>(members[k]), &cores);
    }
    return cores;
}

/// Frees the calling thread from the binding that it inherited.
inline void unbind_thread() {
    const cpu_set_t cores = allowed_cores();
    sched_setaffinity(0, sizeof cores, &cores);
}

} // namespace strata::cpu
