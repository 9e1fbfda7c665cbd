// Assertions for kernels, which cannot throw.
#pragma once

#include <strata/backend/native.hpp>

namespace strata {

/// If `condition` is false, the queue's next wait throws an Error with the kernel's name and `text`. The kernel goes
/// on, so guard what follows with the result, which is `condition`. Outside a kernel, a failure throws at once.
STRATA_INLINE bool check(bool condition, const char* text) {
    if (!condition) [[unlikely]]
        detail::native::report_failed_check(text);
    return condition;
}

} // namespace strata
