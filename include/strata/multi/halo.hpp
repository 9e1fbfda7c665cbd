// Exchanging guard cells with the neighbouring ranks.
#pragma once

#include <strata/algorithm/guards.hpp>
#include <strata/multi/decomposition.hpp>

namespace strata {
namespace detail {

enum class HaloMove : unsigned char { copy, take, add };

/// Between a box of an array and a message.
template <HaloMove Move>
struct MoveBox {
    static constexpr const char* name = "halo";
    using is_cheap = void;

    template <class From, class T, int N>
    STRATA_INLINE void operator()(Coord<N> p, View<From, N> from, View<T, N> to) const {
        if constexpr (Move == HaloMove::add) to[p] += from[p];
        else to[p] = from[p];
        if constexpr (Move == HaloMove::take) from[p] = T{};
    }
};

/// The same for a box that is thin along the last dimension, so that an index takes a whole row.
template <HaloMove Move>
struct MoveShortRows {
    static constexpr const char* name = "halo";
    using is_cheap = void;

    template <class From, class T, int N>
    STRATA_INLINE void operator()(Coord<N - 1> row, View<From, N> from, View<T, N> to) const {
        for (Index k = 0; k < to.extent(N - 1); ++k)
            MoveBox<Move>{}(Vec<N>::generate([&](int d) { return d < N - 1 ? Vec<N - 1>(row)[d] : k; }), from, to);
    }
};

} // namespace detail

/// Exchanges the guards of arrays of one shape. Their last N dimensions are a rank's cells, with guards at negative
/// indices and past the extent; any before them count components. Guards past an edge that is not periodic are left
/// alone.
template <Backend Acc, class T, int Rank, int N>
class HaloExchange {
    static_assert(Rank >= N && !std::is_const_v<T>,
                  "strata: a halo exchange needs a writable view of at least the decomposition's rank.");

public:
    struct Options {
        /// Of the guards that take part; zero for as many as the views of all ranks have on each side.
        Index width = 0;
        /// Without them, only the faces are exchanged, which is all that a star-shaped stencil reads.
        bool corners = true;
    };

    /// All ranks make it together. `like` gives the shape.
    HaloExchange(const Queue<Acc>& queue, const Decomposition<N>& parts, const View<T, Rank>& like,
                 const Options& options = {})
        : queue_(queue), extent_(like.extent()), lower_(like.lower()), own_(parts.extent()) {
        cells_ = Vec<Rank>::generate([&](int d) { return d < components ? extent_[d] : own_[d - components]; });
        choose_widths(parts, options.width);
        std::map<int, std::vector<Vec<N>>> by_rank;
        for (const Vec<N> steps : parts.directions()) {
            Index crossed = 0;
            for (int d = 0; d < N; ++d) crossed += steps[d] * steps[d];
            if (options.corners || crossed == 1) by_rank[*parts.neighbour(steps)].push_back(steps);
        }
        if (parts.ranks().world() != nullptr) connect(*parts.ranks().world(), by_rank);
    }

    /// Sets the guards to the values of the cells that they stand for.
    void copy(const View<T, Rank>& view) {
        start_copy(view);
        finish();
    }

    /// Adds the guards to those cells, and clears them, as after a deposit.
    void add(const View<T, Rank>& view) {
        start_add(view);
        finish();
    }

    // Work that is queued between a start and `finish` overlaps the messages. It must keep off the guards, and after
    // start_copy must not change the cells that guards stand for.

    void start_copy(const View<T, Rank>& view) {
        begin(view, false);
        for (const Part& part : parts_) move<detail::HaloMove::copy>(edge(view, part.steps), packed_edge(part));
        send();
    }

    void start_add(const View<T, Rank>& view) {
        begin(view, true);
        detail::wrap_guards<detail::FoldGuards>(queue_, view, cells_, own_images_);
        for (const Part& part : parts_) move<detail::HaloMove::take>(guard(view, part.steps), packed_guard(part));
        send();
    }

    void finish() {
        if (!view_) detail::fail("HaloExchange", {"finish needs a start"});
        const View<T, Rank> view = *std::exchange(view_, std::nullopt);
        if (const auto& exchange = exchanges_[adds_ ? 1 : 0]) exchange->finish();
        for (const Part& part : parts_) {
            if constexpr (requires(T value) { value += value; })
                if (adds_) move<detail::HaloMove::add>(packed_edge(part), edge(view, part.steps));
            if (!adds_) move<detail::HaloMove::copy>(packed_guard(part), guard(view, part.steps));
        }
        if (!adds_) detail::wrap_guards<detail::FillGuards>(queue_, view, cells_, own_images_);
    }

