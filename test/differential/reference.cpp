// The serial reference of the generated kernels. It uses no view or launch of strata, and is compiled at -O0.
#include "kernel_case.hpp"

#include <generated_kernels.hpp>

#include <algorithm>
#include <cfenv>
#include <numeric>
#include <random>
#include <stdexcept>

namespace differential {
namespace {

/// A strided, bounds-checked reference to a vector.
template <class T>
struct CheckedArray {
    std::vector<T>& values;
    Index offset = 0;
    Index outer_stride = 0;
    Index middle_stride = 0;

    T& operator[](Index index) const { return values.at(static_cast<std::size_t>(offset + index)); }
    T& operator()(Index outer, Index inner) const { return (*this)[outer * outer_stride + inner]; }
    T& operator()(Index outer, Index middle, Index inner) const {
        return (*this)(outer, middle * middle_stride + inner);
    }
};

template <class T>
struct ReferenceContext {
    Arrays<T>& arrays;
    Index size;
    int trip_count;
    int axis;
    CheckedArray<T> alias;
    CheckedArray<T> shared;
    CheckedArray<T> first_input{arrays.first_input};
    CheckedArray<T> second_input{arrays.second_input};
    CheckedArray<int> selectors{arrays.selectors};
    CheckedArray<int> permutation{arrays.permutation};
    CheckedArray<T> rows{arrays.rows, 0, slot_count};
    CheckedArray<T> planes{arrays.planes, 0, size};
    CheckedArray<T> volume{arrays.volume, 0, slot_count / 2 * size, size};
    CheckedArray<T> flat{arrays.flat};
    CheckedArray<T> scattered{arrays.scattered};
    CheckedArray<T> results{arrays.results};

    CheckedArray<T> get_plane(Index plane) const { return {arrays.planes, plane * size}; }
    CheckedArray<T> get_column(Index column) const { return {arrays.planes, column, size}; }
    CheckedArray<T> get_shifted_planes() const { return {arrays.planes, size + 1, size}; }
    CheckedArray<T> get_volume_slice(Index outer) const { return {arrays.volume, outer * volume.outer_stride, size}; }

    void add_atomically(Index counter, std::uint32_t value) const {
        arrays.counters.at(static_cast<std::size_t>(counter)) += value;
    }
};

template <class T>
using KernelFunction = T (*)(Index, const ReferenceContext<T>&, T, T, int);

template <class T>
void run_serial_loop(Form form, KernelFunction<T> kernel, const Setting& setting, Arrays<T>& arrays) {
    std::vector<T> shared(arrays.flat.size());
    ReferenceContext<T> c{
        arrays,  setting.size, setting.trip_count, setting.axis, {setting.is_aliased ? arrays.flat : arrays.alias},
        {shared}};
    std::feclearexcept(FE_INEXACT);
    Index selected_count = 0;
    if (form == Form::max_reduce) arrays.total = -1e30;
    for (Index i = 0; i < setting.size; ++i) {
        const T x = c.first_input[i];
        const bool has_one_input = form == Form::stencil || form == Form::select;
        const T y = form == Form::stencil ? c.first_input[i + 2] : has_one_input ? T{3} : c.second_input[i];
        const int slot = has_one_input ? static_cast<int>(x) & 7 : c.selectors[i];
        c.shared.offset = i * slot_count;
        for (int k = 0; k < slot_count; ++k) c.shared[k] = x;
        const T value = kernel(i, c, x, y, slot);
        if (form == Form::transform_reduce || form == Form::block_reduce) arrays.total += static_cast<double>(value);
        else if (form == Form::max_reduce) arrays.total = std::max(arrays.total, static_cast<double>(value));
        else if (form != Form::select) c.results[i] = value;
        else if (value > T{20}) c.results[selected_count++] = x;
    }
    if (form == Form::select) arrays.total = static_cast<double>(selected_count);
    if (form == Form::block_shared || form == Form::thread_shared) {
        for (Index i = 0; i < setting.size; ++i) {
            c.shared.offset = i / block_size * block_size * slot_count;
            if (i % block_size > 0) c.results[i] += c.shared[(i % block_size - 1) * slot_count + c.selectors[i]];
        }
    }
    if (std::fetestexcept(FE_INEXACT) != 0) throw std::logic_error("the generated kernel has an inexact operation");
}

} // namespace

template <class T>
Arrays<T> make_arrays(Index size, unsigned seed) {
    std::mt19937 engine(seed);
    const auto draw = [&]<class Value>(std::vector<Value>& values, Index count, unsigned end) {
        values.resize(static_cast<std::size_t>(count));
        for (Value& value : values) value = static_cast<Value>(engine() % end);
    };
    Arrays<T> arrays;
    for (auto* input : {&arrays.first_input, &arrays.second_input}) draw(*input, size + input_padding, 16);
    for (auto* array : {&arrays.rows, &arrays.planes, &arrays.volume, &arrays.flat, &arrays.alias})
        draw(*array, size * slot_count, 16);
    for (auto* array : {&arrays.scattered, &arrays.results}) draw(*array, size, 16);
    draw(arrays.selectors, size, slot_count);
    draw(arrays.counters, counter_count, 16);
    arrays.permutation.resize(static_cast<std::size_t>(size));
    std::iota(arrays.permutation.begin(), arrays.permutation.end(), 0);
    std::ranges::shuffle(arrays.permutation, engine);
    return arrays;
}

template <class Kernel>
void run_reference(const Setting& setting, Arrays<typename Kernel::T>& arrays) {
    using T = typename Kernel::T;
    run_serial_loop<T>(Kernel::form, &Kernel::template run<ReferenceContext<T>>, setting, arrays);
}

template Arrays<float> make_arrays(Index, unsigned);
template Arrays<double> make_arrays(Index, unsigned);
template Arrays<std::uint32_t> make_arrays(Index, unsigned);

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE_REFERENCE(Kernel) template void run_reference<Kernel>(const Setting&, Arrays<Kernel::T>&);
FOR_EACH_KERNEL(INSTANTIATE_REFERENCE)

} // namespace differential
