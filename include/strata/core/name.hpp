// Names of kernels and calls, as errors and observers show them.
#pragma once

#include <strata/core/config.hpp>

#include <cstring>
#include <string_view>

namespace strata {

/// Text that lasts as long as the program, so queued work can keep it as one pointer.
class Name {
public:
    Name() = default;
    consteval Name(const char* literal) : source_(literal) {}

    /// The name of a type, as the compiler spells it.
    template <class Named>
    static constexpr Name of() {
        return {static_cast<const char*>(__PRETTY_FUNCTION__), Unchecked{}};
    }

    /// The caller keeps the text alive.
    static Name borrowed(const char* text) { return {text, Unchecked{}}; }

    std::string_view text() const {
        const char* const marker =
            std::strncmp(source_, "static ", 7) == 0 ? std::strstr(source_, "Named = ") : nullptr;
        if (marker == nullptr) return source_;
        const char* const type = marker + std::strlen("Named = ");
        return {type, std::strlen(type) - std::strlen("]")};
    }

private:
    struct Unchecked {};
    constexpr Name(const char* source, Unchecked /*tag*/) : source_(source) {}

    const char* source_;
};

} // namespace strata
