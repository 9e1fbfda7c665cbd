// Launches a generated kernel through strata, in the form that the kernel states.
#pragma once

#include "kernel_case.hpp"

#include <strata/algorithm.hpp>
#include <strata/strata.hpp>

namespace differential {

using strata::Vec;
using strata::View;
using Queue = strata::Queue<strata::Default>;

/// What the body of a kernel accesses. The arguments of a launch are its members, in this order.
template <class T>
struct Context {
    int trip_count;
    int axis;
    View<const T> first_input, second_input;
    View<const int> selectors, permutation;
    View<T, 2> rows, planes;
    View<T, 3> volume;
    View<T> flat, alias, scattered;
    View<std::uint32_t> counters;
    /// The calling thread's slots.
    T* shared = nullptr;

    STRATA_FN View<T> get_plane(Index plane) const { return planes.slice(plane); }
    STRATA_FN View<T, 2> get_column(Index column) const { return planes.sub({0, column}, {slot_count, 1}); }
    STRATA_FN View<T, 2> get_shifted_planes() const { return planes.with_origin({1, 1}); }
    STRATA_FN View<T, 2> get_volume_slice(Index outer) const { return volume.slice(outer); }
    STRATA_FN void add_atomically(Index counter, std::uint32_t value) const {
        strata::atomic_add(counters[counter], value);
    }
};

template <class Kernel, class T>
STRATA_FN T evaluate(Index i, const Context<T>& c) {
    return Kernel::run(i, c, c.first_input[i], c.second_input[i], c.selectors[i]);
}

template <class Kernel, class Result = typename Kernel::T>
struct Evaluate {
    STRATA_FN Result operator()(Index i, auto... args) const {
        return static_cast<Result>(evaluate<Kernel>(i, Context<typename Kernel::T>{args...}));
    }
};

template <class Kernel, class T = typename Kernel::T>
struct Store {
    STRATA_FN void operator()(Index i, View<T> results, auto... args) const {
        results[i] = Evaluate<Kernel>{}(i, args...);
    }
    STRATA_FN void operator()(Vec<2> p, View<T> results, auto... args) const {
        (*this)(p[0] * row_length + p[1], results, args...);
    }
};

template <class Kernel, class T = typename Kernel::T>
struct WithCapturedViews {
    Context<T> context;

    STRATA_FN T operator()(Index i) const { return evaluate<Kernel>(i, context); }
    STRATA_FN void operator()(Index i, View<T> results) const { results[i] = (*this)(i); }
};

/// The block and thread forms without shared memory.
template <class Kernel, class T = typename Kernel::T>
struct StoreInGrid {
    STRATA_FN void operator()(auto group, View<T> results, auto... args) const {
        const Index first = group.block_index() * block_size;
        const Index count = strata::min(block_size, results.size() - first);
        const auto store = [&](Index i) { Store<Kernel>{}(i, results, args...); };
        if constexpr (Kernel::form == Form::block_elements)
            group.for_elements(count, [&](Index k) { store(first + k); });
        else if constexpr (Kernel::form == Form::block_grid_elements) group.for_grid_elements(results.size(), store);
        else if (group.global_index() < results.size()) store(group.global_index());
    }
};

template <class Kernel>
struct ReduceInBlock {
    STRATA_FN void operator()(auto block, Index size, View<double> total, auto... args) const {
        const Index first = block.index() * block_size;
        const double sum =
            strata::block_transform_reduce(block, strata::min(block_size, size - first), strata::Sum{},
                                           [&](Index k) { return Evaluate<Kernel, double>{}(first + k, args...); });
        block.once([&] { strata::atomic_add(total[0], sum); });
    }
};

/// Each thread runs the kernel on its slots of shared memory, and after a barrier reads one of its predecessor's.
template <class Kernel, class T = typename Kernel::T>
struct ExchangeInShared {
    struct Shared {
        T slots[block_size][slot_count];
    };

