// The collectives of a block on a CPU.
#pragma once

#include <strata/backend/cpu/fiber_team.hpp>
#include <strata/backend/cpu/lane_sums.hpp>
#include <strata/core/reduction.hpp>

namespace strata::cpu {

/// In a block kernel, where the threads' values lie in an array.
class PhaseTeam {
public:
    STRATA_INLINE explicit PhaseTeam(Index threads) : threads_(threads) {}

    template <class R, class Values>
    STRATA_INLINE auto reduce(const R& reduction, const Values& values) const {
        LaneSums<R> sums(reduction);
        sums.add_row(Vec<1>(0), threads_, [&](Vec<1> thread) { return values[thread[0]]; });
        return sums.total();
    }

    template <bool Inclusive, class R, class Values>
    STRATA_INLINE auto scan(const R& reduction, const Values& values) const {
        auto sum = reduction.identity;
        for (Index thread = 0; thread < threads_; ++thread) {
            const auto before = sum;
            sum = reduction.combine(sum, values[thread]);
            values[thread] = Inclusive ? sum : before;
        }
        return sum;
    }

    template <class Values>
    STRATA_INLINE auto broadcast(const Values& values, Index source) const {
        const bool exists = source >= 0 && source < threads_;
        STRATA_ON_HOST(if (!exists) detail::report_failure(
                           "block_broadcast", {"a block of ", threads_, " threads has no thread ", source});)
        return values[exists ? source : 0];
    }

    STRATA_INLINE int count(const bool* holds) const { return reduce(Reduction{Sum{}, 0}, holds); }

private:
    Index threads_;
};

#if STRATA_HAS_FIBERS && !STRATA_DEVICE_PASS

/// In a thread kernel. Each thread posts its value at a barrier, and the first to go on works for all of them.
template <class Fibers>
class BasicThreadTeam {
public:
    BasicThreadTeam(Fibers& fibers, Index threads) : fibers_(fibers), threads_(threads) {}

    template <class R, class T>
    T reduce(const R& reduction, T value) const {
        return meet(value, [&](const auto& values) { return PhaseTeam(threads_).reduce(reduction, values); });
    }

    template <bool Inclusive, class R, class T>
    T scan(const R& reduction, T& value) const {
        return meet(value, [&](const auto& values) { return PhaseTeam(threads_).scan<Inclusive>(reduction, values); });
    }

    template <class T>
    T broadcast(T value, Index source) const {
        return meet(value, [&](const auto& values) { return PhaseTeam(threads_).broadcast(values, source); });
    }

    int count(bool holds) const { return fibers_.sync_block_and_count(holds); }

private:
    /// Its address tells collectives apart.
    template <class Work>
    static inline char call_site = 0;

    template <class T>
    struct Post {
        T value;
        T result;
    };

    template <class T>
    struct Posted {
        const Fibers& fibers;
        Post<T>& post(Index thread) const { return *static_cast<Post<T>*>(fibers.post_of(thread)); }
        T& operator[](Index thread) const { return post(thread).value; }
    };

    /// `work(values)` may change the values, and returns the result for all.
    template <class T, class Work>
    T meet(T& value, const Work& work) const {
        Post<T> own{value, value};
        if (fibers_.sync_block_and_post(&own, &call_site<Work>)) {
            const Posted<T> values{fibers_};
            const T result = work(values);
            for (Index thread = 0; thread < threads_; ++thread) values.post(thread).result = result;
        }
        value = own.value;
        return own.result;
    }

    Fibers& fibers_;
    Index threads_;
};

using ThreadTeam = BasicThreadTeam<FiberTeam>;

#else

struct NoTeam {
    template <class R, class T>
    STRATA_INLINE T reduce(const R& /*reduction*/, T value) const {
        return value;
    }
    template <bool, class R, class T>
    STRATA_INLINE T scan(const R& /*reduction*/, T& value) const {
        return value;
    }
    template <class T>
    STRATA_INLINE T broadcast(T value, Index /*source*/) const {
        return value;
    }
    STRATA_INLINE int count(bool /*holds*/) const { return 0; }
};

#endif

} // namespace strata::cpu
