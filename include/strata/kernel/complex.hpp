// Complex numbers for kernels, of float, double or packs of them.
#pragma once

#include <strata/kernel/math.hpp>

namespace strata {

/// Lies in memory as std::complex does, but is aligned to its size. Products and quotients do not recover infinities
/// from NaN as C's Annex G does.
template <class T>
struct alignas(detail::lesser(64, 2 * sizeof(T))) Complex {
    T real;
    T imag;

    STRATA_INLINE friend Complex operator-(const Complex& z) { return {-z.real, -z.imag}; }
    STRATA_INLINE friend Complex operator+(const Complex& a, const Complex& b) {
        return {a.real + b.real, a.imag + b.imag};
    }
    STRATA_INLINE friend Complex operator-(const Complex& a, const Complex& b) {
        return {a.real - b.real, a.imag - b.imag};
    }
    STRATA_INLINE friend Complex operator*(const Complex& a, const Complex& b) {
        return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
    }

    /// Scales the divisor first, so that its norm neither overflows nor underflows.
    STRATA_INLINE friend Complex operator/(const Complex& a, const Complex& b) {
        const T size = strata::max(strata::fabs(b.real), strata::fabs(b.imag));
        const Complex unit{b.real / size, -b.imag / size};
        return a * (unit / (unit.real * unit.real + unit.imag * unit.imag)) / size;
    }

    STRATA_INLINE friend Complex operator+(const Complex& z, T x) { return {z.real + x, z.imag}; }
    STRATA_INLINE friend Complex operator-(const Complex& z, T x) { return {z.real - x, z.imag}; }
    STRATA_INLINE friend Complex operator*(const Complex& z, T x) { return {z.real * x, z.imag * x}; }
    STRATA_INLINE friend Complex operator/(const Complex& z, T x) { return {z.real / x, z.imag / x}; }
    STRATA_INLINE friend Complex operator+(T x, const Complex& z) { return z + x; }
    STRATA_INLINE friend Complex operator-(T x, const Complex& z) { return -z + x; }
    STRATA_INLINE friend Complex operator*(T x, const Complex& z) { return z * x; }
    STRATA_INLINE friend Complex operator/(T x, const Complex& z) { return Complex{x, 0} / z; }

    STRATA_INLINE friend auto operator==(const Complex& a, const Complex& b) {
        return a.real == b.real && a.imag == b.imag;
    }
    STRATA_INLINE friend auto operator!=(const Complex& a, const Complex& b) { return !(a == b); }

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator
#define STRATA_COMPLEX_OPERATOR(op)                                                                                    \
    STRATA_INLINE Complex& operator op## = (const Complex& z) { return *this = *this op z; }                           \
    STRATA_INLINE Complex& operator op## = (const T& x) { return *this = *this op x; }
    // NOLINTEND(bugprone-macro-parentheses)
    STRATA_COMPLEX_OPERATOR(+)
    STRATA_COMPLEX_OPERATOR(-)
    STRATA_COMPLEX_OPERATOR(*)
    STRATA_COMPLEX_OPERATOR(/)
#undef STRATA_COMPLEX_OPERATOR
};

template <class A, class B>
Complex(A, B) -> Complex<detail::Real<A, B>>;

template <class T>
STRATA_INLINE Complex<T> conj(const Complex<T>& z) {
    return {z.real, -z.imag};
}

/// The square of abs.
template <class T>
STRATA_INLINE T norm(const Complex<T>& z) {
    return z.real * z.real + z.imag * z.imag;
}

template <class T>
STRATA_INLINE T abs(const Complex<T>& z) {
    return strata::hypot(z.real, z.imag);
}

template <class T>
STRATA_INLINE T arg(const Complex<T>& z) {
    return strata::atan2(z.imag, z.real);
}

template <Numeric A, Numeric B>
STRATA_INLINE auto polar(A radius, B angle) {
    using T = detail::Real<A, B>;
    const auto turn = strata::sincos(static_cast<T>(angle));
    return Complex<T>{turn.cos, turn.sin} * static_cast<T>(radius);
}

template <class T>
STRATA_INLINE Complex<T> exp(const Complex<T>& z) {
    return polar(strata::exp(z.real), z.imag);
}

template <class T>
STRATA_INLINE Complex<T> log(const Complex<T>& z) {
    return {strata::log(strata::abs(z)), arg(z)};
}

/// The root whose real part is not negative.
template <class T>
STRATA_INLINE Complex<T> sqrt(const Complex<T>& z) {
    const T larger = strata::sqrt(strata::abs(z) / 2 + strata::fabs(z.real) / 2);
    const T smaller = select(larger == 0, larger, strata::fabs(z.imag) / (2 * larger));
    return {select(z.real < 0, smaller, larger), strata::copysign(select(z.real < 0, larger, smaller), z.imag)};
}

template <class T>
STRATA_INLINE Complex<T> pow(const Complex<T>& z, std::type_identity_t<T> exponent) {
    return polar(strata::pow(strata::abs(z), exponent), arg(z) * exponent);
}

template <class T>
STRATA_INLINE Complex<T> sin(const Complex<T>& z) {
    const auto turn = strata::sincos(z.real);
    return {turn.sin * strata::cosh(z.imag), turn.cos * strata::sinh(z.imag)};
}

template <class T>
STRATA_INLINE Complex<T> cos(const Complex<T>& z) {
    const auto turn = strata::sincos(z.real);
    return {turn.cos * strata::cosh(z.imag), -turn.sin * strata::sinh(z.imag)};
}

} // namespace strata
