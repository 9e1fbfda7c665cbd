// The threads of a block on the Checked back-end: each plays itself, as on a GPU.
#pragma once

#include <strata/backend/checked/checker.hpp>
#include <strata/backend/cpu/collective.hpp>

#include <cstring>

namespace strata::checked {

/// One thread's part in a collective. The threads reach into each other's stacks, which a kernel may not.
class Team {
public:
    explicit Team(Index threads) : threads_(threads) {}

    template <class R, class T>
    T reduce(const R& reduction, T value) const {
        const Watching unwatched(Watch::nothing);
        return team().reduce(reduction, value);
    }

    template <bool Inclusive, class R, class T>
    T scan(const R& reduction, T& value) const {
        const Watching unwatched(Watch::nothing);
        return team().scan<Inclusive>(reduction, value);
    }

    template <class T>
    T broadcast(T value, Index source) const {
        const Watching unwatched(Watch::nothing);
        return team().broadcast(value, source);
    }

    static int count(bool holds) { return Fibers::sync_block_and_count(holds); }

private:
    cpu::BasicThreadTeam<const Fibers> team() const { return {fibers, threads_}; }

    static constexpr Fibers fibers{};
    Index threads_;
};

/// What the contexts in kernel/ are built from; gpu::Group has the same members.
class Group {
public:
    Group(Index linear_thread, Index threads, int warp_width)
        : thread_(linear_thread), threads_(threads), warp_width_(warp_width) {}

    template <class T>
    class PerThread {
    public:
        PerThread(Index /*threads*/, const T& value) : value_(value) {}

        T& at(Index /*linear_thread*/) {
            permit(&value_, sizeof value_);
            return value_;
        }
        const T& at(Index /*linear_thread*/) const { return value_; }

        T& all() { return value_; }
        const T& all() const { return value_; }

    private:
        T value_;
    };

    STRATA_INLINE static void end_phase() { sync_block(); }
    STRATA_INLINE static void sync(Index /*linear_thread*/) { sync_block(); }
    STRATA_INLINE static Team threads(Index count, Index /*linear_thread*/) { return Team(count); }
    STRATA_INLINE int warp_width() const { return warp_width_; }

    template <int N>
    STRATA_INLINE static Team phases(const detail::BlockPlace<N>& place) {
        return Team(place.threads.product());
    }

    STRATA_INLINE static void sync_warp(Index /*linear_thread*/, LaneMask members) {
        cpu::WarpRequest request{.members = members};
        meet_warp(request, true);
    }

    STRATA_INLINE static LaneMask ballot(Index /*linear_thread*/, LaneMask members, bool holds) {
        cpu::WarpRequest request{.members = members, .holds = holds};
        meet_warp(request, false);
        return request.ballot;
    }

    template <detail::ShuffleKind Kind, class T>
    STRATA_INLINE T shuffle(Index /*linear_thread*/, LaneMask members, const T& value, int operand, int segment) const {
        T result = value;
        const int source = detail::source_lane<Kind>(static_cast<int>(thread_) & (warp_width_ - 1), operand, segment);
        cpu::WarpRequest request{members, false, source, sizeof(T), &value, &result};
        meet_warp(request, false);
        return result;
    }

    template <int N, class F>
    STRATA_INLINE void for_threads(const detail::BlockPlace<N>& place, const F& body) const {
        const detail::ThreadPlace<N> own{unravel(static_cast<unsigned>(thread_), place.threads), thread_};
        in_phase([&] { body(own); });
    }

    template <int N, int M, class F>
    STRATA_INLINE void for_elements(const detail::BlockPlace<N>& /*place*/, Vec<M> extent, const F& body) const {
        if (thread_ >= size_of(extent)) return;
        share_in_phase(extent, thread_, threads_, body);
    }

    /// The same in a thread kernel.
    template <int N, int M, class F>
    STRATA_INLINE void share(const detail::BlockPlace<N>& place, Index /*linear_thread*/, Vec<M> extent,
                             const F& body) const {
        in_turns(extent, thread_, place.threads.product(), body);
    }

