// Which lane of a warp reads which.
#pragma once

#include <strata/core/config.hpp>

#include <cstdint>

namespace strata {

/// Bit k stands for lane k.
using LaneMask = std::uint64_t;

namespace detail {

STRATA_INLINE constexpr LaneMask first_lanes(int count) {
    return count <= 0 ? 0 : count >= 64 ? ~LaneMask{0} : (LaneMask{1} << count) - 1;
}

enum class ShuffleKind : unsigned char { from, up, down, butterfly };

/// As CUDA defines it, for segments of `width` lanes.
template <ShuffleKind Kind>
STRATA_INLINE constexpr int source_lane(int lane, int operand, int width) {
    const int first = lane & -width;
    if constexpr (Kind == ShuffleKind::from) return first + (operand & (width - 1));
    else if constexpr (Kind == ShuffleKind::up) return lane - operand >= first ? lane - operand : lane;
    else if constexpr (Kind == ShuffleKind::down) return lane + operand < first + width ? lane + operand : lane;
    else return (lane ^ operand) < first + width ? lane ^ operand : lane;
}

} // namespace detail
} // namespace strata
