// Three numbers, or three packs of them.
#pragma once

#include <strata/kernel/math.hpp>

namespace strata {

/// Component d lies along dimension d of the cells.
template <class X>
struct Vector3 {
    X at[3];

    /// The vector whose component d is `component(d)`.
    template <class F>
    STRATA_INLINE static Vector3 generate(const F& component) {
        return {{static_cast<X>(component(0)), static_cast<X>(component(1)), static_cast<X>(component(2))}};
    }

    STRATA_INLINE X& operator[](int d) { return at[d]; }
    STRATA_INLINE const X& operator[](int d) const { return at[d]; }

    STRATA_INLINE friend Vector3 operator+(const Vector3& a, const Vector3& b) {
        return generate([&](int d) { return a[d] + b[d]; });
    }
    STRATA_INLINE friend Vector3 operator-(const Vector3& a, const Vector3& b) {
        return generate([&](int d) { return a[d] - b[d]; });
    }
    STRATA_INLINE friend Vector3 operator*(const Vector3& a, X factor) {
        return generate([&](int d) { return a[d] * factor; });
    }

    STRATA_INLINE friend X dot(const Vector3& a, const Vector3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

    STRATA_INLINE friend Vector3 cross(const Vector3& a, const Vector3& b) {
        return generate([&](int d) { return a[(d + 1) % 3] * b[(d + 2) % 3] - a[(d + 2) % 3] * b[(d + 1) % 3]; });
    }
};

} // namespace strata
