// Choosing elements by a predicate. They keep their row-major order.
#pragma once

#include <strata/algorithm/cpu/select.hpp>
#include <strata/algorithm/vendor/select.hpp>
#include <strata/backend/cpu/serial.hpp>

namespace strata {

namespace detail {

struct ReverseRejects {
    template <class T>
    STRATA_FN void operator()(Index k, View<T> values, const Index* chosen) const {
        const Index low = *chosen + k;
        const Index high = values.size() - 1 - k;
        if (low >= high) return;
        const T value = values[low];
        values[low] = values[high];
        values[high] = value;
    }
};

struct CountChosen {
    using is_cheap = void;
    template <class T, class Predicate>
    STRATA_FN Index operator()(Index i, const T* values, const Predicate& predicate) const {
        return predicate(values[i]) ? 1 : 0;
    }
};

template <bool Partition, class Acc, class T, int N, class U, int M, class Predicate>
void select(const Queue<Acc>& queue, Name call, Index* count, const View<const T, N>& in, const View<U, M>& out,
            const Predicate& predicate) {
    constexpr bool fits = std::is_same_v<T, U> && std::is_invocable_r_v<bool, const Predicate&, const T&>;
    static_assert(fits,
                  "strata: a selection needs arrays of one element type, and a const predicate that takes an element.");
    if constexpr (fits && can_travel<Acc, Predicate>()) {
        const Index size = in.size();
        if (out.size() != size)
            fail(call, {"the output has room for ", out.size(), " elements, but the input has ", size});
        const bool in_place = is_in_place(call, in, out);
        require_apart(call, View(count, 1), in);
        require_apart(call, View(count, 1), out);
        if (size == 0) return queue.fill(View(count, 1), 0);
        Line to(queue, out, Partition);
        if constexpr (NativeGpu<Acc>) {
            Line from(queue, in, false, in_place);
            // A count in host memory would be read by every thread across the bus.
            auto chosen = queue.template scratch<Index>(Partition ? 1 : 0);
            vendor::select<Partition>(queue, call, vendor::as_storable(from.data()), vendor::as_storable(to.data()),
                                      size, Partition ? chosen.data() : count,
                                      vendor::adapt_to_storable<T, bool>(predicate));
            if constexpr (Partition) {
                queue.for_elements(size / 2, named(call, ReverseRejects{}), to.view(), chosen.data());
                queue.copy(chosen, View(count, 1));
            }
        } else {
            const bool alone = size <= cpu::chunk_length<T>(size) || std::is_same_v<Acc, Serial>;
            Line from(queue, in, false, in_place && (Partition || !alone));
            const auto task = [count, size, predicate](Work work, const T* source, T* target) {
                T* rejects = nullptr;
                if constexpr (Partition)
                    rejects = target + cpu::reduce<Acc>(work, Vec<1>(size), Reduction{Sum{}, Index{0}}, CountChosen{},
                                                        source, predicate);
                *count = cpu::select<Acc>(work, source, target, rejects, size, predicate);
            };
            run_on_cpu(queue, call, size, task, from.data(), to.data());
        }
        to.write_back(queue);
    }
}

} // namespace detail

// `out` has as many elements as `in`, and may be `in`. The count goes to an array of one Index.

/// Copies the elements for which `predicate` holds to the start of `out`, and leaves the rest of it as it is.
template <class Acc, Array Count, Array In, Array Out, class Predicate>
void select_into(const Queue<Acc>& queue, Count&& count, const In& in, Out&& out, const Predicate& predicate) {
    detail::select<false>(queue, "select", detail::result_of<Acc>("select", count), detail::input_of<Acc>(in),
                          detail::output_of<Acc>(out), predicate);
}

/// The same, with the other elements after them. `predicate` may be called twice for an element.
template <class Acc, Array Count, Array In, Array Out, class Predicate>
void partition_into(const Queue<Acc>& queue, Count&& count, const In& in, Out&& out, const Predicate& predicate) {
    detail::select<true>(queue, "partition", detail::result_of<Acc>("partition", count), detail::input_of<Acc>(in),
                         detail::output_of<Acc>(out), predicate);
}

/// Waits, and returns the count.
template <class Acc, Array In, Array Out, class Predicate>
Index select(const Queue<Acc>& queue, const In& in, Out&& out, const Predicate& predicate) {
    return detail::awaited<Index>(queue, [&](View<Index> count) { select_into(queue, count, in, out, predicate); });
}

template <class Acc, Array In, Array Out, class Predicate>
Index partition(const Queue<Acc>& queue, const In& in, Out&& out, const Predicate& predicate) {
    return detail::awaited<Index>(queue, [&](View<Index> count) { partition_into(queue, count, in, out, predicate); });
}

} // namespace strata
