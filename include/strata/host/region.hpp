// A named part of a program, for tools.
#pragma once

#include <strata/host/observer.hpp>

namespace strata {

/// Lasts from its construction to its end, on one host thread. It does not wait, so end it with a wait if it is to
/// cover the work that it queues. Regions nest.
class Region {
public:
    explicit Region(std::string_view name)
        : name_(copy_if_observed(name)),
          observation_(
              [&] {
                  return Activity{Activity::Kind::region,
                                  Name::borrowed(name_.text == nullptr ? "" : name_.text),
                                  0,
                                  "",
                                  0,
                                  nullptr};
              },
              nullptr) {}

private:
    struct Copy {
        explicit Copy(char* own) : text(own) {}
        Copy(const Copy&) = delete;
        Copy& operator=(const Copy&) = delete;
        ~Copy() { std::free(text); }

        char* text;
    };

    static char* copy_if_observed(std::string_view name) {
        detail::start_tools();
        return detail::is_observed() && !name.empty() ? strndup(name.data(), name.size()) : nullptr;
    }

    Copy name_;
    detail::Observation observation_;
};

} // namespace strata
