#include <strata/strata.hpp>

namespace {

struct Square {
    STRATA_FN void operator()(strata::Index i, strata::View<int> values) const {
        strata::check(values[i] >= 0, "not negative");
        values[i] *= values[i];
    }
};

} // namespace

/// Squares the values on the caller's queue, and returns the memory of a buffer that has died.
// NOLINTNEXTLINE(readability-identifier-naming): a macro
__attribute__((visibility("default"))) const int* PART(const strata::Queue<strata::Serial>& queue,
                                                       strata::View<int> values) {
    queue.for_elements(values.size(), Square{}, values);
    return queue.alloc<int>(1000).data();
}
