// The three kernel forms and reductions on the Checked back-end. Each function is called by a task.
#pragma once

#include <strata/backend/checked/group.hpp>
#include <strata/backend/cpu/reduce.hpp>

#include <vector>

namespace strata::checked {

/// Calls `run(first, last)` for each group of indices.
template <int N, class Run>
void launch_groups(const Vec<N>& extent, const Run& run) {
    run_elements({components(extent), {&run, sizeof run}, [](const void* erased, Index first, Index last) {
                      (*static_cast<const Run*>(erased))(first, last);
                  }});
}

template <int N, class Body>
STRATA_INLINE void for_group(Vec<N> extent, Index first, Index last, const Body& body) {
    cpu::for_segments(extent, first, last, [&](Vec<N> start, Index end) {
        for (Index i = start[N - 1]; i < end; ++i) {
            next_element();
            body(detail::to_coord(detail::with_last(start, i)));
        }
    });
}

// As on a CPU, the kernel and its arguments are locals. Reading those calls no instrumentation.

template <int N, class Kernel, class... Args>
STRATA_FLATTEN void run_group(const Vec<N> extent, Index first, Index last, const Kernel kernel, const Args... args) {
    for_group(extent, first, last, [&](Coord<N> position) STRATA_INLINE_LAMBDA { kernel(position, args...); });
}

template <int N, class Kernel, class... Args>
void launch_elements(const Vec<N>& extent, const Kernel& kernel, const Args&... args) {
    launch_groups(extent, [=](Index first, Index last) { run_group(extent, first, last, kernel, args...); });
}

template <int N, class R, class Kernel, class... Args>
STRATA_FLATTEN auto reduce_group(const Vec<N> extent, Index first, Index last, const R reduction, const Kernel kernel,
                                 const Args... args) {
    auto sum = reduction.identity;
    for_group(extent, first, last, [&](Coord<N> position) STRATA_INLINE_LAMBDA {
        sum = reduction.combine(sum, static_cast<typename R::Value>(kernel(position, args...)));
    });
    return sum;
}

/// The result does not depend on the order of the groups.
template <int N, class R, class Kernel, class... Args>
typename R::Value reduce(const Vec<N>& extent, const R& reduction, const Kernel& kernel, const Args&... args) {
    struct Sum {
        typename R::Value value;
    };
    std::vector<Sum> sums(static_cast<std::size_t>(ceil_div(extent.product(), element_block)), {reduction.identity});
    launch_groups(extent, [=, all = sums.data()](Index first, Index last) {
        const auto sum = reduce_group(extent, first, last, reduction, kernel, args...);
        const Watching unwatched(Watch::nothing);
        note_result(new (all + first / element_block) Sum{sum}, sizeof(Sum));
    });
    cpu::TreeSum<R> tree(reduction);
    for (const Sum& sum : sums) tree.add(sum.value, 1);
    return tree.total();
}

template <class Entry, int N, class... Args>
STRATA_FLATTEN void run_thread(const Grid<N> launched, int warp_width, Index block, Index thread, std::byte* shared,
                               const Args&... args) {
    const Grid<N> grid = Entry::with_constants(launched);
    const detail::BlockPlace<N> place{grid.blocks, grid.threads, grid.elements, unravel(block, Vec<N>(grid.blocks)),
                                      block,       shared};
    const Group group(thread, place.threads.product(), warp_width);
    if constexpr (Entry::per_thread)
        Entry::run(group, place, {unravel(static_cast<unsigned>(thread), place.threads), thread}, args...);
    else Entry::run(group, place, args...);
}

/// It needs packs in structured bindings, which GCC 16 and clang 22 offer before C++26.
template <class Kernel, class... Args>
void list_shared_arrays([[maybe_unused]] const std::byte* shared) {
#if __has_builtin(__builtin_structured_binding_size)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wc++26-extensions"
    if constexpr (requires { requires __builtin_structured_binding_size(typename Kernel::Shared) > 1; }) {
        const auto& [... members] = *reinterpret_cast<const Kernel::Shared*>(shared);
        const auto note = []<class Member>(const Member& member) {
            if constexpr (std::is_array_v<Member> || requires { member.data(); })
                note_shared_array(&member, sizeof member);
        };
        (note(members), ...);
    }
#pragma GCC diagnostic pop
#endif
}

template <class Entry, int N, class... Args>
void launch_grid(const Grid<N>& grid, Index shared_bytes, int warp_width, const Args&... args) {
    const auto run = [=](Index block, Index thread, std::byte* shared) {
        run_thread<Entry>(grid, warp_width, block, thread, shared, args...);
    };
    using Run = decltype(run);
    const Vec<N> blocks = grid.blocks;
    const Vec<N> threads = grid.threads;
    run_grid({components(blocks),
              components(threads),
              shared_bytes,
              !Entry::per_thread,
              warp_width,
              {&run, sizeof run},
              [](const void* erased, Index block, Index thread, std::byte* shared) {
                  (*static_cast<Run*>(erased))(block, thread, shared);
              },
              list_shared_arrays<Args...>});
}

} // namespace strata::checked
