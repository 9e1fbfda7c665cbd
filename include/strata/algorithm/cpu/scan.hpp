// Scans on a CPU.
#pragma once

#include <strata/algorithm/cpu/chain.hpp>
#include <strata/backend/cpu/lane_sums.hpp>
#include <strata/backend/cpu/store.hpp>
#include <strata/kernel/pack_memory.hpp>

namespace strata::cpu {

/// Scans consecutive pieces of an array. Sums are taken in the output's type.
template <bool Inclusive, class T, class U, class Op>
class Scanner {
public:
    static constexpr bool in_packs = std::is_arithmetic_v<T> && std::is_arithmetic_v<U> && detail::PackElement<T> &&
                                     detail::PackElement<U> &&
                                     (std::is_same_v<Op, Sum> || std::is_same_v<Op, Min> || std::is_same_v<Op, Max>);

    Scanner(const Reduction<Op, U>& reduction, const U& before) : reduction_(reduction), sum_(before) {}

    /// `to` may be `from`.
    void scan(const T* from, U* to, Index count) {
        Index i = 0;
        U sum = sum_;
        if constexpr (in_packs) {
            constexpr int width = simd::register_bytes<U> / sizeof(U);
            using P = Pack<U, width>;
            const P identity = reduction_.identity;
            P before = sum;
            for (; i + width <= count; i += width) {
                P values = convert<U>(load<width>(from + i));
                if constexpr (std::is_floating_point_v<U> && !std::is_same_v<Op, Sum>)
                    values = combine(identity, values);
                values = within<1>(identity, values);
                store(to + i, combine(before, Inclusive ? values : shift_in<1>(identity, values)));
                before = combine(before, P(values[width - 1]));
            }
            sum = before[0];
        }
        for (; i < count; ++i) {
            const U next = reduction_.combine(sum, static_cast<U>(from[i]));
            to[i] = Inclusive ? next : sum;
            sum = next;
        }
        sum_ = sum;
    }

    static U total(const Reduction<Op, U>& reduction, const T* from, Index count) {
        if constexpr (in_packs) {
            LaneSums<Reduction<Op, U>> sums(reduction);
            sums.add_row(Vec<1>(0), count, [&](Vec<1> i) { return from[i[0]]; });
            return sums.total();
        } else {
            U sum = reduction.identity;
            for (Index i = 0; i < count; ++i) sum = reduction.combine(sum, static_cast<U>(from[i]));
            return sum;
        }
    }

private:
    template <class P>
    static P combine(const P& a, const P& b) {
        return detail::lanewise<P>(Op{}, a, b);
    }

    template <int Distance, class P>
    static P within(const P& identity, const P& values) {
        if constexpr (Distance >= P::size) return values;
        else return within<2 * Distance>(identity, combine(shift_in<Distance>(identity, values), values));
    }

    Reduction<Op, U> reduction_;
    U sum_;
};

template <bool Inclusive, class T, class U, class Op>
STRATA_FLATTEN __attribute__((noinline)) void scan_stretch(const T* from, U* to, Index count, bool streaming,
                                                           const Reduction<Op, U> reduction, const U before) {
    Scanner<Inclusive, T, U, Op> scanner(reduction, before);
    write_row(to, count, streaming,
              [&](U* room, Index first, Index length) { scanner.scan(from + first, room, length); });
}

template <Scheduler S, bool Inclusive, class T, class U, class Op>
void scan(detail::Work work, const T* from, U* to, Index size, const Reduction<Op, U>& reduction, const U& first) {
    using Own = Scanner<Inclusive, T, U, Op>;
    static CostHistory history;
    const bool streaming = static_cast<const void*>(from) != to && is_worth_streaming<S, U>(size);
    const Index length = chunk_length<T>(size);
    const Index chunks = ceil_div(size, length);
    // Sums of floats depend on their order, which must not depend on the workers.
    const bool any_order = !(Own::in_packs && std::is_floating_point_v<U> && std::is_same_v<Op, Sum>);
    Chain<U> chain(first);
    const auto range = [&](Index begin, Index end) STRATA_INLINE_LAMBDA {
        if (end - begin == chunks && (any_order || chunks == 1))
            return scan_stretch<Inclusive>(from, to, size, streaming, reduction, first);
        for (; begin < end; ++begin) {
            const Index chunk = chain.take();
            const Index start = chunk * length;
            const Index count = detail::lesser(length, size - start);
            const U total = Own::total(reduction, from + start, count);
            const U before = chain.pass(chunk, [&](const U& sum) { return reduction.combine(sum, total); });
            scan_stretch<Inclusive>(from + start, to + start, count, streaming, reduction, before);
        }
    };
    dispatch<S>(work, chunks, history, size, true, TaskRange(range));
}

} // namespace strata::cpu
