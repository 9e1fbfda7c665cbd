// The setting for running under compute-sanitizer or Valgrind.
#pragma once

#include <cstdlib>
#include <cstring>

namespace strata::detail {

/// With STRATA_POOL=0, the library gives up what would hide a mistake from such a tool, or look like one.
inline bool serves_memory_tools() noexcept {
    const char* const setting = std::getenv("STRATA_POOL"); // NOLINT(concurrency-mt-unsafe): only read
    return setting != nullptr && std::strcmp(setting, "0") == 0;
}

} // namespace strata::detail
