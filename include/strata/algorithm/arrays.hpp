// How algorithms take and check their arrays.
#pragma once

#include <strata/host/queue.hpp>

namespace strata::detail {

template <class Acc, Array A>
auto input_of(const A& array) {
    static_assert(is_valid_argument<Acc, A>());
    return View<const typename A::value_type, A::rank>(view_of(array));
}

template <class Acc, Array A>
auto output_of(A& array) {
    static_assert(is_valid_argument<Acc, std::remove_const_t<A>>());
    static_assert(!std::is_const_v<typename ViewOf<A>::element_type>, "strata: an algorithm needs a writable output.");
    return view_of(array);
}

/// Where an algorithm leaves its value.
template <class Acc, Array A>
auto* result_of(Name call, A& array) {
    if (array.size() != 1) fail(call, {"the result needs an array of one element, not ", array.size()});
    return output_of<Acc>(array).data();
}

template <class A, int N, class B, int M>
void require_same_extent(Name call, const View<A, N>& a, const View<B, M>& b) {
    static_assert(N == M, "strata: these arrays must have the same rank.");
    if (a.extent() != b.extent()) fail(call, {"the extents ", a.extent(), " and ", b.extent(), " differ"});
}

template <class A, int N, class B, int M>
void require_apart(Name call, const View<A, N>& a, const View<B, M>& b) {
    if (overlap(a, b)) fail(call, {"an output overlaps another array"});
}

/// Returns whether `out` is `in`, element for element. Any other overlap throws.
template <class A, int N, class B, int M>
bool is_in_place(Name call, const View<A, N>& in, const View<B, M>& out) {
    if (!overlap(in, out)) return false;
    bool same = sizeof(A) == sizeof(B) && static_cast<const void*>(in.data()) == out.data() && in.size() == out.size();
    if (same && !(in.contiguous() && out.contiguous())) {
        same = N == M;
        for (int d = 0; d < N && same; ++d)
            same = in.extent(d) == out.extent(d) && (in.extent(d) == 1 || in.stride(d) == out.stride(d));
    }
    if (!same) fail(call, {"the output overlaps an input, but is not the same array"});
    return true;
}

/// A view's elements in row-major order without gaps: where they are, or else in scratch memory.
template <class Acc, class T, int N>
class Line {
public:
    /// The scratch memory starts as a copy, unless the elements are only `overwritten`.
    Line(const Queue<Acc>& queue, const View<T, N>& view, bool overwritten = false, bool always_copy = false)
        : view_(view) {
        if (view.contiguous() && !always_copy) return;
        staged_ = queue.template scratch<std::remove_const_t<T>>(view.extent());
        if (!overwritten) queue.copy(view, staged_);
    }

    T* data() { return staged_.empty() ? view_.data() : staged_.data(); }
    View<T> view() { return {data(), view_.size()}; }

    void write_back(const Queue<Acc>& queue) const {
        if (!staged_.empty()) queue.copy(staged_, view_);
    }

private:
    View<T, N> view_;
    Buffer<Acc, std::remove_const_t<T>, N> staged_;
};

/// Calls `task(work, args...)` in the order of a CPU queue.
template <class Acc, class Task, class... Args>
void run_on_cpu(const Queue<Acc>& queue, Name name, Index size, const Task& task, const Args&... args) {
    queue.submit(Activity::Kind::algorithm, name, size, [&](auto& stream) { stream.submit(name, task, args...); });
}

/// Waits for the T that `write(view)` queues, and returns it.
template <class T, class Acc, class Write>
T awaited(const Queue<Acc>& queue, const Write& write) {
    if constexpr (Acc::is_gpu) {
        auto result = queue.template alloc_pinned<T>(1);
        write(result.view());
        queue.wait();
        return *result.data();
    } else {
        T result{};
        write(View(&result, 1));
        queue.wait();
        return result;
    }
}

} // namespace strata::detail
