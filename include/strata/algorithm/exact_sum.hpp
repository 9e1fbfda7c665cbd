// The sum of floats or doubles, rounded once. It has the same bits on every back-end, thread count and order of
// elements.
#pragma once

#include <strata/algorithm/arrays.hpp>
#include <strata/algorithm/exact_number.hpp>
#include <strata/backend/cpu/store.hpp>
#include <strata/kernel/pack_memory.hpp>

namespace strata {

namespace detail {

/// A sum as a few doubles in each lane, of which each takes the rounding errors of the one before. What is left over
/// goes to an ExactNumber, which is rare unless the values span more than about 2^150.
template <int W>
class Expansion {
    using P = Pack<double, W>;

public:
    STRATA_INLINE void add(P values, ExactNumber& rest) {
        // These could overflow, or are no numbers.
        const auto ordinary = strata::fabs(values) < 0x1p960;
        if (!all(ordinary)) [[unlikely]] {
            spill(select(ordinary, 0.0, values), rest);
            values = select(ordinary, values, 0.0);
        }
        pass_down<0, 2>(values, rest);
    }

    STRATA_INLINE void finish(ExactNumber& rest) const {
        unrolled<levels>([&](int level) { spill(sums_[level], rest); });
    }

    /// Takes in the sums of another thread.
    template <class Exchange>
    STRATA_INLINE void gather(const Exchange& from_other, ExactNumber& rest) {
        const Expansion other = from_other(*this);
        unrolled<levels>([&](int level) { pass_down<0, 0>(other.sums_[level], rest); });
    }

private:
    static constexpr int levels = 4;

    /// The first `Sure` levels are needed by almost every value, so testing for them would only cost.
    template <int Level, int Sure>
    STRATA_INLINE void pass_down(P values, ExactNumber& rest) {
        if (Level >= Sure && !any(values != 0.0)) [[likely]]
            return;
        if constexpr (Level == levels) {
            spill(values, rest);
        } else {
            // Knuth's two-sum.
            const P sum = sums_[Level] + values;
            const P taken = sum - sums_[Level];
            const P error = (sums_[Level] - (sum - taken)) + (values - taken);
            sums_[Level] = sum;
            pass_down<Level + 1, Sure>(error, rest);
        }
    }

    STRATA_FN __attribute__((noinline)) static void spill(P values, ExactNumber& rest) {
        for (int lane = 0; lane < W; ++lane)
            if (values[lane] != 0) rest.add(values[lane]);
    }

    P sums_[levels]{};
};

/// True if, in each lane, the floats that are not zero lie so close that doubles add them up without rounding.
template <int W, unsigned Count>
STRATA_INLINE bool are_of_like_size(const Pack<float, W> (&packs)[Count]) {
    constexpr std::uint32_t spare_bits = 53 - 24 - floor_log2(Count) - 1;
    Pack<std::uint32_t, W> most = 0U;
    Pack<std::uint32_t, W> least = ~0U;
    unrolled<Count>([&](int k) {
        const auto size = strata::bit_cast<std::uint32_t>(packs[k]) << 1;
        most = strata::max(most, size);
        least = strata::min(least, size - 1U);
    });
    return all(most >> 24 <= (least >> 24) + spare_bits);
}

/// Each block adds a stretch of the values to the total.
template <class Acc>
struct AddExactly {
    static constexpr const char* name = "exact_sum";
    static constexpr Index threads = Acc::is_gpu ? 256 : 1;
    static constexpr int width = simd_width<Acc, double>;
    /// Loads that a thread has in flight.
    template <class T>
    static constexpr int batch_of = 64 / sizeof(T);
    template <class T>
    static constexpr Index step_of = threads * width * batch_of<T>;
    using Shared = ExactNumber;

