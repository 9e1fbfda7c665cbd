// One SIMD register as a compiler vector type. A plain scalar counts as a register of one lane, so the code in this
// folder serves scalar kernels, packs on a CPU, and packs on a GPU, which has only such registers.
#pragma once

#include <strata/core/vec.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

// The instrumentation of the Checked back-end sees neither built-ins nor, under clang, wide registers.
#if defined(__x86_64__) && !STRATA_DEVICE_PASS && !defined(STRATA_ENABLE_CHECKED)
#define STRATA_X86 1
#else
#define STRATA_X86 0
#endif

namespace strata::simd {

/// The CPU's widest register for lanes of T.
template <class T>
inline constexpr int register_bytes =
#if defined(STRATA_ENABLE_CHECKED)
    16;
#elif defined(__AVX512BW__)
    64;
#elif defined(__AVX512F__)
    sizeof(T) >= 4 ? 64 : 32;
#elif defined(__AVX2__)
    32;
#else
    16;
#endif

inline constexpr bool on_device = STRATA_DEVICE_PASS;

/// How many of `count` lanes share a register.
template <class T>
constexpr int lanes_per_register(int count) {
    return on_device ? 1 : static_cast<int>(detail::lesser(count, register_bytes<T> / Index{sizeof(T)}));
}

template <class T, int N>
struct VectorOf {
    typedef T Type __attribute__((vector_size(N * sizeof(T)))); // NOLINT(modernize-use-using): g++ needs a typedef
};
template <class T>
struct VectorOf<T, 1> {
    using Type = T;
};
template <class T, int N>
using Vector = typename VectorOf<T, N>::Type;

template <class V>
struct LaneOf {
    using Type = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
};
template <class V>
    requires std::is_arithmetic_v<V>
struct LaneOf<V> {
    using Type = V;
};
template <class V>
using Lane = typename LaneOf<V>::Type;

template <class V>
inline constexpr int lane_count = sizeof(V) / sizeof(Lane<V>);

template <std::size_t Bytes>
using Unsigned = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t, std::conditional_t<Bytes == 4, std::uint32_t, std::uint64_t>>>;

/// As many lanes as V has, of another type.
template <class T, class V>
using Like = Vector<T, lane_count<V>>;
template <class V>
using Bits = Like<Unsigned<sizeof(Lane<V>)>, V>;

template <class To, class From>
STRATA_INLINE To bit_cast(const From& from) {
    return __builtin_bit_cast(To, from);
}

template <class V>
STRATA_INLINE Bits<V> to_bits(V value) {
    return simd::bit_cast<Bits<V>>(value);
}

template <class V>
STRATA_INLINE Lane<V> lane(V value, [[maybe_unused]] int index) {
    if constexpr (lane_count<V> == 1) return value;
    else return value[index];
}

template <class V, class F, int... K>
STRATA_INLINE V generate(const F& value_of, std::integer_sequence<int, K...> /*lanes*/) {
    return V{static_cast<Lane<V>>(value_of(K))...};
}

/// The register whose lane k is `value_of(k)`.
template <class V, class F>
STRATA_INLINE V generate(const F& value_of) {
    return simd::generate<V>(value_of, std::make_integer_sequence<int, lane_count<V>>());
}

template <class V, class T>
STRATA_INLINE V splat(T value) {
    // Subtracting zero keeps the sign of a zero.
    if constexpr (lane_count<V> == 1) return static_cast<V>(value);
    else return static_cast<Lane<V>>(value) - V{};
}

/// Calls a scalar function for each lane.
template <class F, class V, class... More>
STRATA_INLINE V each_lane(const F& function, V first, More... more) {
    return simd::generate<V>([&](int k) { return function(simd::lane(first, k), simd::lane(more, k)...); });
}

template <class T, class V>
STRATA_INLINE Like<T, V> convert(V value) {
    if constexpr (lane_count<V> == 1) return static_cast<T>(value);
    else return __builtin_convertvector(value, Like<T, V>);
}

// nvcc cannot expand a parameter pack in the built-in's arguments.
#define STRATA_LANES_2(k) Order::at(k), Order::at((k) + 1)
#define STRATA_LANES_4(k) STRATA_LANES_2(k), STRATA_LANES_2((k) + 2)
#define STRATA_LANES_8(k) STRATA_LANES_4(k), STRATA_LANES_4((k) + 4)
#define STRATA_LANES_16(k) STRATA_LANES_8(k), STRATA_LANES_8((k) + 8)
#define STRATA_LANES_32(k) STRATA_LANES_16(k), STRATA_LANES_16((k) + 16)

/// The register whose lane k is lane `Order::at(k)` of both operands, where those of `high` follow those of `low`.
template <class Order, int Count, class V>
STRATA_INLINE Vector<Lane<V>, Count> shuffle(V low, V high) {
    if constexpr (Count == 2) return __builtin_shufflevector(low, high, STRATA_LANES_2(0));
    else if constexpr (Count == 4) return __builtin_shufflevector(low, high, STRATA_LANES_4(0));
    else if constexpr (Count == 8) return __builtin_shufflevector(low, high, STRATA_LANES_8(0));
    else if constexpr (Count == 16) return __builtin_shufflevector(low, high, STRATA_LANES_16(0));
    else if constexpr (Count == 32) return __builtin_shufflevector(low, high, STRATA_LANES_32(0));
    else return __builtin_shufflevector(low, high, STRATA_LANES_32(0), STRATA_LANES_32(32));
}

#undef STRATA_LANES_32
#undef STRATA_LANES_16
#undef STRATA_LANES_8
#undef STRATA_LANES_4
#undef STRATA_LANES_2

template <int First>
struct From {
    static constexpr int at(int k) { return First + k; }
};

/// The lanes of two registers of `Count` lanes in turn, from lane `First` on.
template <int First, int Count>
struct Interleaved {
    static constexpr int at(int k) { return First + k / 2 + k % 2 * Count; }
};

/// `Count` lanes from lane `First` on.
template <int First, int Count, class V>
STRATA_INLINE Vector<Lane<V>, Count> part(V low, V high) {
    if constexpr (Count == 1) return simd::lane(low, First);
    else if constexpr (lane_count<V> == 1) return Vector<V, 2>{low, high};
    else return shuffle<From<First>, Count>(low, high);
}

} // namespace strata::simd