    /// A copy, during which `work(box)` is called for the cells whose stencils reach no guard. It is then called for
    /// the boxes that make up the rest.
    template <std::invocable<Box<N>> Work>
    void copy_during(const View<T, Rank>& view, const Work& work) {
        Box<N> inner{Vec<N>{}, own_};
        std::vector<Box<N>> border;
        for (int d = 0; d < N; ++d) {
            for (const bool upper : {false, true}) {
                Box<N> slab = inner;
                slab.extent[d] =
                    detail::lesser(inner.extent[d], is_filled_[d][upper ? 1 : 0] ? get_width(d, upper ? 1 : -1) : 0);
                inner.extent[d] -= slab.extent[d];
                if (upper) slab.first[d] += inner.extent[d];
                else inner.first[d] += slab.extent[d];
                if (!detail::is_empty(slab.extent)) border.push_back(slab);
            }
        }
        start_copy(view);
        work(inner);
        finish();
        for (const Box<N>& slab : border) work(slab);
    }

private:
    static constexpr int components = Rank - N;

    /// The guards in one direction, and the cells that are the guards of the neighbour there.
    struct Part {
        Vec<N> steps;
        /// Where each lies in its row of `messages_`.
        Index edge_offset;
        Index guard_offset;
    };

    /// Of the guards in the direction `step`, which is -1 or 1.
    Index get_width(int d, Index step) const { return step < 0 ? widths_.lower[d] : widths_.upper[d]; }

    void choose_widths(const Decomposition<N>& parts, Index requested) {
        std::array<Index, std::size_t{2} * N> available{};
        for (int d = 0; d < N; ++d) {
            available[2 * std::size_t(d)] = -lower_[components + d];
            available[2 * std::size_t(d) + 1] = lower_[components + d] + extent_[components + d] - own_[d];
        }
        parts.ranks().all_reduce_each(available, Min{});
        for (int d = 0; d < N; ++d) {
            const Index lower = available[2 * std::size_t(d)];
            const Index upper = available[2 * std::size_t(d) + 1];
            if (requested < 0 || detail::lesser(lower, upper) < requested)
                detail::fail("HaloExchange", {"the view from ", lower_, " to ", lower_ + extent_,
                                              ", or another rank's, lacks the rank's ", own_, " cells or ",
                                              detail::greater(0, requested), " guards around them"});
            widths_.lower[d] = requested != 0 ? requested : lower;
            widths_.upper[d] = requested != 0 ? requested : upper;
            const Index widest = detail::greater(widths_.lower[d], widths_.upper[d]);
            if (parts.grid()[d] > 1 && widest > parts.cells()[d] / parts.grid()[d])
                detail::fail("HaloExchange",
                             {widest, " guards reach past a part of ", parts.cells()[d] / parts.grid()[d],
                              " cells, so give the decomposition that as `thinnest`"});
            if (parts.grid()[d] == 1 && parts.is_periodic(d)) {
                own_images_.lower[components + d] = widths_.lower[d];
                own_images_.upper[components + d] = widths_.upper[d];
            }
            for (const int side : {0, 1})
                is_filled_[d][side] = parts.neighbour(Vec<N>::unit(d) * Index{2 * side - 1}).has_value();
        }
    }

    /// One message goes to and from each neighbouring rank. Its first direction is this rank's last, so guards are
    /// packed in reverse order. A copy sends the row of edges, and an addition the row of guards.
    void connect(detail::World& world, const std::map<int, std::vector<Vec<N>>>& by_rank) {
        std::vector<std::pair<int, Vec<2>>> ends;
        Vec<2> sizes{0, 0};
        for (const auto& [rank, directions] : by_rank) {
            const auto first = std::ssize(parts_);
            for (const Vec<N> steps : directions)
                parts_.push_back({steps, std::exchange(sizes[0], sizes[0] + get_guard_extent(-steps).product()), 0});
            for (auto part = parts_.rbegin(); part != parts_.rend() - first; ++part)
                part->guard_offset = std::exchange(sizes[1], sizes[1] + get_guard_extent(part->steps).product());
            ends.emplace_back(rank, sizes);
        }
        const Vec<2> extent{2, detail::greater(sizes[0], sizes[1])};
        if (!Acc::is_gpu || world.can_read_gpu_memory(Acc::name))
            messages_ = direct_ = queue_.template alloc<T>(extent, Rows::pitched);
        else messages_ = staged_ = queue_.template alloc_pinned<T>(extent, Rows::pitched);

        std::vector<detail::RankMessage> rows[2];
        Vec<2> start{0, 0};
        for (const auto& [rank, end] : ends) {
            for (const int row : {0, 1})
                rows[row].push_back(
                    {rank, detail::bytes_of(messages_.slice(row).sub(start[row], end[row] - start[row]).span())});
            start = end;
        }
        for (const int row : {0, 1}) exchanges_[row] = world.make_exchange(rows[row], rows[1 - row]);
    }

