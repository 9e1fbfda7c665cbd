// The collectives of a block on a GPU: shuffles within warps and one barrier between them, or a Rake.
#pragma once

#include <strata/backend/gpu/raking.hpp>
#include <strata/core/reduction.hpp>

namespace strata::gpu {

/// What a thread keeps for them throughout a kernel.
struct TeamState {
    /// For a Rake, if the kernel states a number of threads that suits one.
    unsigned* room = nullptr;
    bool has_room = false;
    unsigned turn = 0;

    /// The compiler drops the room where no collective uses it.
    template <int Threads>
    STRATA_DEVICE static TeamState of() {
        if constexpr (Threads < 128 || Threads % 64 != 0) return {};
        else return {shared_scratch<unsigned, Rake::most_words * Rake::cells(Threads), Rake>(), true};
    }
};

/// One thread's part in them.
class Team {
public:
    STRATA_DEVICE Team(Index threads, Index own, TeamState& state)
        : threads_(static_cast<unsigned>(threads)), own_(static_cast<unsigned>(own)), state_(state) {}

    template <class R, class T>
    STRATA_DEVICE T reduce(const R& reduction, T value) const {
        value = detail::as_operand(reduction, value);
        if constexpr (Words<T>::count <= Rake::most_words && !reduces_in_hardware<decltype(R::combine), T>)
            if (state_.has_room) return Rake(state_.room, threads_, own_).reduce(reduction, value);
        value = reduce_warp(reduction, value, lane(), lanes());
        if constexpr (sizeof(T) > max_bytes_per_warp) return combine_warps_in_turn(reduction, value);
        else return combine_warps(reduction, value);
    }

    /// `value` is the warp's result in its lane 0.
    template <class R, class T>
    STRATA_DEVICE T combine_warps(const R& reduction, T value) const {
        T* const partials = scratch<T>();
        if (lane() == 0) put(partials + own_ / warp_width, value);
        __syncthreads();
        if (warps() <= 8 || !whole()) {
            value = partials[0];
            for (unsigned warp = 1; warp < warps(); ++warp) value = reduction.combine(value, partials[warp]);
        } else {
            value =
                reduce_warp(reduction, lane() < warps() ? partials[lane()] : reduction.identity, lane(), warp_width);
            value = shuffle<detail::ShuffleKind::from>(all_lanes, value, 0);
        }
        return done(value);
    }

    /// The same with shared memory for one value.
    template <class R, class T>
    STRATA_DEVICE T combine_warps_in_turn(const R& reduction, const T& value) const {
        T* const total = shared_scratch<T, 1, Team>();
        for (unsigned warp = 0; warp < warps(); ++warp) {
            if (own_ == warp * warp_width)
                put<T>(total, warp == 0 ? value : static_cast<T>(reduction.combine(*total, value)));
            __syncthreads();
        }
        return done<T>(*total);
    }

    /// Replaces `value` by its prefix and returns the total.
    template <bool Inclusive, class R, class T>
    STRATA_DEVICE T scan(const R& reduction, T& value) const {
        if constexpr (Words<T>::count <= Rake::most_words) {
            if (state_.has_room) {
                const T own = value;
                const T total = Rake(state_.room, threads_, own_).scan(reduction, value);
                if constexpr (Inclusive) value = reduction.combine(value, own);
                return total;
            }
        }
        T* const partials = scratch<T>();
        T prefix = scan_warp(reduction, detail::as_operand(reduction, value), lane());
        if (lane() == lanes() - 1) put(partials + own_ / warp_width, prefix);
        __syncthreads();
        if constexpr (!Inclusive && std::is_integral_v<T> && std::is_same_v<decltype(R::combine), Sum>) {
            prefix = static_cast<T>(prefix - value);
        } else if constexpr (!Inclusive) {
            prefix = shuffle<detail::ShuffleKind::up>(all_lanes, prefix, 1);
            if (lane() == 0) prefix = reduction.identity;
        }
        T total = partials[0];
        T earlier = reduction.identity;
        for (unsigned warp = 1; warp < warps(); ++warp) {
            if (warp == own_ / warp_width) earlier = total;
            total = reduction.combine(total, partials[warp]);
        }
        value = reduction.combine(earlier, prefix);
        return done(total);
    }

    template <class T>
    STRATA_DEVICE T broadcast(const T& value, Index source) const {
        T* const slot = scratch<T>();
        if (own_ == source) put(slot, value);
        __syncthreads();
        return done<T>(*slot);
    }

    STRATA_DEVICE int count(bool holds) const { return sync_block_and_count(holds); }

private:
    static constexpr std::size_t max_bytes_per_warp = 256;
    static constexpr unsigned most_warps = max_threads_per_block / narrowest_warp;

    struct alignas(16) Slot {
        unsigned char bytes[16];
    };

    STRATA_DEVICE bool whole() const { return threads_ % warp_width == 0; }
    STRATA_DEVICE unsigned warps() const { return (threads_ + warp_width - 1) / warp_width; }
    STRATA_DEVICE unsigned lane() const { return own_ % warp_width; }
    STRATA_DEVICE unsigned lanes() const { return whole() ? warp_width : min(warp_width, threads_ - (own_ - lane())); }

    template <class T>
    STRATA_DEVICE static void put(T* slot, const T& value) {
        new (slot) T(value);
    }

    /// Small values take turns with two arrays, so the next collective's barrier protects this one's reads.
    template <class T>
    STRATA_DEVICE T* scratch() const {
        if constexpr (sizeof(T) > sizeof(Slot)) return shared_scratch<T, most_warps, Team>();
        else return reinterpret_cast<T*>(shared_scratch<Slot, 2 * most_warps>() + (state_.turn ^= most_warps));
    }

    template <class T>
    STRATA_DEVICE static T done(T result) {
        if constexpr (sizeof(T) > sizeof(Slot)) __syncthreads();
        return result;
    }

    unsigned threads_;
    unsigned own_;
    TeamState& state_;
};

} // namespace strata::gpu
