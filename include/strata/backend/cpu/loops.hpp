// The innermost loops of every CPU kernel.
#pragma once

#include <strata/core/grid.hpp>
#include <strata/core/vec.hpp>

namespace strata::cpu {

/// Calls `body(position)` along the row of `start`, from `start` up to `end` in the last dimension.
template <int N, class Body>
STRATA_INLINE void for_row(Vec<N> start, Index end, const Body& body) {
    // Counting from zero keeps GCC from carrying `a[i + 1]` into the next iteration, which would keep the loop scalar.
    const Index count = end - start[N - 1];
    for (Index k = 0; k < count; ++k) body(detail::with_last(start, start[N - 1] + k));
}

/// Calls `row(start)` for each row of `extent`, in row-major order.
template <int N, int Dimension = 0, class Row>
STRATA_INLINE void for_rows(Vec<N> extent, const Row& row, Vec<N> start = Vec<N>::all(0)) {
    if constexpr (Dimension == N - 1) {
        row(start);
    } else {
        for (Index i = 0; i < extent[Dimension]; ++i) {
            start[Dimension] = i;
            for_rows<N, Dimension + 1>(extent, row, start);
        }
    }
}

/// Calls `segment(start, end)` for each piece of a row in the row-major range [first, last) of `extent`.
template <int N, class Segment>
STRATA_INLINE void for_segments(Vec<N> extent, Index first, Index last, const Segment& segment) {
    if constexpr (N == 1) {
        segment(Vec<1>(first), last);
    } else {
        if (first >= last) return;
        Vec<N> start = unravel(first, extent);
        for (Index left = last - first; left > 0;) {
            const Index length = detail::lesser(left, extent[N - 1] - start[N - 1]);
            segment(start, start[N - 1] + length);
            left -= length;
            start[N - 1] = 0;
            bool carry = true;
            for (int d = N - 2; d >= 0; --d) {
                start[d] += carry ? 1 : 0;
                carry = d > 0 && start[d] == extent[d];
                if (carry) start[d] = 0;
            }
        }
    }
}

/// Cuts an extent into tasks. Vector and scalar code may round differently, so the cuts depend on the extent alone:
/// an index meets the same instructions whichever thread runs it and whichever tasks run with it.
template <int N>
class Chunks {
public:
    /// `cheap` promises that an index costs too little for a small extent to be worth sharing.
    Chunks(Vec<N> extent, bool cheap) : extent_(extent) {
        const Index size = extent.product();
        if (size < widest_vector * least_tasks && !cheap)
            shift_ = detail::floor_log2(detail::greater(1, size / least_tasks));
        shape_ = detail::with_last(extent, detail::greater(1, extent[N - 1] >> shift_));
        if (size < widest_vector * least_tasks && cheap) whole_ = shape_.product();
    }

    Index tasks() const { return whole_ > 0 ? 1 : shape_.product(); }

    /// Calls `segment(start, end)` for the pieces of rows that tasks [first, last) cover.
    template <class Segment>
    STRATA_INLINE void for_tasks(Index first, Index last, const Segment& segment) const {
        // Chunks of whole vectors can run as one loop; shorter ones cannot without changing who is in its tail.
        const bool fuse = (Index{1} << shift_) == widest_vector;
        for_segments(shape_, first, whole_ > 0 ? whole_ : last, [&](Vec<N> start, Index end) STRATA_INLINE_LAMBDA {
            for (Index chunk = start[N - 1], next = 0; chunk < end; chunk = next) {
                next = fuse ? end : chunk + 1;
                segment(detail::with_last(start, chunk << shift_),
                        next == shape_[N - 1] ? extent_[N - 1] : next << shift_);
            }
        });
    }

private:
    static constexpr Index widest_vector = 64;
    static constexpr Index least_tasks = 16;

    Vec<N> extent_;
    Vec<N> shape_;
    int shift_ = detail::floor_log2(widest_vector);
    /// The number of chunks, if all of them form one task.
    Index whole_ = 0;
};

} // namespace strata::cpu
