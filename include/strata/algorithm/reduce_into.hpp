// Reductions that leave their result in an array of one element, and do not wait.
#pragma once

#include <strata/algorithm/arrays.hpp>
#include <strata/algorithm/reduce.hpp>

namespace strata {

/// As transform_reduce. On a GPU the last bits may differ from its result, but are the same on every run.
template <class Acc, Array Result, Extent E, class Op, class K, class... Args>
void transform_reduce_into(const Queue<Acc>& queue, Result&& result, E extent, const Op& op, const K& kernel,
                           Args&&... args) {
    constexpr int rank = detail::rank_of<E>;
    if constexpr (detail::is_element_launch<Acc, rank, detail::KernelOf<K>, Args...>()) {
        const auto reduction = detail::reduction_for<rank, detail::KernelOf<K>, Args...>(op);
        const Name name = detail::name_of(kernel);
        const Vec<rank> whole = extent;
        const Index size = detail::checked_volume(name, whole);
        auto* const to = detail::result_of<Acc>(name, result);
        using To = std::remove_reference_t<decltype(*to)>;
        if (size == 0) return queue.fill(View(to, 1), static_cast<To>(reduction.identity));
        const auto scratch = [&](Index count) { return queue.template scratch<decltype(reduction.identity)>(count); };
        [[maybe_unused]] const auto cost = detail::declare_cost(detail::kernel_of(kernel), size, args...);
        queue.submit(Activity::Kind::reduce, name, size, [&](auto& stream) {
            stream.reduce_into(name, to, scratch, whole, reduction, detail::kernel_of(kernel), detail::bind(args)...);
        });
    }
}

template <class Acc, Array Result, Array A, class Op = Sum>
void reduce_into(const Queue<Acc>& queue, Result&& result, const A& array, const Op& op = {}) {
    detail::flat_if_possible(detail::input_of<Acc>(array), [&](const auto& values) {
        transform_reduce_into(queue, result, values.extent(), op, detail::ReadElement{}, values);
    });
}

} // namespace strata