    template <int N, int M, class R, class F>
    STRATA_INLINE auto reduce_elements(const detail::BlockPlace<N>& place, Vec<M> extent, const R& reduction,
                                       const F& value_at) const {
        auto sum = reduction.identity;
        in_phase([&] {
            permit(&sum, sizeof sum);
            share(place, thread_, extent, [&](Vec<M> position) { sum = reduction.combine(sum, value_at(position)); });
        });
        return phases(place).reduce(reduction, sum);
    }

    template <class F>
    STRATA_INLINE auto once(const F& body) const {
        using Result = std::decay_t<decltype(body())>;
        if constexpr (std::is_void_v<Result>) {
            if (thread_ == 0) in_phase([&] { in_turns(Vec<1>(1), 0, 1, [&](Vec<1> /*only*/) { body(); }); });
        } else {
            cpu::Slots<Result, 1> result;
            std::memset(static_cast<void*>(&result), 0, sizeof result);
            once([&] {
                permit(&result, sizeof result);
                new (result.at) Result(body());
            });
            return Team(threads_).broadcast(result.at[0], 0);
        }
    }

    template <int N, int M, class F>
    STRATA_INLINE void for_block_runs(const detail::BlockPlace<N>& place, Vec<M> extent, const F& body) const {
        in_phase([&] { for_thread_runs(place, thread_, extent, body, Calls::of_own_thread); });
    }

    template <int N, int M, class F>
    STRATA_INLINE static void for_thread_runs(const detail::BlockPlace<N>& place, Index thread, Vec<M> extent,
                                              const F& body, Calls kind = Calls::in_order) {
        const detail::Runs<M> runs{extent, place.elements};
        const Index count = runs.count();
        const Index stride = place.blocks.product() * place.threads.product();
        const Vec<M> shown = extent;
        begin_calls(kind, components(shown));
        for (Index at = place.linear_block * place.threads.product() + thread; at < count; at += stride) {
            const Vec<M> run = unravel(at, runs.shape());
            const Index first = run[M - 1] * runs.length;
            for (Index i = first; i < detail::lesser(first + runs.length, extent[M - 1]); ++i) {
                next_call(ravel(detail::with_last(run, i), extent));
                body(detail::with_last(run, i));
            }
        }
        end_calls();
    }

private:
    template <int M>
    STRATA_INLINE static Index size_of(Vec<M> extent) {
        return detail::is_empty(extent) ? 0 : extent.product();
    }

    /// A frame of its own, so that what the body has captured lies above it and its accesses are instrumented.
    template <class F>
    __attribute__((noinline, flatten)) static void in_phase(const F& body) {
        enter_phase(__builtin_dwarf_cfa());
        body();
        leave_phase();
    }

    /// The same for the usual phase. All that it can keep in registers spares calls of the checker.
    template <int M, class F>
    __attribute__((noinline, flatten)) static void share_in_phase(Vec<M> extent, Index first, Index step,
                                                                  const F body) {
        enter_phase(__builtin_dwarf_cfa());
        if constexpr (requires { requires std::is_trivially_copyable_v<std::decay_t<decltype(body.function)>>; }) {
            const auto function = body.function;
            in_turns(extent, first, step, F{function});
        } else {
            in_turns(extent, first, step, body);
        }
        leave_phase();
    }

    template <int M, class F>
    STRATA_INLINE static void in_turns(Vec<M> extent, Index first, Index step, const F& body) {
        const Vec<M> shown = extent;
        begin_calls(Calls::of_any_thread, components(shown));
        for (Index at = first, size = size_of(extent); at < size; at += step) {
            next_call(at);
            body(size <= INT32_MAX ? unravel(static_cast<unsigned>(at), extent) : unravel(at, extent));
        }
        end_calls();
    }

    Index thread_;
    Index threads_;
    int warp_width_;
};

} // namespace strata::checked
