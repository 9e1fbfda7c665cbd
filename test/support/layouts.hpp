// Inputs for the property tests of the algorithms: sizes, distributions, and places in memory.
#pragma once

#include "support/support.hpp"

#include <strata/algorithm.hpp>

#include <cstring>
#include <limits>

namespace test {

/// Empty, tiny, around the lengths of packs and chunks, and enough for several workers and several rounds.
inline std::vector<Index> sizes() { return {0, 1, 2, 17, 63, 64, 65, 1000, 4097, 20'011, 300'007}; }

enum class Spread : unsigned char { uniform, sorted, reversed, few, skewed, outlier, equal };
inline constexpr Spread spreads[] = {Spread::uniform, Spread::sorted,  Spread::reversed, Spread::few,
                                     Spread::skewed,  Spread::outlier, Spread::equal};

/// Numbers of both signs, as far as T has them.
template <class T>
std::vector<T> spread_values(Random& random, Index count, Spread spread) {
    const auto any = [&](Index dropped_bits) {
        const auto bits = static_cast<Index>(random.bits()) >> dropped_bits;
        return std::is_integral_v<T> ? static_cast<T>(bits >> (64 - 8 * sizeof(T)))
                                     : static_cast<T>(static_cast<double>(bits) * 1e-12);
    };
    std::vector<T> values(static_cast<std::size_t>(count), T{5});
    for (T& value : values) {
        if (spread == Spread::few) value = static_cast<T>(random.between(-2, 2) * 50);
        else if (spread == Spread::skewed) value = any(random.between(0, 8 * sizeof(T) - 1));
        else if (spread == Spread::outlier)
            value = random.between(0, 999) == 0 ? any(0) : static_cast<T>(random.between(7, 8));
        else if (spread != Spread::equal) value = any(0);
    }
    if (spread == Spread::sorted || spread == Spread::reversed) std::sort(values.begin(), values.end());
    if (spread == Spread::reversed) std::reverse(values.begin(), values.end());
    return values;
}

/// Values on the device, in a view that lies inside a larger buffer and is aligned to nothing.
template <class T, int N = 1>
class Embedded {
public:
    Embedded(const Queue& queue, const std::vector<T>& values, Vec<N> extent, Index margin = 1)
        : queue_(queue), whole_(queue.alloc<T>(extent + 2 * margin)),
          view(whole_.sub(strata::detail::to_coord(Vec<N>::all(margin)), strata::detail::to_coord(extent))) {
        queue.fill(bytes(), 0xa5);
        queue.copy(values, view);
    }

    Embedded(const Queue& queue, const std::vector<T>& values) : Embedded(queue, values, values.size()) {}

    /// Also requires that nothing around the view has changed.
    std::vector<T> download() {
        const std::vector<T> values = queue_.download(view);
        std::vector<T> marks = values;
        if (!marks.empty()) std::memset(static_cast<void*>(marks.data()), 0xa5, marks.size() * sizeof(T));
        queue_.copy(marks, view);
        const auto all = queue_.download(bytes());
        REQUIRE(std::count(all.begin(), all.end(), 0xa5) == bytes().size());
        queue_.copy(values, view);
        return values;
    }

private:
    View<std::uint8_t> bytes() {
        return {reinterpret_cast<std::uint8_t*>(whole_.data()), whole_.size() * Index{sizeof(T)}};
    }

    Queue queue_;
    strata::Buffer<Acc, T, N> whole_;

public:
    const View<T, N> view;
};

template <class T>
Embedded(Queue, std::vector<T>) -> Embedded<T>;

} // namespace test
