#pragma once

#include <strata/backend/cpu/knights_landing.hpp>
#include <strata/backend/cpu/openmp.hpp>
#include <strata/backend/cpu/topology.hpp>

#include <vector>

namespace strata {
namespace cpu {

/// MCDRAM first. The binding is a preference, so pages that do not fit there come from DDR.
struct FastMemory : HostMemory {
    static constexpr const char* name = "mcdram";

    STRATA_COLD static void* allocate(int device, Index bytes) {
        return Topology::machine().prefer(Topology::machine().fast_nodes(), HostMemory::allocate(device, bytes), bytes);
    }
};

} // namespace cpu

/// Knights Landing, run natively: an OpenMP team placed by tile and core, and buffers in MCDRAM.
struct XeonPhi : cpu::BackendBase<XeonPhi> {
    static constexpr const char* name = "xeonphi";
    using Memory = cpu::FastMemory;

    static int workers() { return OpenMP::workers(); }
    static int get_thread_count() { return OpenMP::get_thread_count(); }
    static void configure_queue_thread(int thread_count) { OpenMP::configure_queue_thread(thread_count); }

    static void run(int workers, cpu::TeamJob& job) {
        // A binding that the user gave OpenMP wins.
        if (omp_get_proc_bind() != omp_proc_bind_false) return OpenMP::run(workers, job);
        static thread_local std::vector<int> places;
        if (places.size() != static_cast<std::size_t>(workers)) places = cpu::Topology::machine().placement(workers);
        const int* const place = places.data();
        cpu::TeamJob* const shared = &job;
#pragma omp parallel firstprivate(place, shared)
        {
            // The caller stays unbound, since every thread that it starts would inherit its one place.
            const int member = omp_get_thread_num();
            if (member != 0) move_to(place[member]);
            (*shared)(member, omp_get_num_threads());
        }
    }

private:
    static void move_to(int place) {
        static thread_local int current = -1;
        if (std::exchange(current, place) != place) cpu::Topology::machine().bind_thread(place);
    }
};

} // namespace strata
