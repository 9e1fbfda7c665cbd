// One pass over an array whose chunks each need a sum of all before them. A worker sums a chunk, which brings it into
// its cache, waits for its turn, and then finishes the chunk.
#pragma once

#include <strata/backend/cpu/dispatch.hpp>

#include <sched.h>

#include <atomic>

namespace strata::cpu {

/// Chunks are taken in order, so the one that a worker waits for is always in the hands of another that is running.
template <class T>
class Chain {
public:
    explicit Chain(const T& first) : sum_(first) {}

    Index take() { return next_.fetch_add(1, std::memory_order_relaxed); }

    /// Returns the sum before `chunk`, and passes `add(sum)` on.
    template <class Add>
    T pass(Index chunk, const Add& add) {
        for (int spins = 0; turn_.load(std::memory_order_acquire) != chunk; ++spins)
            if (spins > 20'000) sched_yield();
        const T before = sum_;
        sum_ = add(before);
        turn_.store(chunk + 1, std::memory_order_release);
        return before;
    }

    /// When all chunks have passed.
    const T& total() const { return sum_; }

private:
    alignas(64) std::atomic<Index> next_ = 0;
    alignas(64) std::atomic<Index> turn_ = 0;
    T sum_;
};

/// The elements of a chunk: few enough for a second-level cache, and for a small array to reach every worker. It
/// depends on the size alone.
template <class T>
Index chunk_length(Index size) {
    const Index most = detail::greater(64, detail::floor_power_of_two(128 * 1024 / Index{sizeof(T)}));
    return detail::lesser(most, detail::greater(4096, detail::floor_power_of_two(size / 16)));
}

} // namespace strata::cpu
