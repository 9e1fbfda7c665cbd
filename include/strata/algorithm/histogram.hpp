// Counting the elements of an array by bins.
#pragma once

#include <strata/algorithm/arrays.hpp>
#include <strata/algorithm/cpu/histogram.hpp>
#include <strata/algorithm/gpu/histogram.hpp>

#include <limits>

namespace strata {

namespace detail {

struct OwnBin {
    template <class T>
    STRATA_INLINE auto operator()(T value) const {
        static_assert(std::is_integral_v<T>,
                      "strata: these values are no bin numbers, so give histogram a range or a function.");
        if constexpr (std::is_integral_v<T>) return value;
        else return 0;
    }
};

/// It computes in double, in the same way on every back-end. That is exact for integers while the range times the bins
/// stays below 2^53.
struct EvenBin {
    double low;
    double high;
    double bins;

    template <class T>
    STRATA_INLINE std::int32_t operator()(T value) const {
        const auto x = static_cast<double>(value);
        const double bin = ((x >= low) & (x < high)) ? (x - low) * bins / (high - low) : -1;
        return static_cast<std::int32_t>(bin < bins ? bin : bins - 1);
    }
};

/// Gives `bins` for a value outside them.
template <class BinOf>
struct ClampedBin {
    BinOf bin_of;
    std::uint32_t bins;

    template <class T>
    STRATA_INLINE std::uint32_t operator()(const T& value) const {
        const auto bin = +bin_of(value);
        static_assert(std::is_integral_v<decltype(bin)>, "strata: the function of a histogram must return an integer.");
        const auto wide = static_cast<std::make_unsigned_t<decltype(bin)>>(bin);
        return wide < bins ? static_cast<std::uint32_t>(wide) : bins;
    }
};

struct SumTables {
    using is_cheap = void;

    template <class C>
    STRATA_FN void operator()(Index piece, View<const C, 2> tables, View<C> bins) const {
        const Index end = lesser(bins.size(), 256 * (piece + 1));
        for (Index part = 0; part < tables.extent(0); ++part)
            for (Index bin = 256 * piece; bin < end; ++bin) bins[bin] = (part == 0 ? 0 : bins[bin]) + tables(part, bin);
    }
};

template <class Acc, class T, class C, class BinOf>
void count_on_gpu(const Queue<Acc>& queue, const View<const T>& values, const View<C>& bins, const BinOf& bin_of) {
    queue.fill(bins, 0);
    const int device = queue.device().index();
    const auto blocks = [&](Index least_each) {
        // A block's counters have 32 bits.
        return greater((values.size() >> 31) + 1, lesser(2 * Acc::processors(device), values.size() / least_each));
    };
    // A byte needs no test if each of its values has a row.
    constexpr bool bytes = std::is_same_v<T, std::uint8_t> && std::is_same_v<BinOf, ClampedBin<OwnBin>>;
    const Index rows = bytes ? greater(256, bins.size()) : bins.size() + 1;
    if (rows * Index{sizeof(unsigned)} > Acc::shared_limit(device))
        return queue.for_threads(Grid<1>{blocks(16384), histogram_threads}, CountThroughCache{}, values, bins, bin_of);
    const auto copies = static_cast<unsigned>(floor_power_of_two(lesser(32, 10'000 / rows)));
    const auto row_of = [&] {
        if constexpr (bytes) return OwnBin{};
        else return bin_of;
    }();
    queue.for_threads(Grid<1>{blocks(greater(8192, 2 * rows)), histogram_threads}, CountInShared{},
                      shared_array<unsigned>(rows * copies), copies, values, bins, row_of);
}

template <class Acc, class T, class C, class BinOf>
void count_on_cpu(const Queue<Acc>& queue, const View<const T>& values, const View<C>& bins, const BinOf& bin_of) {
    const auto count = [&](const View<C, 2>& tables) {
        run_on_cpu(
            queue, "histogram", values.size(), [](Work work, const auto&... all) { cpu::histogram<Acc>(work, all...); },
            values, tables, bin_of);
    };
    const Index parts = cpu::histogram_parts<Acc>(values.size(), bins.size());
    if (parts == 1) return count(View(bins.data(), Vec{1, bins.size()}));
    auto tables = queue.template scratch<C>(Vec{parts, bins.size()});
    count(tables);
    queue.for_elements(ceil_div(bins.size(), 256), named("histogram", SumTables{}), View<const C, 2>(tables), bins);
}

} // namespace detail

/// Sets each element of `bins`, counted in row-major order, to the number of values for which `bin_of(value)` is its
/// index. Without a function, a value is its own bin. Values outside the bins are not counted.
template <class Acc, Array In, Array Bins, class BinOf = detail::OwnBin>
void histogram(const Queue<Acc>& queue, const In& in, Bins&& bins, const BinOf& bin_of = {}) {
    using Count = typename std::remove_cvref_t<Bins>::value_type;
    static_assert(std::is_integral_v<Count> && sizeof(Count) >= 4,
                  "strata: the bins of a histogram are integers of 32 or 64 bits.");
    static_assert(detail::can_travel<Acc, BinOf>());
    const auto out = detail::output_of<Acc>(bins);
    if (out.size() > INT32_MAX)
        detail::fail("histogram", {"there can be at most ", INT32_MAX, " bins, not ", out.size()});
    if (static_cast<std::uint64_t>(in.size()) > std::numeric_limits<Count>::max())
        detail::fail("histogram", {in.size(), " values could overflow a bin of 32 bits"});
    detail::require_apart("histogram", detail::input_of<Acc>(in), out);
    if (in.empty() || out.empty()) return queue.fill(out, 0);
    detail::Line values(queue, detail::input_of<Acc>(in));
    detail::Line counts(queue, out, true);
    const detail::ClampedBin<BinOf> clamped{bin_of, static_cast<std::uint32_t>(out.size())};
    if constexpr (Acc::is_gpu) detail::count_on_gpu(queue, values.view(), counts.view(), clamped);
    else detail::count_on_cpu(queue, values.view(), counts.view(), clamped);
    counts.write_back(queue);
}

/// The same for bins of equal width from `low` up to, but without, `high`.
template <class Acc, Array In, Array Bins>
void histogram(const Queue<Acc>& queue, const In& in, Bins&& bins, double low, double high) {
    const auto count = static_cast<double>(bins.size());
    if (!(low < high) || !((high - low) * count <= std::numeric_limits<double>::max()))
        detail::fail("histogram", {"the range must be finite, and its low end below its high end"});
    histogram(queue, in, bins, detail::EvenBin{low, high, count});
}

} // namespace strata