    STRATA_FN void operator()(auto group, Shared& shared, View<T> results, auto... args) const {
        const auto write = [&](auto thread) {
            const Index i = thread.global_index();
            const Context<T> c{args..., shared.slots[thread.index()]};
            if (i >= results.size()) return;
            for (int k = 0; k < slot_count; ++k) c.shared[k] = c.first_input[i];
            results[i] = evaluate<Kernel>(i, c);
        };
        const auto read = [&](auto thread) {
            const Index i = thread.global_index();
            if (i < results.size() && thread.index() > 0)
                results[i] += shared.slots[thread.index() - 1][Context<T>{args...}.selectors[i]];
        };
        if constexpr (Kernel::form == Form::block_shared) {
            group.for_threads(write);
            group.for_threads(read);
        } else {
            write(group);
            group.sync_block();
            read(group);
        }
    }
};

/// The forms whose function receives values and no index.
template <class Kernel, class T = typename Kernel::T>
struct OnOperands {
    int trip_count;
    int axis;

    STRATA_FN T operator()(T x, T y, int slot) const { return Kernel::run(0, *this, x, y, slot); }
    STRATA_FN bool operator()(T x) const { return (*this)(x, T{3}, static_cast<int>(x) & 7) > T{20}; }

    template <class Read>
    STRATA_FN T operator()(strata::Neighbours<1, Read> input) const {
        return (*this)(input(-1), input(1), static_cast<int>(input(-1)) & 7);
    }
};

/// Runs the kernel, and returns the scalar result of its form, or zero.
template <class Kernel, class T>
double launch_kernel(const Queue& queue, const Context<T>& c, View<T> results) {
    constexpr Form form = Kernel::form;
    const Index size = results.size();
    const strata::Grid<1> grid{strata::ceil_div(size, block_size), block_size};
    const OnOperands<Kernel> function{c.trip_count, c.axis};
    double total = 0;
    const auto launch = [&](auto... args) {
        if constexpr (form == Form::elements) queue.for_elements(size, Store<Kernel>{}, results, args...);
        if constexpr (form == Form::elements_2d)
            queue.for_elements(Vec{size / row_length, row_length}, Store<Kernel>{}, results, args...);
        if constexpr (form == Form::captured_views) queue.for_elements(size, WithCapturedViews<Kernel>{c}, results);
        if constexpr (form == Form::block_elements || form == Form::block_grid_elements)
            queue.for_blocks(grid, StoreInGrid<Kernel>{}, results, args...);
        if constexpr (form == Form::block_shared) queue.for_blocks(grid, ExchangeInShared<Kernel>{}, results, args...);
        if constexpr (form == Form::threads) queue.for_threads(grid, StoreInGrid<Kernel>{}, results, args...);
        if constexpr (form == Form::thread_shared)
            queue.for_threads(grid, ExchangeInShared<Kernel>{}, results, args...);
        if constexpr (form == Form::transform_reduce)
            total = strata::transform_reduce(queue, size, strata::Sum{}, Evaluate<Kernel, double>{}, args...);
        if constexpr (form == Form::block_reduce)
            queue.for_blocks(grid, ReduceInBlock<Kernel>{}, size, View(&total, 1), args...);
        if constexpr (form == Form::max_reduce)
            total =
                static_cast<double>(strata::transform_reduce(queue, size, strata::Max{}, Evaluate<Kernel>{}, args...));
        if constexpr (form == Form::generate) strata::generate(queue, results, Evaluate<Kernel>{}, args...);
        if constexpr (form == Form::generate_captured) strata::generate(queue, results, WithCapturedViews<Kernel>{c});
        if constexpr (form == Form::transform)
            strata::transform(queue, c.first_input.sub(0, size), c.second_input.sub(0, size), c.selectors, results,
                              function);
        if constexpr (form == Form::stencil) strata::stencil<1>(queue, c.first_input.with_origin(1), results, function);
        if constexpr (form == Form::select)
            total = static_cast<double>(strata::select(queue, c.first_input.sub(0, size), results, function));
    };
    launch(c.trip_count, c.axis, c.first_input, c.second_input, c.selectors, c.permutation, c.rows, c.planes, c.volume,
           c.flat, c.alias, c.scattered, c.counters);
    queue.wait();
    return total;
}

} // namespace differential
