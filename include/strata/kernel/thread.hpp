// What a thread kernel receives, and what it shares with a block kernel: the grid.
#pragma once

#include <strata/core/backend.hpp>
#include <strata/core/grid.hpp>
#include <strata/kernel/warp.hpp>

namespace strata {
namespace detail {

/// Lets the library's collectives reach into a context.
struct ContextAccess {
    template <class Context>
    STRATA_INLINE static const auto& group(const Context& context) {
        return context.group_;
    }
    template <class Context>
    STRATA_INLINE static const auto& place(const Context& context) {
        return context.place_;
    }

    template <class PerThread>
    STRATA_INLINE static decltype(auto) values(PerThread& per_thread) {
        return per_thread.values_.all();
    }
};

/// The queries that blocks and threads have in common.
template <class Acc, int N>
class GridContext {
public:
    using Backend = Acc;
    static constexpr int rank = N;

    STRATA_INLINE GridContext(typename Acc::Group group, const BlockPlace<N>& place)
        : group_(group), place_{scalars(place.blocks), scalars(place.threads), place.elements,
                                scalars(place.block),  place.linear_block,     place.shared} {}

    STRATA_INLINE Grid<N> grid() const { return {to_coord(place_.blocks), to_coord(place_.threads), place_.elements}; }
    STRATA_INLINE Coord<N> block_index() const { return to_coord(place_.block); }
    /// The threads of one block, over all dimensions.
    STRATA_INLINE Index thread_count() const { return place_.threads.product(); }

protected:
    friend ContextAccess;

    typename Acc::Group group_;
    BlockPlace<N> place_;

private:
    // g++ does not see through a copy of a whole struct inside a loop, and then leaves the loop scalar.
    STRATA_INLINE static Vec<N> scalars(const Vec<N>& vector) {
        return Vec<N>::generate([&](int d) { return vector[d]; });
    }
};

/// Lets a back-end, which works with Vec<1> too, call a user's function, which takes an Index.
template <class F>
struct WithCoord {
    const F& function;

    template <int M>
    STRATA_FLATTEN STRATA_INLINE void operator()(Vec<M> position) const {
        function(to_coord(position));
    }
};

} // namespace detail

/// One thread of a block. `InPhase` marks the threads of Block::for_threads, which cannot wait for one another.
template <class Acc, int N = 1, bool InPhase = false>
class Thread : public detail::GridContext<Acc, N> {
public:
    STRATA_INLINE Thread(typename Acc::Group group, const detail::BlockPlace<N>& place, detail::ThreadPlace<N> own)
        : detail::GridContext<Acc, N>(group, place), own_(own) {}

    /// Within its block.
    STRATA_INLINE Coord<N> index() const { return detail::to_coord(own_.thread); }
    /// Within its block, counted in row-major order.
    STRATA_INLINE Index linear_index() const { return own_.linear_thread; }
    STRATA_INLINE Coord<N> global_index() const {
        return detail::to_coord(this->place_.block * this->place_.threads + own_.thread);
    }

    /// Waits for the block's other threads and makes their writes visible. Threads that have returned count as arrived.
    STRATA_INLINE void sync_block([[maybe_unused]] checked::CallSite site = {}) const {
        static_assert(!InPhase, "strata: a phase cannot hold a barrier, so split it into two phases.");
        STRATA_WITH_CHECKED(checked::note_barrier(site.file, site.line);)
        this->group_.sync(own_.linear_thread);
    }

    STRATA_INLINE Warp<Acc> warp() const {
        static_assert(!InPhase, "strata: a phase has no warps, so use a block collective or a thread kernel.");
        return {this->group_, own_.linear_thread, this->thread_count()};
    }

    /// The whole grid shares `extent`: `body(index)` runs once for each index. A thread takes runs of Grid::elements
    /// indices; which runs depends on the back-end, but not on the call. There is no barrier.
    template <Extent E, class F>
    STRATA_INLINE void for_grid_elements(E extent, const F& body) const {
        this->group_.for_thread_runs(this->place_, own_.linear_thread, detail::to_vec(extent),
                                     detail::WithCoord<F>{body});
    }

private:
    detail::ThreadPlace<N> own_;
};

} // namespace strata
