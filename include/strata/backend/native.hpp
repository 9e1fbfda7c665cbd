// The intrinsics of whatever the compiler is generating code for right now, under one name: `native`.
#pragma once

#include <strata/backend/cpu/atomic.hpp>
#include <strata/core/failure.hpp>

#if defined(__CUDACC__) || defined(__HIP__)
#include <strata/backend/gpu/atomic.hpp>
#include <strata/backend/gpu/failure.hpp>
#endif

namespace strata {
namespace cpu {

inline void report_failed_check(const char* text) { detail::report_failure("check", {text}); }

/// See kernel/tail_lanes.hpp.
inline constinit thread_local int tail_lanes = 0;

inline int get_tail_lanes() { return tail_lanes; }
inline void set_tail_lanes(int value) { tail_lanes = value; }

} // namespace cpu

namespace detail {

#if STRATA_DEVICE_PASS
namespace native = gpu;
#else
namespace native = cpu;
#endif

} // namespace detail
} // namespace strata
