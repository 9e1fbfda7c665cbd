// Matrix products by the back-end's BLAS: cuBLAS, rocBLAS or CBLAS.
#pragma once

#include <strata/algorithm/vendor/blas.hpp>
#include <strata/strata.hpp>

namespace strata {

template <class T>
struct GemmOptions {
    T alpha = 1;
    /// With zero, `c` is not read.
    T beta = 0;
    bool transpose_a = false;
    bool transpose_b = false;
};

/// `c = alpha * a * b + beta * c`, in queue order, for matrices of float or double with any row stride.
template <class Acc, Array A, Array B, Array C>
void gemm(const Queue<Acc>& queue, const A& a, const B& b, C&& c, GemmOptions<typename A::value_type> options = {}) {
    using T = typename A::value_type;
    const auto left = detail::input_of<Acc>(a);
    const auto right = detail::input_of<Acc>(b);
    const auto out = detail::output_of<Acc>(c);
    constexpr bool fits = (std::is_same_v<T, float> || std::is_same_v<T, double>) && A::rank == 2 &&
                          std::is_same_v<decltype(left), decltype(right)> &&
                          std::is_same_v<decltype(out), const View<T, 2>>;
    static_assert(fits, "strata: gemm takes three arrays of rank 2, all of float or all of double.");
    if constexpr (fits) {
        const auto shape = [](Vec<2> extent, bool turned) { return turned ? Vec{extent[1], extent[0]} : extent; };
        const Vec<2> first = shape(left.extent(), options.transpose_a);
        const Vec<2> second = shape(right.extent(), options.transpose_b);
        if (first[1] != second[0] || out.extent() != Vec{first[0], second[1]})
            detail::fail("gemm", {"a product of ", first, " and ", second, " cannot have the extent ", out.extent()});
        detail::require_apart("gemm", left, out);
        detail::require_apart("gemm", right, out);
        if (out.empty()) return;

        const auto narrow = [](Index size) {
            if (size > INT32_MAX)
                detail::fail("gemm", {"BLAS takes extents and strides up to ", INT32_MAX, ", not ", size});
            return static_cast<int>(size);
        };
        const auto stride = [&](const auto& view) {
            return narrow(detail::greater(detail::greater(1, view.extent(1)), view.extent(0) > 1 ? view.stride(0) : 0));
        };
        // BLAS is column-major, so it sees the transposes and multiplies them the other way round.
        vendor::gemm(queue,
                     vendor::Gemm<T>{options.transpose_b, options.transpose_a, narrow(second[1]), narrow(first[0]),
                                     narrow(first[1]), options.alpha, right.data(), stride(right), left.data(),
                                     stride(left), options.beta, out.data(), stride(out)});
    }
}

} // namespace strata