    void begin(const View<T, Rank>& view, bool adds) {
        if (view_) detail::fail("HaloExchange", {"an exchange has been started and not finished"});
        if (Vec<Rank>(view.extent()) != extent_ || Vec<Rank>(view.lower()) != lower_)
            detail::fail("HaloExchange", {"it is for views from ", lower_, " to ", lower_ + extent_, ", not from ",
                                          view.lower(), " to ", view.upper()});
        view_ = view;
        adds_ = adds;
    }

    void send() {
        // The queue has then also finished with the last messages.
        if (!parts_.empty()) queue_.wait();
        if (const auto& exchange = exchanges_[adds_ ? 1 : 0]) exchange->start();
    }

    Vec<Rank> get_guard_extent(Vec<N> steps) const {
        Vec<Rank> extent = cells_;
        for (int d = 0; d < N; ++d)
            if (steps[d] != 0) extent[components + d] = get_width(d, steps[d]);
        return extent;
    }

    View<T, Rank> box(const View<T, Rank>& view, Vec<N> steps, bool outside) const {
        Vec<Rank> first = lower_;
        const Vec<Rank> extent = get_guard_extent(outside ? steps : -steps);
        for (int d = 0; d < N; ++d) {
            const bool ends_at_boundary = steps[d] != 0 && (steps[d] < 0) == outside;
            first[components + d] = (steps[d] > 0 ? own_[d] : 0) - (ends_at_boundary ? extent[components + d] : 0);
        }
        return view.sub(detail::to_coord(first), detail::to_coord(extent));
    }

    View<T, Rank> edge(const View<T, Rank>& view, Vec<N> steps) const { return box(view, steps, false); }
    View<T, Rank> guard(const View<T, Rank>& view, Vec<N> steps) const { return box(view, steps, true); }
    View<T, Rank> packed_edge(const Part& part) const {
        return {messages_.data() + part.edge_offset, get_guard_extent(-part.steps)};
    }
    View<T, Rank> packed_guard(const Part& part) const {
        return {messages_.data() + messages_.stride(0) + part.guard_offset, get_guard_extent(part.steps)};
    }

    template <detail::HaloMove Move>
    void move(const View<T, Rank>& from, const View<T, Rank>& to) const {
        if constexpr (Rank > 1 && !Acc::is_gpu)
            if (to.extent(Rank - 1) <= 4)
                return queue_.for_elements(
                    detail::to_coord(Vec<Rank - 1>::generate([&](int d) { return to.extent(d); })),
                    detail::MoveShortRows<Move>{}, from, to);
        queue_.for_elements(to.extent(), detail::MoveBox<Move>{}, from, to);
    }

    Queue<Acc> queue_;
    // Of the views.
    Vec<Rank> extent_;
    Vec<Rank> lower_;
    Vec<N> own_;
    /// The components, and then `own_`.
    Vec<Rank> cells_{};
    detail::GuardWidths<N> widths_;
    /// The widths along periodic dimensions that are not cut, where a rank is its own neighbour.
    detail::GuardWidths<Rank> own_images_;
    bool is_filled_[std::size_t{N}][2]{};

    std::vector<Part> parts_;
    /// A GPU's kernels reach pinned memory themselves, so staging takes no copy.
    Buffer<Acc, T, 2> direct_;
    PinnedBuffer<Acc, T, 2> staged_;
    /// The row of packed edges, and that of packed guards.
    View<T, 2> messages_;
    /// For copying and for adding.
    std::unique_ptr<detail::PersistentExchange> exchanges_[2];

    /// Of the exchange under way.
    std::optional<View<T, Rank>> view_;
    bool adds_ = false;
};

template <class Acc, class T, int Rank, int N>
HaloExchange(const Queue<Acc>&, const Decomposition<N>&, const View<T, Rank>&,
             const typename HaloExchange<Acc, T, Rank, N>::Options& = {}) -> HaloExchange<Acc, T, Rank, N>;

} // namespace strata
