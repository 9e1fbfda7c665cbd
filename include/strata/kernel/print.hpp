// printf in kernels.
#pragma once

#include <strata/core/config.hpp>

#include <cstdio>
#include <type_traits>

namespace strata {
namespace detail {

/// Not constexpr, so reaching it is a compile error that shows its name.
STRATA_FN inline void strata_print_needs_one_argument_of_the_right_type_for_each_conversion() {}

/// A literal format that has been checked against the arguments. A mismatch would print garbage on a GPU.
template <class... Args>
struct PrintFormat {
    const char* text;

    consteval PrintFormat(const char* literal) : text(literal) {
        const char* rest = literal;
        if (!(takes<Args>(rest) && ...) || next_conversion(rest) != '\0')
            strata_print_needs_one_argument_of_the_right_type_for_each_conversion();
    }

private:
    static constexpr bool among(char letter, const char* letters) {
        while (*letters != '\0' && *letters != letter) ++letters;
        return *letters != '\0';
    }

    /// Moves past the next conversion, and returns its letter, or zero at the end.
    static constexpr char next_conversion(const char*& rest) {
        while (*rest != '\0') {
            if (*rest++ != '%') continue;
            while (among(*rest, "-+ #0123456789.hl")) ++rest;
            if (*rest == '\0') return '?';
            if (*rest++ != '%') return rest[-1];
        }
        return '\0';
    }

    template <class T>
    static constexpr bool takes(const char*& rest) {
        const char letter = next_conversion(rest);
        if constexpr (std::is_integral_v<T>) return among(letter, "diouxXc") && (rest[-2] == 'l') == (sizeof(T) == 8);
        else if constexpr (std::is_floating_point_v<T>) return among(letter, "aAeEfgG") && sizeof(T) <= 8;
        else return std::is_pointer_v<T> && (letter == 'p' || (letter == 's' && std::is_convertible_v<T, const char*>));
    }
};

} // namespace detail

/// Prints as printf does, to standard output by the queue's next wait, in any order of threads. An Index takes %ld.
template <class... Args>
STRATA_INLINE void print(std::type_identity_t<detail::PrintFormat<Args...>> format, Args... args) {
    static_assert(sizeof...(Args) <= 31, "strata: print takes at most 31 values.");
    // The extra argument tells compilers that this is no unchecked format.
    ::printf(format.text, static_cast<std::conditional_t<std::is_floating_point_v<Args>, double, Args>>(args)..., 0);
}

} // namespace strata
