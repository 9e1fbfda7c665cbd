// What the core and the kernel toolbox tell the checker of the Checked back-end. Other builds call none of it.
#pragma once

#include <strata/core/vec.hpp>

#include <cstddef>

namespace strata::checked {

/// How closely the checker looks at the calling thread's accesses.
enum class Watch : unsigned char {
    everything,
    /// A read of uninitialised memory is reported even if no result depends on it.
    discarded_reads_too,
    /// For a read whose value may never be used.
    all_but_initialisation,
    /// For the library's own work inside a kernel.
    nothing
};

/// Returns the previous setting.
STRATA_EXPORT Watch set_watch(Watch watch) noexcept;

class Watching {
public:
    explicit Watching(Watch watch) noexcept : outer_(set_watch(watch)) {}
    Watching(const Watching&) = delete;
    Watching& operator=(const Watching&) = delete;
    ~Watching() { set_watch(outer_); }

private:
    Watch outer_;
};

/// A view, and a position outside it.
struct BadIndex {
    int rank;
    const Index* position;
    const Index* lower;
    const Index* extent;
    const void* first_element;
};

/// Ends the thread of a Checked kernel, and throws on the host. In other queued work it returns a stand-in
/// for the element.
STRATA_EXPORT void* report_index(const BadIndex& bad, std::size_t element_bytes);

enum class AtomicUse : unsigned char { load, store, update };

STRATA_EXPORT void note_atomic(const void* target, std::size_t bytes, AtomicUse use, bool block_scope) noexcept;
STRATA_EXPORT void note_fence(bool block_scope) noexcept;

STRATA_EXPORT void note_barrier(const char* file, int line) noexcept;

/// Where a barrier stands in the source. Addresses of code cannot tell, since compilers merge and copy calls.
struct CallSite {
    STRATA_WITH_CHECKED(
        constexpr CallSite(const char* in = __builtin_FILE(), int at = __builtin_LINE()) : file(in),
        line(at) {} const char* file;
        int line;)
};

} // namespace strata::checked
