// Reductions. A floating-point result has the same bits on every run, and on CPUs for any number of threads.
#pragma once

#include <strata/core/reduction.hpp>
#include <strata/host/queue.hpp>

namespace strata {
namespace detail {

struct ReadElement {
    static constexpr const char* name = "reduce";
    using is_cheap = void;

    template <class Position, class T, int N>
    STRATA_INLINE T operator()(Position position, View<const T, N> from) const {
        return from[position];
    }
};

/// The reduction of what a kernel of rank N returns.
template <int N, class Kernel, class... Args, class Op>
auto reduction_for(const Op& op) {
    using Input = std::decay_t<std::invoke_result_t<const Kernel&, Coord<N>, const Bound<Args>&...>>;
    static_assert(!std::is_void_v<Input>, "strata: the kernel of a reduction must return a value.");
    const auto reduction = to_reduction<Input>(op);
    static_assert(std::is_trivially_copyable_v<decltype(reduction.identity)>,
                  "strata: the values of a reduction must be trivially copyable.");
    static_assert(sizeof(reduction.identity) <= 65536,
                  "strata: the value of a reduction may take at most 65536 bytes.");
    return reduction;
}

/// Calls `use(view)` with indices from zero, and at rank 1 if the view has no gaps.
template <class T, int N, class Use>
decltype(auto) flat_if_possible(const View<T, N>& view, const Use& use) {
    if constexpr (N > 1)
        if (view.contiguous()) return use(view.flat());
    return use(view.zero_based());
}

} // namespace detail

/// Combines what `kernel(index, args...)` returns for each index of `extent`, waits, and returns the result. `op` is
/// Sum, Product, Min, Max, All, Any or a Reduction.
template <class Acc, Extent E, class Op, class K, class... Args>
[[nodiscard]] auto transform_reduce(const Queue<Acc>& queue, E extent, const Op& op, const K& kernel, Args&&... args) {
    using Kernel = detail::KernelOf<K>;
    constexpr int rank = detail::rank_of<E>;
    if constexpr (detail::is_element_launch<Acc, rank, Kernel, Args...>()) {
        const auto reduction = detail::reduction_for<rank, Kernel, Args...>(op);
        const Name name = detail::name_of(kernel);
        const Index size = detail::checked_volume(name, detail::to_vec(extent));
        detail::require_not_recording(name);
        [[maybe_unused]] const auto cost = detail::declare_cost(detail::kernel_of(kernel), size, args...);

        return queue.submit(Activity::Kind::reduce, name, size, [&](auto& stream) {
            if (size == 0) stream.wait();
            const auto result = size == 0 ? reduction.identity
                                          : stream.reduce(name, detail::to_vec(extent), reduction,
                                                          detail::kernel_of(kernel), detail::bind(args)...);
            stream.report_failure();
            return result;
        });
    }
}

/// Combines the elements of a buffer or view, waits, and returns the result.
template <class Acc, Array A, class Op = Sum>
[[nodiscard]] auto reduce(const Queue<Acc>& queue, const A& array, const Op& op = {}) {
    static_assert(detail::is_valid_argument<Acc, A>());
    return detail::flat_if_possible(
        View<const typename A::value_type, A::rank>(detail::view_of(array)), [&](const auto& values) {
            return transform_reduce(queue, values.extent(), op, detail::ReadElement{}, values);
        });
}

} // namespace strata
