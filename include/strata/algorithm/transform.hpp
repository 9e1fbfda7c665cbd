// Algorithms that compute each element of their output on its own. The library owns the stores, and makes them wide on
// a GPU and streaming on a CPU.
#pragma once

#include <strata/algorithm/arrays.hpp>
#include <strata/algorithm/cpu/generate.hpp>
#include <strata/algorithm/gpu/wide.hpp>

#include <tuple>

namespace strata {

namespace detail {

/// An element kernel that stores what `Kernel` returns. It is empty if that is, which lets a GPU batch it.
template <class Kernel, bool Empty = std::is_empty_v<Kernel> && std::is_default_constructible_v<Kernel>>
struct Holding {
    Kernel held;
    explicit Holding(const Kernel& kernel) : held(kernel) {}
    STRATA_INLINE const Kernel& kernel() const { return held; }
};

template <class Kernel>
struct Holding<Kernel, true> {
    Holding() = default;
    explicit Holding(const Kernel& /*kernel*/) {}
    STRATA_INLINE static Kernel kernel() { return {}; }
};

template <class Kernel>
struct StoreResult : Holding<Kernel> {
    using Holding<Kernel>::Holding;

    template <class Position, class T, int N, class... Args>
    STRATA_INLINE void operator()(Position offset, View<T, N> out, const Args&... args) const {
        out[out.lower() + offset] = static_cast<T>(this->kernel()(out.lower() + offset, args...));
    }
};

template <class F>
struct ApplyAt : Holding<F> {
    /// A CPU does not share out a short transform.
    using has_whole_chunks = void;
    using Holding<F>::Holding;

    template <class Position, class... In>
    STRATA_INLINE auto operator()(Position position, const In&... in) const {
        return this->kernel()(in[position]...);
    }
};

/// The same for an aligned group of elements. The last group may be short, and so may the first, by `phase`.
template <class F, int Count>
struct ApplyWide {
    F function;
    int phase;

    template <class T, class... In>
    STRATA_INLINE void operator()(Index group, View<T> out, View<In>... in) const {
        const Index first = group * Count - phase;
        if (first >= 0 && first + Count <= out.size()) return apply(&out[first], Wide<In, Count>::load(&in[first])...);
        for (Index i = greater(0, first); i < lesser(out.size(), first + Count); ++i)
            out[i] = static_cast<T>(function(in[i]...));
    }

    template <class T, class... Loaded>
    STRATA_INLINE void apply(T* to, const Loaded&... in) const {
        Wide<T, Count> results;
        unrolled<Count>([&](int k) { results.at[k] = static_cast<T>(function(in.at[k]...)); });
        results.store(to);
    }
};

template <class T>
struct CountUp {
    using is_cheap = void;
    STRATA_INLINE T operator()(Index i, T first, T step) const {
        return static_cast<T>(first + step * static_cast<T>(i));
    }

