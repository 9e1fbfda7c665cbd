// The settings that a tuner chooses among, and the launch of one of them.
#pragma once

#include <strata/host/queue.hpp>
#include <strata/tools/search.hpp>

#include <string>
#include <tuple>

namespace strata {

/// Kernels that do the same with the same arguments, such as the instances of a template.
template <class... Kernels>
struct Alternatives {
    explicit Alternatives(const Kernels&... each) : kernels(each...) {}
    std::tuple<Kernels...> kernels;
};

namespace detail {

template <class Kernel>
Alternatives<Kernel> as_alternatives(const Kernel& kernel) {
    return Alternatives<Kernel>(kernel);
}

template <class... Kernels>
Alternatives<Kernels...> as_alternatives(const Alternatives<Kernels...>& alternatives) {
    return alternatives;
}

/// Calls `use(kernel)` for one alternative.
template <class... Kernels, class Use>
void with_alternative(const Alternatives<Kernels...>& alternatives, int chosen, const Use& use) {
    std::apply([&](const auto&... kernel) { ((chosen-- == 0 ? use(kernel) : void()), ...); }, alternatives.kernels);
}

struct Setting {
    int alternative;
    /// Empty for the library's own launch of an element kernel.
    std::vector<Index> threads;
    Index elements;

    friend bool operator==(const Setting&, const Setting&) = default;

    std::string text() const {
        std::string shape;
        for (const Index count : threads) (shape += shape.empty() ? "" : " x ") += std::to_string(count);
        return "kernel " + std::to_string(alternative) + ", " +
               (threads.empty() ? "the library's grid" : shape + " threads, " + std::to_string(elements) + " elements");
    }

    template <int N>
    Vec<N> shape() const {
        return Vec<N>::generate([&](int d) { return threads[static_cast<std::size_t>(d)]; });
    }

    /// The logarithms of the elements, of all threads, and of those along each later dimension. One step then changes
    /// the size of a block or its shape, and not both.
    Search::Point point(int rank) const {
        if (threads.empty()) return Setting{alternative, first_shape(rank), 1}.point(rank, -1);
        return point(rank, floor_log2(elements));
    }

    static std::vector<Index> first_shape(int rank) {
        std::vector<Index> shape;
        for (int after = rank - 1; after >= 0; --after)
            shape.push_back(rank == 1 ? 256 : after == 0 ? 64 : after == 1 ? 4 : 1);
        return shape;
    }

private:
    Search::Point point(int rank, int element_steps) const {
        Search::Point place{alternative, element_steps, 0};
        for (int d = 0; d < rank; ++d) {
            const int steps = floor_log2(threads[static_cast<std::size_t>(d)]);
            place[2] += steps;
            if (d > 0) place.push_back(steps);
        }
        return place;
    }
};

/// Blocks of 64 to 1024 threads in powers of two, with rows of at least 8 that do not lie far outside the extent.
template <int N>
std::vector<Vec<N>> block_shapes(Vec<N> extent) {
    std::vector<Vec<N>> shapes;
    for (Index code = 0; code < Vec<N>::all(11).product(); ++code) {
        const Vec<N> steps = unravel(code, Vec<N>::all(11));
        Index all_steps = 0;
        for (int d = 0; d < N; ++d) all_steps += steps[d];
        if (all_steps < 6 || all_steps > 10 || steps[N - 1] < 3) continue;
        const Vec<N> shape = Vec<N>::generate([&](int d) { return Index{1} << steps[d]; });
        bool fits = true;
        for (int d = 0; d < N; ++d) fits = fits && shape[d] < greater(2 * extent[d], d == N - 1 ? 65 : 2);
        if (fits) shapes.push_back(shape);
    }
    return shapes;
}

/// An element kernel on tiles of the block's shape, `elements` times as long in the first dimension.
template <class Kernel>
struct OnTiles {
    Kernel kernel;

    template <class Acc, int N, class... Args>
    STRATA_INLINE void operator()(const Block<Acc, N>& block, Vec<N> extent, const Args&... args) const {
        Vec<N> tile = block.grid().threads;
        const Index step = tile[0];
        tile[0] *= block.grid().elements;
        const Vec<N> corner = Vec<N>(block.index()) * tile;
        const Vec<N> own = Vec<N>::generate([&](int d) { return lesser(tile[d], extent[d] - corner[d]); });
        if constexpr (Acc::is_gpu) {
            block.for_threads(
                [&](auto thread) {
                    Vec<N> offset = thread.index();
                    bool inside = true;
                    unrolled<N>([&](int d) { inside &= offset[d] < own[d]; });
                    for (; inside && offset[0] < own[0]; offset[0] += step) kernel(to_coord(corner + offset), args...);
                },
                no_barrier);
        } else {
            block.for_elements(
                own, [&](Coord<N> offset) { kernel(to_coord(corner + Vec<N>(offset)), args...); }, no_barrier);
        }
    }
};

} // namespace detail
} // namespace strata
