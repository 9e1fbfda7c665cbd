// Compiles a kernel's loop with the facts that its launch has checked.
//
// No loop is declared free of dependences: under `omp simd` or `ivdep`, GCC and clang reorder the accesses of one index
// and share its private arrays among lanes. The vectorizer gets two facts instead, and proves the rest itself:
// - The views are disjoint. Gathers and outer loops cannot be guarded by the compiler's own run-time alias checks.
// - Integer arguments and extents are positive. GCC vectorizes an outer loop only if its inner loop is always entered.
#pragma once

#include <strata/core/aliasing.hpp>
#include <strata/core/backend.hpp>

namespace strata::cpu {

template <class Arg>
inline constexpr bool is_trip_count = std::is_integral_v<Arg> && !std::is_same_v<Arg, bool>;

template <class Arg>
STRATA_HOST_INLINE bool is_positive_count([[maybe_unused]] const Arg& arg) {
    if constexpr (is_trip_count<Arg>) return arg > 0;
    else return true;
}

template <class Arg>
STRATA_HOST_INLINE bool is_empty_view([[maybe_unused]] const Arg& arg) {
    if constexpr (detail::is_view<Arg>) return arg.empty();
    else return false;
}

// Both functions take their arguments by value. As locals they cannot alias what the kernel writes, and so stay in
// registers.

template <class Loop, class Kernel, class... Args>
STRATA_FLATTEN STRATA_NO_IPA void run_general(const Loop loop, Index first, Index last, const Kernel kernel,
                                              const Args... args) {
    loop.template run<false>(first, last, kernel, detail::ArgumentPointer<Args>::mark_as_launch_argument(args)...);
}

/// `pointers` are those of `args`, whose views are disjoint and not empty.
template <class Loop, class Kernel, class... Args>
STRATA_FLATTEN STRATA_NO_IPA void run_disjoint(const Loop loop, Index first, Index last, const Kernel kernel,
                                               const Args... args, detail::PointeeOf<Args>* __restrict... pointers) {
    if ((is_empty_view(args) || ...)) __builtin_trap();
    const auto run = [&](const auto&... restricted) STRATA_INLINE_LAMBDA {
        // The two calls differ in what the optimizer knows about the integers.
        STRATA_WITH_GCC(if constexpr ((is_trip_count<Args> || ...)) {
            if ((is_positive_count(args) && ...)) return loop.template run<true>(first, last, kernel, restricted...);
        })
        loop.template run<true>(first, last, kernel, restricted...);
    };
    run(detail::ArgumentPointer<Args>::mark_as_launch_argument(
        detail::ArgumentPointer<Args>::replace_pointer(args, pointers))...);
}

/// Returns a function of `(first, last)` that calls `loop.run<Disjoint>(first, last, kernel, args...)` and holds copies
/// of them. `Disjoint` says whether the views are __restrict. The choice among the compiled loops depends on the
/// arguments alone, so it is the same for all workers and runs.
template <class Loop, class Kernel, class... Args>
STRATA_HOST_INLINE auto make_kernel_range(const Loop& loop, const Kernel& kernel, const Args&... args) {
    // The library's constant-cost kernels have no inner loop or gather that would repay a second copy.
    constexpr bool can_restrict = ((detail::is_view<Args> || is_trip_count<Args>) || ...) &&
                                  detail::has_only_view_pointers<Kernel, Args...> && !detail::CheapKernel<Kernel>;
    if constexpr (can_restrict) {
        const bool is_disjoint = !(is_empty_view(args) || ...) && detail::are_views_disjoint(args...);
        return [=](Index first, Index last) {
            if (!is_disjoint) return run_general(loop, first, last, kernel, args...);
            run_disjoint<Loop, Kernel, Args...>(loop, first, last, kernel, args...,
                                                detail::ArgumentPointer<Args>::get_pointer(args)...);
        };
    } else {
        return [=](Index first, Index last) { run_general(loop, first, last, kernel, args...); };
    }
}

} // namespace strata::cpu
