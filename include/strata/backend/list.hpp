// The back-end tags. A tag that the build did not enable still has its name, and says so when it is used.
#pragma once

#include <strata/backend/cpu/serial.hpp>

#define STRATA_DISABLED_BACKEND(Tag, backend)                                                                          \
    namespace strata {                                                                                                 \
    template <class Unused = void>                                                                                     \
    struct Disabled##Tag : Serial {                                                                                    \
        static_assert(detail::never<Unused>, "strata: the " #Tag " back-end is not enabled, so install its runtime "   \
                                             "and use strata_target(<target> BACKEND " #backend ").");                 \
    };                                                                                                                 \
    using Tag = Disabled##Tag<>;                                                                                       \
    }

#if defined(STRATA_ENABLE_OPENMP)
#include <strata/backend/cpu/openmp.hpp>
#endif

#if defined(STRATA_ENABLE_XEONPHI)
#include <strata/backend/cpu/xeon_phi.hpp>
#else
STRATA_DISABLED_BACKEND(XeonPhi, xeonphi)
#endif

// XeonPhi builds on OpenMP.
#if !defined(STRATA_ENABLE_OPENMP) && !defined(STRATA_ENABLE_XEONPHI)
STRATA_DISABLED_BACKEND(OpenMP, openmp)
#endif

#if defined(STRATA_ENABLE_TBB)
#include <strata/backend/cpu/tbb.hpp>
#else
STRATA_DISABLED_BACKEND(Tbb, tbb)
#endif

#if defined(STRATA_ENABLE_CUDA)
#include <strata/backend/gpu/cuda.hpp>
#else
STRATA_DISABLED_BACKEND(Cuda, cuda)
#endif

#if defined(STRATA_ENABLE_HIP)
#include <strata/backend/gpu/hip.hpp>
#else
STRATA_DISABLED_BACKEND(Hip, hip)
#endif

#if defined(STRATA_ENABLE_CHECKED)
#if !defined(__SANITIZE_THREAD__) && !STRATA_HAS_FEATURE(thread_sanitizer)
#error                                                                                                                 \
    "strata: the Checked back-end needs strata_target(<target> BACKEND checked), and no -fno-sanitize option after it."
#endif
#include <strata/backend/checked/backend.hpp>
#else
STRATA_DISABLED_BACKEND(Checked, checked)
#endif

#undef STRATA_DISABLED_BACKEND

namespace strata {

/// The back-end that the build named.
#if defined(STRATA_DEFAULT_BACKEND)
using Default = STRATA_DEFAULT_BACKEND;
#else
using Default = Serial;
#endif

} // namespace strata