    template <class T>
    STRATA_FN void operator()(auto block, Shared& own, View<const T> values, Index stretch, ExactNumber* total) const {
        constexpr int batch = batch_of<T>;
        constexpr Index step = step_of<T>;
        const Index end = lesser(values.size(), (block.index() + 1) * stretch);
        block.for_elements(Index{ExactNumber::words}, [&](Index word) { own.at[word] = 0; });
        block.for_threads([&](auto thread) {
            Expansion<width> sum;
            const auto add = [&](Pack<T, width> pack) { sum.add(convert<double>(pack), own); };
            Index first = block.index() * stretch + thread.index() * width;
            for (; first + step - (threads - 1) * width <= end; first += step) {
                if constexpr (!Acc::is_gpu) STRATA_ON_HOST(cpu::prefetch_ahead(&values[first], step));
                Pack<T, width> packs[unsigned{batch}];
                unrolled<batch>([&](int k) { packs[k] = load<width>(&values[first + k * threads * width]); });
                if constexpr (sizeof(T) == 4) {
                    if (are_of_like_size(packs)) [[likely]] {
                        Pack<double, width> both[] = {0, 0};
                        unrolled<batch>([&](int k) { both[k % 2] += convert<double>(packs[k]); });
                        sum.add(both[0] + both[1], own);
                        continue;
                    }
                }
                unrolled<batch>([&](int k) { add(packs[k]); });
            }
            for (; first < end; first += threads * width)
                add(load_lanes(&values[first], first_lanes(static_cast<int>(lesser(width, end - first))),
                               Pack<T, width>{}));
            if constexpr (Acc::is_gpu) {
                // All threads have the same few digits, and would queue up for them.
                const auto& group = ContextAccess::group(thread);
                const Warp<Acc> warp(group, thread.linear_index(), threads);
                for (int distance = warp.width() / 2; distance > 0; distance /= 2)
                    sum.gather(
                        [&](const auto& mine) {
                            const auto theirs = warp.shuffle_down(mine, distance);
                            return warp.lane() < distance ? theirs : Expansion<width>();
                        },
                        own);
                if (warp.lane() != 0) return;
            }
            sum.finish(own);
        });
        block.for_elements(Index{ExactNumber::words}, [&](Index word) { own.add_word_to(*total, word); }, no_barrier);
    }
};

template <class T>
struct RoundExactly {
    static constexpr const char* name = "exact_sum";
    using Shared = ExactNumber;

    STRATA_FN void operator()(auto block, Shared& copy, const ExactNumber* total, T* result) const {
        block.for_elements(Index{ExactNumber::words}, [&](Index word) { copy.at[word] = total->at[word]; });
        block.once([&] { *result = copy.rounded<T>(); });
    }
};

/// The sum before it is rounded, in a buffer of one element.
template <class Acc, Array A>
Buffer<Acc, ExactNumber> exact_total(const Queue<Acc>& queue, const A& array) {
    using T = typename A::value_type;
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                  "strata: exact_sum takes floats or doubles, and gives the same type.");
    static_assert(keeps_rounding<T>, "strata: exact_sum cannot be compiled with -ffast-math or -fassociative-math.");
    using Add = AddExactly<Acc>;
    Line values(queue, input_of<Acc>(array));
    auto total = queue.template scratch<ExactNumber>(1);
    queue.fill(View(total.data()->at, Index{ExactNumber::words}), 0);
    // Enough blocks to balance, each long enough to hide its end, and short enough for its digits.
    const Index share = ceil_div(array.size(), Acc::is_gpu ? 2048 : 1024);
    const Index stretch = round_up(lesser(greater(share, 8192), Index{1} << 30), Add::template step_of<T>);
    queue.for_blocks(Grid<1>{ceil_div(array.size(), stretch), Add::threads}, Add{}, values.view(), stretch,
                     total.data());
    return total;
}

} // namespace detail

/// Into an array of one element, without waiting.
template <class Acc, Array Result, Array A>
void exact_sum_into(const Queue<Acc>& queue, Result&& result, const A& array) {
    using T = typename A::value_type;
    static_assert(std::is_same_v<T, typename std::remove_cvref_t<Result>::value_type>,
                  "strata: exact_sum takes floats or doubles, and gives the same type.");
    T* const to = detail::result_of<Acc>("exact_sum", result);
    const auto total = detail::exact_total(queue, array);
    queue.for_blocks(Grid<1>{1, 32}, detail::RoundExactly<T>{}, total.data(), to);
}

/// Waits, and returns the sum. An exact zero is positive; infinities and NaN count as in any sum.
template <class Acc, Array A>
[[nodiscard]] typename A::value_type exact_sum(const Queue<Acc>& queue, const A& array) {
    return detail::awaited<typename A::value_type>(queue, [&](auto result) { exact_sum_into(queue, result, array); });
}

} // namespace strata
