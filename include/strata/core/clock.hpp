#pragma once

#include <strata/core/vec.hpp>

#include <ctime>

namespace strata::detail {

/// The monotonic clock. <chrono> is slow to compile.
inline Index nanoseconds() noexcept {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return Index{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

/// Sleeps for less than a second.
inline void sleep_for_nanoseconds(Index duration) noexcept {
    const timespec interval{0, duration};
    nanosleep(&interval, nullptr);
}

} // namespace strata::detail
