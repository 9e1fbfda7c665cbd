// A reduction within one thread, in SIMD lanes.
#pragma once

#include <strata/backend/cpu/loops.hpp>

#include <new>

namespace strata::cpu {

/// Room for `Count` values. T need not be default-constructible.
template <class T, Index Count>
struct alignas(detail::greater(64, alignof(T))) Slots {
    STRATA_INLINE Slots() {} // NOLINT(modernize-use-equals-default): a default would be deleted for such a T
    union {
        T at[static_cast<std::size_t>(Count)];
    };
};

template <class T, Index Count>
inline constexpr bool fits_on_stack = Count * Index{sizeof(T)} <= Index{256} * 1024;

/// Large values go to the heap. T is trivially copyable.
template <class T, Index Count>
    requires(!fits_on_stack<T, Count>)
struct Slots<T, Count> {
    STRATA_INLINE Slots() { STRATA_ON_HOST(at = static_cast<T*>(::operator new(bytes, alignment));) }
    STRATA_INLINE Slots(const Slots& other) : Slots() { *this = other; }
    STRATA_INLINE Slots& operator=(const Slots& other) {
        if (this != &other) __builtin_memcpy(static_cast<void*>(at), other.at, bytes);
        return *this;
    }
    STRATA_INLINE ~Slots() { STRATA_ON_HOST(::operator delete(at, alignment);) }

    static constexpr std::size_t bytes = static_cast<std::size_t>(Count) * sizeof(T);
    static constexpr std::align_val_t alignment{alignof(T) < 64 ? 64 : alignof(T)};
    T* at = nullptr;
};

/// g++ keeps nothing in registers that lies in a union.
template <class T, Index Count>
    requires(std::is_trivially_default_constructible_v<T> && fits_on_stack<T, Count>)
struct alignas(detail::greater(64, alignof(T))) Slots<T, Count> {
    T at[static_cast<std::size_t>(Count)];
};

/// One value for each lane. A struct can specialise it, to keep one array for each member.
template <class T, Index Count>
struct LaneValues : Slots<T, Count> {
    static constexpr bool vectorises = std::is_arithmetic_v<T>;
    STRATA_INLINE T get(Index lane) const { return this->at[lane]; }
    STRATA_INLINE void set(Index lane, const T& value) {
        if constexpr (std::is_arithmetic_v<T>) this->at[lane] = value;
        else new (this->at + lane) T(value);
    }
};

/// Enough independent sums to keep the vector units busy. Value k of each `count` goes to lane k.
template <class R>
class LaneSums {
    using T = typename R::Value;
    static constexpr Index width = detail::floor_power_of_two(64 / Index{sizeof(T)});

public:
    static constexpr Index count = std::is_arithmetic_v<T> ? 4 * width : LaneValues<T, 1>::vectorises ? 32 : width;

    STRATA_INLINE explicit LaneSums(const R& reduction) : reduction_(reduction) {
        for (Index lane = 0; lane < count; ++lane) sums_.set(lane, reduction.identity);
    }

    /// Adds `input(position)` along the row of `start`, up to `end`.
    template <int N, class Input>
    STRATA_INLINE void add_row(Vec<N> start, Index end, const Input& input) {
        Index from = start[N - 1];
        for (; from + count <= end; from += count) add(detail::with_last(start, from), count, input);
        add(detail::with_last(start, from), end - from, input);
    }

    /// Adds the values from `start` on to the first `lanes` lanes.
    template <int N, class Input>
    STRATA_INLINE void add(Vec<N> start, Index lanes, const Input& input) {
        for (Index lane = 0; lane < lanes; ++lane) {
            const auto value = static_cast<T>(input(detail::with_last(start, start[N - 1] + lane)));
            sums_.set(lane, reduction_.combine(sums_.get(lane), value));
        }
    }

    template <Index Half = count / 2>
    STRATA_INLINE T total() {
        if constexpr (Half == 0) {
            return sums_.get(0);
        } else {
            for (Index lane = 0; lane < Half; ++lane)
                sums_.set(lane, reduction_.combine(sums_.get(lane), sums_.get(lane + Half)));
            return total<Half / 2>();
        }
    }

private:
    const R reduction_;
    LaneValues<T, count> sums_;
};

} // namespace strata::cpu
