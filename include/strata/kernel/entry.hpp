// Builds a context and calls a user's block or thread kernel, on any back-end.
#pragma once

#include <strata/kernel/block.hpp>
#include <strata/kernel/shared.hpp>

#include <type_traits>
#include <utility>

namespace strata::detail {

template <class Kernel>
concept HasShared = requires { typename Kernel::Shared; };
template <class Kernel>
concept StatesThreads = requires { typename std::bool_constant<(to_vec(Kernel::threads).product() > 0)>; };
template <class Kernel>
concept StatesElements = requires { typename std::bool_constant<(Index{Kernel::elements} > 0)>; };

template <class Kernel>
consteval int stated_thread_count() {
    if constexpr (StatesThreads<Kernel>) return static_cast<int>(to_vec(Kernel::threads).product());
    else return 0;
}

template <class Kernel>
consteval int stated_warp_width_of() {
    if constexpr (requires { typename std::bool_constant<(int{Kernel::warp_width} > 0)>; }) return Kernel::warp_width;
    else return 0;
}

template <class Kernel>
consteval int stated_resident_blocks_of() {
    if constexpr (requires { typename std::bool_constant<(int{Kernel::resident_blocks} > 0)>; })
        return Kernel::resident_blocks;
    else return 0;
}

/// The stated threads as numbers in a type. Device code cannot refer to a constant of class type.
template <class Kernel, int D>
inline constexpr Index stated_threads_along = to_vec(Kernel::threads)[D];

template <class Acc, int N, class Kernel, bool PerThread>
struct Entry {
    static constexpr bool per_thread = PerThread;
    /// Zero if the kernel leaves it to the grid.
    static constexpr int stated_threads = stated_thread_count<Kernel>();
    static constexpr int stated_warp_width = stated_warp_width_of<Kernel>();
    static constexpr int stated_resident_blocks = stated_resident_blocks_of<Kernel>();
    using Context = std::conditional_t<PerThread, Thread<Acc, N>, Block<Acc, N>>;

    /// The grid with what the kernel states about it as constants, which the optimiser spreads through the kernel.
    STRATA_INLINE static constexpr Grid<N> with_constants(Grid<N> grid) {
        if constexpr (StatesThreads<Kernel>)
            grid.threads = to_coord(constant_threads(std::make_integer_sequence<int, N>()));
        if constexpr (StatesElements<Kernel>) grid.elements = Kernel::elements;
        return grid;
    }

    template <class... Args>
    STRATA_INLINE static void run(typename Acc::Group group, const BlockPlace<N>& place, const Kernel& kernel,
                                  const Args&... args) {
        call(Context(group, place), place.shared, kernel, args...);
    }

    template <class... Args>
    STRATA_INLINE static void run(typename Acc::Group group, const BlockPlace<N>& place, ThreadPlace<N> own,
                                  const Kernel& kernel, const Args&... args) {
        call(Context(group, place, own), place.shared, kernel, args...);
    }

    /// Explains in one sentence why the kernel cannot be launched with these arguments, if it cannot.
    template <class... Args>
    static consteval bool accepts() {
        static_assert(stated_warp_width == 0 || stated_warp_width == 32 || stated_warp_width == 64,
                      "strata: a warp has 32 or 64 lanes.");
        if constexpr (StatesThreads<Kernel>) {
            static_assert(rank_of<std::remove_const_t<decltype(Kernel::threads)>> == N,
                          "strata: the kernel's threads and the grid must have the same rank.");
            static_assert(stated_threads <= max_threads_per_block, "strata: a block has at most 1024 threads.");
        }
        if constexpr (HasShared<Kernel>) {
            using Shared = typename Kernel::Shared;
            constexpr bool fits = std::is_invocable_v<const Kernel&, const Context&, Shared&, Resolved<Args>...>;
            static_assert(fits, "strata: the kernel's call operator must be const and take its context, Shared& and "
                                "then the launch's arguments.");
            static_assert(!std::is_invocable_v<const Kernel&, const Context&, Shared&&, Resolved<Args>...>,
                          "strata: take shared memory as Shared&, since a copy would be private to each thread.");
            return fits;
        } else {
            constexpr bool fits = std::is_invocable_v<const Kernel&, const Context&, Resolved<Args>...>;
            static_assert(fits, "strata: the kernel's call operator must be const and take its context and then the "
                                "launch's arguments.");
            return fits;
        }
    }

private:
    template <class Arg>
    using Resolved = decltype(resolve(std::declval<const Arg&>(), nullptr));

    template <int... D>
    STRATA_INLINE static constexpr Vec<N> constant_threads(std::integer_sequence<int, D...> /*dimensions*/) {
        return Vec<N>(stated_threads_along<Kernel, D>...);
    }

    template <class... Args>
    STRATA_FLATTEN STRATA_INLINE static void call(const Context& context, [[maybe_unused]] std::byte* shared,
                                                  const Kernel& kernel, const Args&... args) {
        if constexpr (HasShared<Kernel>)
            kernel(context, *shared_at<typename Kernel::Shared>(shared, 0), resolve(args, shared)...);
        else kernel(context, resolve(args, shared)...);
    }
};

} // namespace strata::detail
