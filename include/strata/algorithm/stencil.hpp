// Stencils, blocked for the caches of a CPU and the registers of a GPU.
#pragma once

#include <strata/algorithm/cpu/stencil.hpp>
#include <strata/algorithm/gpu/stencil.hpp>
#include <strata/algorithm/stencil_edges.hpp>
#include <strata/algorithm/transform.hpp>

namespace strata {

namespace detail {

template <class Kernel>
struct StencilAt : Holding<Kernel> {
    using Holding<Kernel>::Holding;

    template <class Position, class In, class... Args>
    STRATA_INLINE auto operator()(Position position, const In& in, const Args&... args) const {
        return apply_stencil(to_vec(position), in, this->kernel(), args...);
    }
};

template <int Radius, class Acc, class T, class U, int N, class Kernel, class... Args>
void stencil_views(const Queue<Acc>& queue, Name name, const View<const T, N>& in, const View<U, N>& out,
                   const Kernel& kernel, const Args&... args) {
    if (out.empty()) return;
    if (!in.contains(out.lower() - Index{Radius}) || !in.contains(out.upper() + Index{Radius - 1}))
        fail("stencil",
             {"the input runs from ", in.lower(), " to ", in.upper(), ", which does not hold the output, from ",
              out.lower(), " to ", out.upper(), ", and ", Radius, " more on each side"});
    require_apart("stencil", in, out);
    [[maybe_unused]] const auto cost = declare_cost(kernel, out.size(), args...);
    if constexpr (Acc::is_gpu) {
        constexpr int count = lesser(4, wide_count<T, U>());
        if constexpr (N > 1 && count > 1) {
            using Groups = StencilInGroups<count, Kernel>;
            const Groups groups(kernel, out);
            if (groups.groups >= 4 && out.size() >= 1 << 20 && out.extent(0) >= 4 * Groups::depth)
                return queue.for_elements(groups.threads_for(out.extent()), named(name, groups), in, out, args...);
        }
        generate_view(queue, name, false, out, StencilAt<Kernel>(kernel), in, args...);
    } else {
        run_on_cpu(
            queue, name, out.size(), [](Work work, const auto&... all) { cpu::stencil<Acc, Radius>(work, all...); }, in,
            out, kernel, args...);
    }
}

template <int Radius, class Acc, class In, class Out, class Kernel, class... Args>
consteval bool is_stencil() {
    using Around = Neighbours<In::rank, ReadAround<typename In::value_type, In::rank>>;
    constexpr bool fits = Radius >= 0 && In::rank == std::remove_cvref_t<Out>::rank &&
                          std::is_invocable_v<const Kernel&, Around, const Bound<Args>&...>;
    static_assert(
        fits,
        "strata: a stencil needs two arrays of one rank, and a const kernel that takes its neighbours as `auto`.");
    return fits && can_travel<Acc, Kernel, Args...>();
}

template <int Radius, class Acc, class T, class U, int N, class Beyond, class Kernel, class... Args>
void stencil_with_edges(const Queue<Acc>& queue, Name name, const View<const T, N>& in, const View<U, N>& out,
                        const Beyond& beyond, const Kernel& kernel, const Args&... args) {
    if (out.empty()) return;
    if (in.lower() != out.lower() || in.upper() != out.upper())
        fail("stencil", {"the input runs from ", in.lower(), " to ", in.upper(), ", but the output from ", out.lower(),
                         " to ", out.upper()});
    require_apart("stencil", in, out);
    const auto at_edges = [&](Vec<N> first, Vec<N> extent, Vec<N> gap) {
        queue.for_elements(to_coord(extent), named(name, StencilAtEdges<Radius, Kernel, Beyond>{kernel, beyond}), first,
                           gap, in, out, args...);
    };
    Vec<N> first = out.lower();
    Vec<N> extent = out.extent();
    const Vec<N> inner = extent - Index{2 * Radius};
    // On a GPU, more launches would cost more than a small array's tests.
    if (is_empty(inner) || (Acc::is_gpu && out.size() < 1 << 20)) return at_edges(first, extent, {});
    stencil_views<Radius>(
        queue, name, in,
        out.sub(to_coord(first + Index{Radius}), to_coord(inner)).with_origin(to_coord(-first - Index{Radius})), kernel,
        args...);
    for (int d = 0; d < N; ++d) {
        extent[d] = 2 * Radius;
        at_edges(first, extent, Vec<N>::unit(d) * inner[d]);
        first[d] += Radius;
        extent[d] = inner[d];
    }
}

} // namespace detail

/// An input of a stencil, and what lies outside it.
template <Array A, class Beyond>
struct Extended {
    const A& array;
    Beyond beyond;
};

/// `beyond` is outside::Nearest, Periodic or Constant, or any function of the view and a position outside it.
template <Array A, class Beyond>
Extended<A, Beyond> extended(const A& array, const Beyond& beyond) {
    return {array, beyond};
}

/// Sets `out[p] = kernel(neighbours, args...)` for each index of `out`, where `neighbours[offset]` is `in[p + offset]`.
/// `in` has `Radius` more indices than `out` on every side; see View::with_origin. The kernel has no side effects.
template <int Radius, class Acc, Array In, Array Out, class K, class... Args>
void stencil(const Queue<Acc>& queue, const In& in, Out&& out, const K& kernel, Args&&... args) {
    if constexpr (detail::is_stencil<Radius, Acc, In, Out, detail::KernelOf<K>, Args...>())
        detail::stencil_views<Radius>(queue, detail::name_of(kernel), detail::input_of<Acc>(in),
                                      detail::output_of<Acc>(out), detail::kernel_of(kernel), detail::bind(args)...);
}

/// The same for an input with the indices of `out`, and no guards.
template <int Radius, class Acc, class In, class Beyond, Array Out, class K, class... Args>
void stencil(const Queue<Acc>& queue, const Extended<In, Beyond>& in, Out&& out, const K& kernel, Args&&... args) {
    if constexpr (detail::is_stencil<Radius, Acc, In, Out, detail::KernelOf<K>, Args...>())
        detail::stencil_with_edges<Radius>(queue, detail::name_of(kernel), detail::input_of<Acc>(in.array),
                                           detail::output_of<Acc>(out), in.beyond, detail::kernel_of(kernel),
                                           detail::bind(args)...);
}

} // namespace strata
