// Whether two views share memory.
#pragma once

#include <strata/core/view.hpp>

#include <cstdint>

namespace strata::detail {

/// The addresses from a view's first element to its last.
struct ByteRange {
    Index begin = 0;
    Index end = 0;

    bool meets(ByteRange other) const { return greater(begin, other.begin) < lesser(end, other.end); }
};

template <class T, int N>
ByteRange byte_range(const View<T, N>& view) {
    const auto begin = static_cast<Index>(reinterpret_cast<std::intptr_t>(view.data()));
    return {begin, begin + view.footprint() * Index{sizeof(T)}};
}

/// The first slice of `view` that ends after `address`.
template <class T, int N>
Index first_slice_after(const View<T, N>& view, Index address) {
    const Index past = address - byte_range(view.slice(0)).end;
    return past < 0 ? 0 : view.extent(0) == 1 ? 1 : past / (view.stride(0) * Index{sizeof(T)}) + 1;
}

/// Exact: two sub-views of one buffer, such as a face and a halo, may interleave without overlapping.
template <class A, int N, class B, int M>
bool overlap(const View<A, N>& first, const View<B, M>& second) {
    if (!byte_range(first).meets(byte_range(second))) return false;
    if constexpr (N == 1 && M == 1) {
        return true;
    } else if constexpr (N < M) {
        return overlap(second, first);
    } else {
        const View<A, N> a = first.zero_based();
        const View<B, M> b = second.zero_based();
        const ByteRange range = byte_range(b);
        Index last = a.extent(0);
        Index at = first_slice_after(a, range.begin);
        // With equal strides, every later slice meets the same pattern again.
        if constexpr (M > 1)
            if (a.stride(0) * Index{sizeof(A)} == b.stride(0) * Index{sizeof(B)}) last = lesser(last, at + 2);
        for (; at < last && byte_range(a.slice(at)).begin < range.end; ++at)
            if (overlap(a.slice(at), b)) return true;
        return false;
    }
}

} // namespace strata::detail
