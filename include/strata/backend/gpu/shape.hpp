// Turns a GPU thread's linear number into a position without hardware division, which GPUs lack.
#pragma once

#include <strata/backend/gpu/intrinsics.hpp>

#include <cstdint>

namespace strata::gpu {

/// Divides numbers below 2^31 by multiplying (Granlund and Montgomery's method).
class Divisor {
public:
    Divisor() = default;

    explicit Divisor(Index divisor)
        : shift_(divisor > 1 ? static_cast<unsigned>(detail::floor_log2(divisor - 1)) + 1 : 0) {
        multiplier_ = static_cast<unsigned>((((Index{1} << shift_) - divisor) << 32) / divisor + 1);
    }

    STRATA_DEVICE unsigned divide(unsigned value) const { return (__umulhi(value, multiplier_) + value) >> shift_; }

private:
    unsigned multiplier_ = 0;
    unsigned shift_ = 0;
};

inline constexpr Index narrow_limit = INT32_MAX;

/// An extent that is not empty, prepared on the host for unravelling.
template <int N>
class Shape {
public:
    explicit Shape(Vec<N> extent) : extent_(extent), narrow_(extent.product() <= narrow_limit) {
        for (int d = 1; d < N && narrow_; ++d) divisors_[d] = Divisor(extent[d]);
    }

    STRATA_INLINE Vec<N> extent() const { return extent_; }

    STRATA_DEVICE Vec<N> unravel(Index linear) const {
        if constexpr (N > 1) {
            if (narrow_) {
                Vec<N> position;
                auto rest = static_cast<unsigned>(linear);
                for (int d = N - 1; d > 0; --d) {
                    const unsigned quotient = divisors_[d].divide(rest);
                    position[d] = rest - quotient * static_cast<unsigned>(extent_[d]);
                    rest = quotient;
                }
                position[0] = rest;
                return position;
            }
        }
        return strata::unravel(static_cast<std::uint64_t>(linear), extent_);
    }

private:
    Vec<N> extent_;
    Divisor divisors_[static_cast<unsigned>(N)];
    bool narrow_;
};

/// For extents that only the kernel knows. Constant extents fold into multiplications.
template <int N>
STRATA_DEVICE Vec<N> unravel_in_kernel(Index linear, Vec<N> extent) {
    if (N > 1 && extent.product() <= narrow_limit) return unravel(static_cast<unsigned>(linear), extent);
    return unravel(static_cast<std::uint64_t>(linear), extent);
}

} // namespace strata::gpu
