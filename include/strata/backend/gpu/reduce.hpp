// Reductions on a GPU. Each block sends its result straight to the host, which finishes the tree: that is quicker
// than a second pass, a copy or a wait for the stream.
#pragma once

#include <strata/backend/gpu/channel.hpp>

namespace strata::gpu {

template <class T>
inline constexpr int reduce_block = sizeof(T) <= 16 ? 1024 : 256;
/// Loads that a thread has in flight.
inline constexpr int reduce_batch = 8;

/// Whole tiles come first; the rest of the range is spread one index per thread.
struct ReducePlan {
    Index size;
    Index tiles;
    Index blocks;
    /// Where the blocks leave their results: as words beside the round for the host, or as values if that is zero.
    void* results = nullptr;
    unsigned round = 0;
};

template <int N, class R, class Kernel, class... Args>
__global__ void __launch_bounds__(reduce_block<typename R::Value>)
    reduce_elements(const LaunchHeader header, const Shape<N> shape, const ReducePlan plan, const R reduction,
                    const Kernel kernel, Args... args) {
    using T = typename R::Value;
    constexpr Index threads = reduce_block<T>;
    header.enter();
    T sum = reduction.identity;
    for (Index tile = blockIdx.x; tile < plan.tiles; tile += gridDim.x) {
        const Index first = tile * threads * reduce_batch + threadIdx.x;
        T part = reduction.identity;
        for (int k = 0; k < reduce_batch; ++k)
            part = reduction.combine(
                part, static_cast<T>(kernel(detail::to_coord(shape.unravel(first + k * threads)), args...)));
        sum = reduction.combine(sum, part);
    }
    // From the last block down, since the last blocks have the fewest tiles.
    const Index rest = (plan.tiles * reduce_batch + (gridDim.x - 1 - blockIdx.x)) * threads + threadIdx.x;
#pragma unroll 1
    for (Index linear = rest; linear < plan.size; linear += gridDim.x * threads)
        sum = reduction.combine(sum, static_cast<T>(kernel(detail::to_coord(shape.unravel(linear)), args...)));

    TeamState team;
    sum = Team(threads, threadIdx.x, team).reduce(reduction, sum);
    if (threadIdx.x != 0) return;
    if (plan.round == 0) return static_cast<void>(new (static_cast<T*>(plan.results) + blockIdx.x) T(sum));
    // Each word travels with the round in one store, so the host needs no flag and the kernel no fence.
    const auto words = Words<T>::of(sum);
    volatile unsigned long long* const result =
        static_cast<unsigned long long*>(plan.results) + Index{blockIdx.x} * words.count;
    for (int w = 0; w < words.count; ++w) result[w] = static_cast<unsigned long long>(plan.round) << 32 | words.at[w];
}

template <class R, class To>
__global__ void __launch_bounds__(element_block) join_values(const LaunchHeader header, const typename R::Value* values,
                                                             const Index count, const R reduction, To* result) {
    header.enter();
    auto sum = reduction.identity;
    for (Index i = threadIdx.x; i < count; i += element_block) sum = reduction.combine(sum, values[i]);
    TeamState team;
    sum = Team(element_block, threadIdx.x, team).reduce(reduction, sum);
    if (threadIdx.x == 0) *result = static_cast<To>(sum);
}

/// Spins until the kernel has written the word.
template <class Api>
unsigned await_word(Channel<Api>& channel, const unsigned long long* word, unsigned round) {
    constexpr int spins_between_queries = 1 << 16;
    for (int spins = 1;; ++spins) {
        const unsigned long long seen = __atomic_load_n(word, __ATOMIC_ACQUIRE);
        if (seen >> 32 == round) return static_cast<unsigned>(seen);
        if (spins < spins_between_queries) continue;
        // This throws if the device has failed, and the word will never come.
        channel.idle();
        spins = 0;
    }
}

template <class Api, class R>
typename R::Value join_blocks(Channel<Api>& channel, const ReducePlan& plan, const R& reduction, Index first,
                              Index count) {
    using T = typename R::Value;
    if (count > 8) {
        const T left = join_blocks(channel, plan, reduction, first, count / 2);
        return reduction.combine(left, join_blocks(channel, plan, reduction, first + count / 2, count - count / 2));
    }
    T sum = reduction.identity;
    for (Index block = first; block < first + count; ++block) {
        Words<T> words{};
        for (int w = 0; w < words.count; ++w)
            words.at[w] = await_word(channel, static_cast<unsigned long long*>(plan.results) + block * words.count + w,
                                     plan.round);
        sum = reduction.combine(sum, words.value(sum));
    }
    return sum;
}

/// The size is not zero. The grid depends on it and on the device alone, so every run gives the same bits.
template <class T, class Api>
ReducePlan plan_reduction(const Channel<Api>& channel, Index size) {
    constexpr Index threads = reduce_block<T>;
    constexpr Index tile = threads * reduce_batch;
    // Longer running sums would lose the accuracy of a tree.
    constexpr Index most_tiles_per_block = 64;
    const Index wave = channel.device().resident_threads / threads;
    const Index tiles = size > wave * threads * 2 ? size / tile : 0;
    const Index wanted = tiles + ceil_div(size - tiles * tile, threads);
    return {size, tiles, detail::lesser(wanted, wave * ceil_div(wanted, wave * most_tiles_per_block))};
}

template <class Api, int N, class R, class Kernel, class... Args>
void reduce_blocks(Channel<Api>& channel, Name name, const ReducePlan& plan, Vec<N> extent, const R& reduction,
                   const Kernel& kernel, const Args&... args) {
    static_assert((sizeof(R) + sizeof(Kernel)) + (sizeof(Args) + ... + 0) <= 32000,
                  "strata: on a GPU, a reduction's value and its kernel's arguments may take at most 32000 bytes.");
    channel.launch(name, &reduce_elements<N, R, Kernel, Args...>,
                   {.blocks = plan.blocks, .threads = reduce_block<typename R::Value>}, Shape<N>(extent), plan,
                   reduction, kernel, args...);
}

template <class Api, int N, class R, class... Args>
typename R::Value reduce(Channel<Api>& channel, Name name, Vec<N> extent, const R& reduction, const Args&... args) {
    using T = typename R::Value;
    ReducePlan plan = plan_reduction<T>(channel, extent.product());
    const typename Channel<Api>::Results results(channel, plan.blocks * Words<T>::count);
    plan.results = results.words();
    plan.round = results.round();
    reduce_blocks(channel, name, plan, extent, reduction, args...);
    return join_blocks(channel, plan, reduction, 0, plan.blocks);
}

/// Does not wait: a second kernel finishes the tree. `scratch(count)` makes a buffer of R's values.
template <class Api, class To, class Scratch, int N, class R, class... Args>
void reduce_into(Channel<Api>& channel, Name name, To* result, const Scratch& scratch, Vec<N> extent,
                 const R& reduction, const Args&... args) {
    ReducePlan plan = plan_reduction<typename R::Value>(channel, extent.product());
    auto values = scratch(plan.blocks);
    plan.results = values.data();
    reduce_blocks(channel, name, plan, extent, reduction, args...);
    channel.launch(name, &join_values<R, To>, {.blocks = 1, .threads = element_block}, values.data(), plan.blocks,
                   reduction, result);
}

} // namespace strata::gpu
