#pragma once

#include <strata/backend/cpu/backend.hpp>

namespace strata {

/// One thread, with SIMD. The reference for the other back-ends.
struct Serial : cpu::BackendBase<Serial> {
    static constexpr const char* name = "serial";

    static int workers() { return 1; }
    static void run(int /*workers*/, cpu::TeamJob& job) { job(0, 1); }
};

} // namespace strata
