// The launch of an element kernel in packs.
#pragma once

#include <strata/host/queue.hpp>
#include <strata/kernel/lanes.hpp>

namespace strata {

/// Calls `kernel(lanes, args...)` once for each run of W indices in the last dimension of `extent`.
template <int W, class Acc, Extent E, class K, class... Args>
void for_packs(const Queue<Acc>& queue, E extent, const K& kernel, Args&&... args) {
    using Kernel = detail::KernelOf<K>;
    constexpr int rank = detail::rank_of<E>;
    using Over = detail::OverPacks<W, rank, Kernel>;
    static_assert(!detail::is_wrapped_lambda<Kernel>, "strata: under nvcc, a kernel over packs must be a functor.");
    if constexpr (detail::can_travel<Acc, Kernel, Args...>()) {
        constexpr bool fits = std::is_invocable_v<const Kernel&, Lanes<W, rank>, const detail::Bound<Args>&...>;
        static_assert(fits,
                      "strata: the kernel's call operator must be const and take its lanes as `auto` and then the "
                      "launch's arguments.");
        const Name name = detail::name_of(kernel);
        const Vec<rank> whole = extent;
        [[maybe_unused]] const auto cost =
            detail::declare_cost(detail::kernel_of(kernel), detail::checked_volume(name, whole), args...);

        if constexpr (fits)
            queue.for_elements(Over::packs_in(whole), named(name, Over{detail::kernel_of(kernel), whole[rank - 1]}),
                               args...);
    }
}

/// The same, in the back-end's packs for T.
template <class T, class Acc, Extent E, class K, class... Args>
void for_packs(const Queue<Acc>& queue, E extent, const K& kernel, Args&&... args) {
    for_packs<pack_width<Acc, T>>(queue, extent, kernel, args...);
}

} // namespace strata
