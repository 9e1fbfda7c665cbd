// Collectives in which one warp works through the values of the whole block in shared memory. They need a fraction of
// the shuffles, but room for every thread's value.
#pragma once

#include <strata/backend/gpu/intrinsics.hpp>

namespace strata::gpu {

/// The threads are a multiple of the warp width, and each lane of the first warp takes a segment of them. A thread has
/// the same cell for every type, so no barrier is needed between one collective's reads and the next one's writes.
class Rake {
public:
    static constexpr unsigned most_words = 2;

    /// The cells of the threads, padded against bank conflicts, of the segments and of the total.
    static constexpr unsigned cells(unsigned threads) { return threads + threads / 32 + 64 + 1; }

    /// `room` has `most_words * cells(threads)` words.
    STRATA_DEVICE Rake(unsigned* room, unsigned threads, unsigned own) : room_(room), threads_(threads), own_(own) {}

    template <class R, class T>
    STRATA_DEVICE T reduce(const R& reduction, T value) const {
        put(cell_of(own_), value);
        __syncthreads();
        if (own_ < warp_width) {
#pragma unroll
            for (unsigned k = 1; k < segment(); ++k)
                value = reduction.combine(value, get(cell_of(own_) + cell_of(k * warp_width), value));
            value = reduce_warp(reduction, value, own_, warp_width);
            if (own_ == 0) put(total_cell(), value);
        }
        __syncthreads();
        return get(total_cell(), value);
    }

    /// Replaces `value` by its exclusive prefix and returns the total.
    template <class R, class T>
    STRATA_DEVICE T scan(const R& reduction, T& value) const {
        put(cell_of(own_), value);
        __syncthreads();
        if (own_ < warp_width) {
            const auto cell = [&](unsigned k) {
                return 32 % segment() == 0 ? cell_of(own_ * segment()) + k : cell_of(own_ * segment() + k);
            };
            T sum = reduction.identity;
#pragma unroll
            for (unsigned k = 0; k < segment(); ++k) {
                const T next = get(cell(k), value);
                put(cell(k), sum);
                sum = reduction.combine(sum, next);
            }
            put(cell_of(threads_) + own_ + 1, scan_warp(reduction, sum, own_));
            if (own_ == 0) put(cell_of(threads_), reduction.identity);
        }
        __syncthreads();
        value = reduction.combine(get(cell_of(threads_) + own_ / segment(), value), get(cell_of(own_), value));
        return get(total_cell(), value);
    }

private:
    STRATA_DEVICE unsigned segment() const { return threads_ / warp_width; }
    STRATA_DEVICE static unsigned cell_of(unsigned thread) { return thread + thread / 32; }
    STRATA_DEVICE unsigned total_cell() const { return cell_of(threads_) + warp_width; }

    template <class T>
    STRATA_DEVICE void put(unsigned cell, const T& value) const {
        const auto words = Words<T>::of(value);
        for (unsigned w = 0; w < words.count; ++w) room_[w * cells(threads_) + cell] = words.at[w];
    }

    template <class T>
    STRATA_DEVICE T get(unsigned cell, const T& like) const {
        Words<T> words;
        for (unsigned w = 0; w < words.count; ++w) words.at[w] = room_[w * cells(threads_) + cell];
        return words.value(like);
    }

    unsigned* room_;
    unsigned threads_;
    unsigned own_;
};

} // namespace strata::gpu
