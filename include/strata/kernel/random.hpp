// Counter-based random numbers: no state in memory, and the same numbers on every back-end and for every grid.
#pragma once

#include <strata/kernel/bits.hpp>
#include <strata/kernel/lanes.hpp>
#include <strata/kernel/math.hpp>

namespace strata {

/// `Word` is std::uint32_t or a pack of them.
template <class Word>
struct PhiloxBlock {
    Word w0, w1, w2, w3;
};

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). The key's low half is its first word.
template <class Word>
STRATA_INLINE PhiloxBlock<Word> philox(PhiloxBlock<Word> counter, std::uint64_t key) {
    constexpr std::uint32_t first = 0xD2511F53;
    constexpr std::uint32_t second = 0xCD9E8D57;
    Word w0 = counter.w0;
    Word w1 = counter.w1;
    Word w2 = counter.w2;
    Word w3 = counter.w3;
    unrolled<10>([&](int round) {
        const auto step = static_cast<std::uint32_t>(round);
        const std::uint32_t low = static_cast<std::uint32_t>(key) + step * 0x9E3779B9U;
        const std::uint32_t high = static_cast<std::uint32_t>(key >> 32) + step * 0xBB67AE85U;
        const Word next0 = multiply_high(w2, std::uint32_t{second}) ^ w1 ^ low;
        const Word next2 = multiply_high(w0, std::uint32_t{first}) ^ w3 ^ high;
        w1 = w2 * std::uint32_t{second};
        w3 = w0 * std::uint32_t{first};
        w0 = next0;
        w2 = next2;
    });
    return {w0, w1, w2, w3};
}

/// The stream of 2^34 words that a seed, an index and a step name. Make one in the kernel, from the kernel's index or
/// lanes; give each launch that needs fresh numbers another step.
template <class Word = std::uint32_t>
class Random {
public:
    template <class Position>
    STRATA_INLINE Random(std::uint64_t seed, Position index, std::uint32_t step = 0)
        : seed_(seed), step_(step), index_low_(index_as<std::uint32_t>(index)),
          index_high_(convert<std::uint32_t>(index_as<std::uint64_t>(index) >> 32)) {
        static_assert(
            std::is_integral_v<Position> || requires { Index{index.first}; },
            "strata: a random stream takes an index of rank 1, so use strata::ravel.");
    }

    STRATA_INLINE Word bits() {
        if (left_ == 0) {
            left_ = 4;
            const auto block = philox<Word>({blocks_++, step_, index_low_, index_high_}, seed_);
            next_ = block.w0;
            second_ = block.w1;
            third_ = block.w2;
            fourth_ = block.w3;
        }
        --left_;
        // Shifting, unlike indexing, keeps the words in registers.
        const Word word = next_;
        next_ = second_;
        second_ = third_;
        third_ = fourth_;
        return word;
    }

    /// Strictly between 0 and 1. A float takes one word, and a double two.
    template <std::floating_point T = float>
    STRATA_INLINE Like<T, Word> uniform() {
        if constexpr (sizeof(T) == 4) {
            return strata::bit_cast<float>(bits() >> 9 | 0x3f800000U) - (1 - 0x1p-24F);
        } else {
            const auto high = convert<std::uint64_t>(bits()) << 20;
            return strata::bit_cast<double>(high | convert<std::uint64_t>(bits() >> 12) | 0x3ff0000000000000U) -
                   (1 - 0x1p-53);
        }
    }

    /// Two independent standard normal numbers, for the price of one (Box and Muller).
    template <std::floating_point T = float>
    STRATA_INLINE auto normal_pair() {
        struct Pair {
            Like<T, Word> first, second;
        };
        const auto radius = strata::sqrt(-2 * strata::log(uniform<T>()));
        const auto turn = strata::sincospi(2 * uniform<T>());
        return Pair{radius * turn.cos, radius * turn.sin};
    }

    template <std::floating_point T = float>
    STRATA_INLINE Like<T, Word> normal() {
        return normal_pair<T>().first;
    }

private:
    std::uint64_t seed_;
    std::uint32_t step_;
    std::uint32_t blocks_ = 0;
    /// The words of the last block that have not been drawn.
    int left_ = 0;
    Word index_low_, index_high_;
    Word next_{}, second_{}, third_{}, fourth_{};
};

template <int W, int N>
Random(std::uint64_t, Lanes<W, N>, std::uint32_t = 0) -> Random<Pack<std::uint32_t, W>>;

} // namespace strata
