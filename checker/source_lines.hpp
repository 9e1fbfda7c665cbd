// From addresses of code to lines of the user's source.
#pragma once

#include <span>
#include <string>

namespace strata::checked {

/// " at file:line" for the innermost of these return addresses that lies in the user's code, or else in strata's.
/// Empty without debugging information or addr2line.
std::string at_line(std::span<void* const> frames);

struct Stack {
    static Stack here();
    std::string at_line() const { return checked::at_line({frames, static_cast<std::size_t>(depth)}); }

    void* frames[24];
    int depth;
};

} // namespace strata::checked
