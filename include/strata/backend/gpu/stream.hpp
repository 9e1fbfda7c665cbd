// The ordered work of one GPU queue.
#pragma once

#include <strata/backend/gpu/batching.hpp>
#include <strata/backend/gpu/mapped_ranges.hpp>
#include <strata/backend/gpu/program.hpp>
#include <strata/backend/gpu/reduce.hpp>

namespace strata::gpu {

struct CopyElement {
    template <class Position, class From, class To>
    STRATA_INLINE void operator()(Position position, From from, To to) const {
        to[position] = from[position];
    }
};

struct FillElement {
    template <class Position, class T, int N>
    STRATA_INLINE void operator()(Position position, View<T, N> to, const T& value) const {
        to[position] = value;
    }
};

template <class Api>
class Stream final : public Channel<Api> {
public:
    using Program = gpu::Program<Api>;

    using Channel<Api>::Channel;
    Stream(int device, Run /*run*/) : Channel<Api>(device) {}

    template <int N, class Kernel, class... Args>
    void for_elements(Name name, Vec<N> extent, const Kernel& kernel, const Args&... args) {
        const Index size = extent.product();
        if constexpr (can_batch<Kernel, Args...>) {
            constexpr int batch = batch_size<N, Args...>();
            // Batches must leave enough threads to fill the device, and keep a warp's accesses side by side.
            const bool plenty = size >= 2 * batch * this->device().resident_threads;
            const bool coalesces = N == 1 || (extent[0] >= batch && size >= extent[0] * element_block);
            if (plenty && coalesces && detail::are_views_disjoint(args...) &&
                (N > 1 || keeps_all_threads(name, &each_batch<batch, N, Kernel, Args...>)))
                return for_batches<batch>(name, extent, kernel, args...);
        }
        // Few indices get small blocks, so that they still reach every multiprocessor.
        const Index spread = detail::floor_power_of_two(size / this->device().processors);
        const Index threads = detail::lesser(element_block, detail::greater(element_block / 2, spread));
        this->launch(name, &each_element<N, Kernel, Args...>, {.blocks = ceil_div(size, threads), .threads = threads},
                     Shape<N>(extent), size, kernel, args...);
    }

    template <class Count, int N, class Kernel, class... Args>
    void for_elements(Name name, DeviceExtent<Count, N> source, const Kernel& kernel, const Args&... args) {
        const LaunchShape shape{.blocks = this->device().resident_threads / element_block, .threads = element_block};
        this->launch(name, &each_counted_element<Count, N, Kernel, Args...>, shape, source, kernel, args...);
    }

    template <class Entry, int N, class... Args>
    void for_grid(Name name, const Grid<N>& grid, Index shared_bytes, const Args&... args) {
        const Vec<N> blocks = grid.blocks;
        const Vec<N> threads = grid.threads;
        const auto kernel = grid_kernel<Entry, N, Args...>();
        const KernelLimits& limits = this->device().limits(name, reinterpret_cast<const void*>(kernel));
        detail::require_warp_width(name, Entry::stated_warp_width, this->device().warp_width);
        if (threads.product() > limits.max_threads)
            detail::fail(name, {"a block of ", threads.product(), " threads is more than the ", limits.max_threads,
                                " that this kernel's registers allow"});
        if (shared_bytes > limits.max_dynamic_shared)
            detail::fail(name, {shared_bytes, " bytes of shared memory are more than the ", limits.max_dynamic_shared,
                                " that this kernel has left"});
        const LaunchShape shape = get_native_shape(blocks, threads, shared_bytes);
        this->launch(name, kernel, shape, Shape<N>(blocks), grid, args...);
    }

    template <int N, class R, class Kernel, class... Args>
    typename R::Value reduce(Name name, Vec<N> extent, const R& reduction, const Kernel& kernel, const Args&... args) {
        return gpu::reduce(*this, name, extent, reduction, kernel, args...);
    }

    template <class... Args>
    void reduce_into(Name name, const Args&... args) {
        gpu::reduce_into(*this, name, args...);
    }

    /// The views are zero-based, of equal extent, not empty and apart.
    template <class T, int N>
    void copy(View<const T, N> from, View<T, N> to) {
        const Selected<Api> selected(this->device().index);
        const Residence source = Api::residence(from.data(), this->device().index);
        const Residence target = Api::residence(to.data(), this->device().index);
        if constexpr (N > 1 && std::is_copy_assignable_v<T>) {
            if (source == Residence::device && target == Residence::device)
                return for_elements("copy", to.extent(), CopyElement{}, from, to);
        }
        const bool crosses_mapping = is_partly_mapped(from) || is_partly_mapped(to);
        // No pool holds such memory back until this queue is done with it.
        const bool waits = source == Residence::elsewhere || target == Residence::elsewhere || crosses_mapping;
        if (waits) detail::require_not_recording("copy");
        if (crosses_mapping) copy_in_segments(from, to);
        else copy_rows(from, to);
        if (waits) this->wait();
    }