    template <int N>
    STRATA_INLINE T operator()(Vec<N> position, T first, T step, Vec<N> extent) const {
        return (*this)(ravel(position, extent), first, step);
    }
};

template <class Acc, class T, int N, class Kernel, class... Args>
void generate_view(const Queue<Acc>& queue, Name name, bool in_place, const View<T, N>& out, const Kernel& kernel,
                   const Args&... args) {
    if constexpr (Acc::is_gpu) queue.for_elements(out.extent(), named(name, StoreResult<Kernel>(kernel)), out, args...);
    else if (!out.empty())
        run_on_cpu(
            queue, name, out.size(), [](Work work, const auto&... all) { cpu::generate<Acc>(work, all...); }, in_place,
            out, kernel, args...);
}

template <class Acc, class F, class T, int N, class... In>
void transform_views(const Queue<Acc>& queue, Name name, bool in_place, const F& function, const View<T, N>& out,
                     const View<In, N>&... in) {
    constexpr int count = wide_count<T, std::remove_const_t<In>...>();
    if constexpr (N > 1) {
        if (out.contiguous() && (in.contiguous() && ...))
            return transform_views(queue, name, in_place, function, out.flat(), in.flat()...);
    } else if constexpr (Acc::is_gpu && count > 1) {
        // Few elements are better spread over more threads.
        const int phase = Wide<T, count>::phase_of(out.data());
        if (out.size() >= count << 16 && phase >= 0 && ((Wide<In, count>::phase_of(in.data()) == phase) && ...))
            return queue.for_elements(ceil_div(out.size() + phase, count),
                                      named(name, ApplyWide<F, count>{function, phase}), out, in...);
    }
    generate_view(queue, name, in_place, out, ApplyAt<F>(function), in...);
}

template <class Acc, class K, class Out, class... In>
void transform_arrays(const Queue<Acc>& queue, const K& function, const Out& out, const In&... in) {
    constexpr bool fits = std::is_invocable_v<const KernelOf<K>&, const typename In::value_type&...>;
    static_assert(fits, "strata: the function of a transform must be const and take an element of each input.");
    if constexpr (fits && can_travel<Acc, KernelOf<K>>()) {
        (require_same_extent("transform", in, out), ...);
        const bool in_place = (int{is_in_place("transform", in, out)} + ...) > 0;
        [[maybe_unused]] const auto cost = declare_cost(kernel_of(function), out.size());
        transform_views(queue, name_of(function), in_place, kernel_of(function), out.zero_based(), in.zero_based()...);
    }
}

} // namespace detail

/// `transform(queue, in..., out, f)` sets `out[p] = f(in[p]...)`. The arrays have one extent; `out` may be an input.
template <class Acc, class... Args>
void transform(const Queue<Acc>& queue, Args&&... args) {
    constexpr std::size_t count = sizeof...(Args);
    static_assert(count >= 3 && (int{Array<Args>} + ...) == count - 1,
                  "strata: transform takes buffers or views as inputs, one as the output, and a function.");
    [&]<std::size_t... Idx>(const std::tuple<Args&...>& all, std::index_sequence<Idx...>) {
        detail::transform_arrays(queue, std::get<count - 1>(all), detail::output_of<Acc>(std::get<count - 2>(all)),
                                 detail::input_of<Acc>(std::get<Idx>(all))...);
    }({args...}, std::make_index_sequence<count - 2>());
}

/// Sets `out[p] = kernel(p, args...)` for each index of `out`. The kernel may read `out` only at `p`.
template <class Acc, Array Out, class K, class... Args>
void generate(const Queue<Acc>& queue, Out&& out, const K& kernel, Args&&... args) {
    const auto to = detail::output_of<Acc>(out);
    if constexpr (detail::is_element_launch<Acc, decltype(to)::rank, detail::KernelOf<K>, Args...>()) {
        [[maybe_unused]] const auto is_output = [&]<class Arg>(const Arg& arg) {
            if constexpr (Array<Arg>) return detail::is_in_place("generate", detail::view_of(arg), to);
            else return false;
        };
        [[maybe_unused]] const auto cost = detail::declare_cost(detail::kernel_of(kernel), to.size(), args...);
        detail::generate_view(queue, detail::name_of(kernel), (0 + ... + int{is_output(args)}) > 0, to,
                              detail::kernel_of(kernel), detail::bind(args)...);
    }
}

/// Sets the elements, in row-major order, to `first`, `first + step` and so on.
template <class Acc, Array Out, class T = typename std::remove_cvref_t<Out>::value_type>
void iota(const Queue<Acc>& queue, Out&& out, std::type_identity_t<T> first = 0, std::type_identity_t<T> step = 1) {
    const auto to = detail::output_of<Acc>(out).zero_based();
    if constexpr (decltype(to)::rank > 1)
        if (!to.contiguous())
            return detail::generate_view(queue, "iota", false, to, detail::CountUp<T>{}, first, step, to.extent());
    detail::generate_view(queue, "iota", false, to.flat(), detail::CountUp<T>{}, first, step);
}

} // namespace strata
