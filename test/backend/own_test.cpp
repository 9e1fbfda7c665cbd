// The tests that only some back-ends have.
#if defined(STRATA_ENABLE_CUDA) || defined(STRATA_ENABLE_HIP)
#include "backend/gpu_test.cpp" // NOLINT(bugprone-suspicious-include)
#elif !defined(STRATA_ENABLE_CHECKED)
#include "backend/cpu_test.cpp" // NOLINT(bugprone-suspicious-include)
#endif