    /// The view is zero-based and not empty.
    template <class T, int N>
    void fill(View<T, N> to, const T& value) {
        for_elements("fill", detail::to_vec(to.extent()), FillElement{}, to, value);
    }

private:
    /// The native x, y and z are the grid's last three dimensions, as existing device functions expect. Blocks beyond
    /// the native limits are numbered along x instead, and threads along y.
    template <int N>
    static LaunchShape get_native_shape(Vec<N> blocks, Vec<N> threads, Index shared_bytes) {
        const auto split_rest = [](Vec<N> extent) {
            const Index y = extent[N > 1 ? N - 2 : 0];
            return N == 1 ? Vec<2>{1, 1} : Vec<2>{y, extent.product() / (y * extent[N - 1])};
        };
        LaunchShape shape{blocks[N - 1], threads[N - 1], split_rest(blocks), split_rest(threads), shared_bytes};
        if (shape.blocks > Api::max_blocks(shape.threads) || shape.further_blocks[0] > 65535 ||
            shape.further_blocks[1] > 65535) {
            shape.blocks = blocks.product();
            shape.further_blocks = Vec<2>::all(1);
        }
        if (shape.further_threads[1] > 64) shape.further_threads = Vec<2>{shape.further_threads.product(), 1};
        return shape;
    }

    /// A batch that needs more registers would leave a multiprocessor short of threads.
    template <class... Params>
    STRATA_HOST_INLINE bool keeps_all_threads(Name name, void (*kernel)(Params...)) {
        return this->device().limits(name, reinterpret_cast<const void*>(kernel)).registers <= 32;
    }

    template <int Batch, int N, class Kernel, class... Args>
    void for_batches(Name name, Vec<N> extent, const Kernel& kernel, const Args&... args) {
        Vec<N> columns = extent;
        if constexpr (N > 1) columns[0] = ceil_div(extent[0], Batch);
        const Index size = columns.product();
        const LaunchShape shape{.blocks = ceil_div(size, element_block * (N == 1 ? Batch : 1)),
                                .threads = element_block};
        this->launch(name, &each_batch<Batch, N, Kernel, Args...>, shape, Shape<N>(columns), size, extent[0], kernel,
                     args..., detail::ArgumentPointer<Args>::get_pointer(args)...);
    }

    template <class Entry, int N, class... Args>
    static auto grid_kernel() {
        if constexpr (Entry::stated_threads > 0) return &each_bounded_block<Entry, N, Args...>;
        else return &each_block<Entry, N, Args...>;
    }

    template <class T, int N>
    static bool is_partly_mapped(const View<T, N>& view) {
        const detail::ByteRange range = detail::byte_range(view);
        return MappedRanges<Api>::get_instance().get_uniform_bytes(range) < range.end - range.begin;
    }

    /// Copies row by row, and cuts each row where a Mapping begins or ends.
    template <class T, int N>
    STRATA_COLD void copy_in_segments(View<const T, N> from, View<T, N> to) {
        if constexpr (N > 1) {
            for (Index i = 0; i < to.extent(0); ++i) copy_in_segments(from.slice(i), to.slice(i));
        } else {
            MappedRanges<Api>& ranges = MappedRanges<Api>::get_instance();
            detail::ByteRange source = detail::byte_range(from);
            for (detail::ByteRange target = detail::byte_range(to); target.begin < target.end;) {
                const Index bytes = detail::lesser(ranges.get_uniform_bytes(source), ranges.get_uniform_bytes(target));
                copy_rows(View(reinterpret_cast<const std::byte*>(source.begin), bytes),
                          View(reinterpret_cast<std::byte*>(target.begin), bytes));
                source.begin += bytes;
                target.begin += bytes;
            }
        }
    }

    /// Hands the copy engine the largest pieces that it understands.
    template <class T, int N>
    void copy_rows(View<const T, N> from, View<T, N> to) {
        const auto bytes = [](Index count) { return static_cast<std::size_t>(count) * sizeof(T); };
        if constexpr (N == 1) {
            this->enqueue("copy",
                          [&](auto stream) { return Api::copy(to.data(), from.data(), bytes(to.size()), stream); });
        } else {
            if constexpr (N == 2) {
                if (to.extent(0) > 1 && bytes(detail::greater(from.stride(0), to.stride(0))) <= narrow_limit)
                    return this->enqueue("copy", [&](auto stream) {
                        return Api::copy_2d(to.data(), bytes(to.stride(0)), from.data(), bytes(from.stride(0)),
                                            bytes(to.extent(1)), static_cast<std::size_t>(to.extent(0)), stream);
                    });
            } else {
                if (can_merge_first(from) && can_merge_first(to)) return copy_rows(merge_first(from), merge_first(to));
            }
            for (Index i = 0; i < to.extent(0); ++i) copy_rows(from.slice(i), to.slice(i));
        }
    }

    template <class T, int N>
    static bool can_merge_first(const View<T, N>& view) {
        return view.extent(1) == 1 || view.stride(0) == view.extent(1) * view.stride(1);
    }

    /// The first two dimensions as one.
    template <class T, int N>
    static View<T, N - 1> merge_first(const View<T, N>& view) {
        auto extent = detail::without_first(view.extent());
        auto strides = Vec<N - 1>::generate([&](int d) { return view.stride(d + 1); });
        if (view.extent(1) == 1) strides[0] = view.stride(0);
        extent[0] *= view.extent(0);
        return {view.data(), extent, strides};
    }
};

} // namespace strata::gpu
