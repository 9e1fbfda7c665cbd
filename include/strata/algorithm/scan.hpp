// Prefix sums, over an array's elements in row-major order.
#pragma once

#include <strata/algorithm/cpu/scan.hpp>
#include <strata/algorithm/transform.hpp>
#include <strata/algorithm/vendor/scan.hpp>

namespace strata {

namespace detail {

template <bool Inclusive, class Acc, class T, int N, class U, int M, class Op>
void scan(const Queue<Acc>& queue, Name call, const View<const T, N>& in, const View<U, M>& out,
          const Reduction<Op, U>& reduction, const U& first) {
    require_same_extent(call, in, out);
    is_in_place(call, in, out);
    if (out.empty()) return;
    Line from(queue, in);
    Line to(queue, out, true);
    if constexpr (NativeGpu<Acc>) {
        using Stored = vendor::Storable<U>;
        const Reduction stored{vendor::adapt_to_storable<U, Stored>(reduction.combine), Stored(reduction.identity)};
        if constexpr (std::is_same_v<T, U>)
            vendor::scan<Inclusive>(queue, call, vendor::as_storable(from.data()), vendor::as_storable(to.data()),
                                    out.size(), stored, Stored(first));
        else
            vendor::scan<Inclusive>(queue, call, from.data(), vendor::as_storable(to.data()), out.size(), stored,
                                    Stored(first));
    } else {
        run_on_cpu(
            queue, call, out.size(), [](Work work, const auto&... all) { cpu::scan<Acc, Inclusive>(work, all...); },
            from.data(), to.data(), out.size(), reduction, first);
    }
    to.write_back(queue);
}

template <class To>
struct ConvertElement {
    template <class From>
    STRATA_INLINE To operator()(const From& value) const {
        return static_cast<To>(value);
    }
};

/// Sums and products of 16-bit floats are kept in float, and each is rounded once.
template <bool Inclusive, class Acc, class T, int N, NarrowFloatingPoint U, int M, class Op>
    requires(std::is_same_v<Op, Sum> || std::is_same_v<Op, Product>)
void scan(const Queue<Acc>& queue, Name call, const View<const T, N>& in, const View<U, M>& out,
          const Reduction<Op, U>& reduction, const U& first) {
    require_same_extent(call, in, out);
    is_in_place(call, in, out);
    auto sums = queue.template scratch<float>(out.extent());
    scan<Inclusive>(queue, call, in, sums.view(), Reduction{Op{}, float{reduction.identity}}, float{first});
    strata::transform(queue, sums, out, named(call, ConvertElement<U>{}));
}

} // namespace detail

// `op` is as for reduce, and need not be commutative. Sums have the output's type. `out` may be `in`.

/// Each element of `out` combines those of `in` up to its own.
template <class Acc, Array In, Array Out, class Op = Sum>
void inclusive_scan(const Queue<Acc>& queue, const In& in, Out&& out, const Op& op = {}) {
    const auto reduction = detail::reduction_in<typename std::remove_cvref_t<Out>::value_type>(op);
    detail::scan<true>(queue, "inclusive_scan", detail::input_of<Acc>(in), detail::output_of<Acc>(out), reduction,
                       reduction.identity);
}

/// Each element of `out` combines `first` and those of `in` before its own.
template <class Acc, Array In, Array Out, class Op>
void exclusive_scan(const Queue<Acc>& queue, const In& in, Out&& out, const Op& op,
                    const typename std::remove_cvref_t<Out>::value_type& first) {
    const auto reduction = detail::reduction_in<typename std::remove_cvref_t<Out>::value_type>(op);
    detail::scan<false>(queue, "exclusive_scan", detail::input_of<Acc>(in), detail::output_of<Acc>(out), reduction,
                        first);
}

template <class Acc, Array In, Array Out, class Op = Sum>
void exclusive_scan(const Queue<Acc>& queue, const In& in, Out&& out, const Op& op = {}) {
    strata::exclusive_scan(queue, in, out, op,
                           detail::reduction_in<typename std::remove_cvref_t<Out>::value_type>(op).identity);
}

} // namespace strata
