// N values that are computed on together: in SIMD registers on a CPU, and in one thread's registers on a GPU.
#pragma once

#include <strata/backend/simd/memory.hpp>
#include <strata/core/reduction.hpp>

namespace strata {

template <class T, int N>
class Pack;

namespace detail {

/// A number, or a storage type such as Half, which names the integer that holds it.
template <class T>
concept PackElement =
    (std::is_arithmetic_v<T> && sizeof(T) <= 8 && !std::is_same_v<T, bool>) || requires { typename T::Bits; };

template <class T>
struct StorageOf {
    using Type = T;
};
template <class T>
    requires requires { typename T::Bits; }
struct StorageOf<T> {
    using Type = typename T::Bits;
};

/// A scalar may stand for all lanes unless that would drop its fraction.
template <class Scalar, class T>
concept Broadcasts = std::is_same_v<Scalar, T> || (std::is_arithmetic_v<Scalar> && std::is_arithmetic_v<T> &&
                                                   (std::is_floating_point_v<T> || std::is_integral_v<Scalar>));

template <class To, class From, int N>
STRATA_INLINE Pack<To, N> convert_lanes(const Pack<From, N>& values);

} // namespace detail

template <class T, int N>
class alignas(detail::lesser(64, detail::floor_power_of_two(N * sizeof(T)))) Pack {
    static_assert(detail::PackElement<T>, "strata: the lanes of a pack are integers, float, double, Half or BFloat16.");
    static_assert(N >= 1 && N <= 64 && (N & (N - 1)) == 0, "strata: a pack has 1, 2, 4, 8, 16, 32 or 64 lanes.");

public:
    using value_type = T;
    using Packed = Pack;
    using IndexesMany = void;
    static constexpr int size = N;

    // How the lanes are held, which differs between processors.
    using Storage = typename detail::StorageOf<T>::Type;
    static constexpr int per_register = simd::lanes_per_register<T>(static_cast<int>(detail::floor_power_of_two(N)));
    static constexpr int register_count = N / per_register;
    using Register = simd::Vector<Storage, per_register>;
    Register registers[static_cast<unsigned>(register_count)];

    Pack() = default;

    template <detail::Broadcasts<T> Scalar>
    STRATA_INLINE Pack(Scalar value) {
        const auto all = simd::splat<Register>(simd::bit_cast<Storage>(static_cast<T>(value)));
        unrolled<register_count>([&](int r) { registers[r] = all; });
    }

    /// Packs of integers convert to each other implicitly, as integers do.
    template <std::integral U>
        requires(std::integral<T> && !std::is_same_v<U, T>)
    STRATA_INLINE Pack(const Pack<U, N>& other) : Pack(detail::convert_lanes<T>(other)) {}

    /// The pack whose lane k is `value_of(k)`.
    template <class F>
    STRATA_INLINE static Pack generate(const F& value_of) {
        return of_registers([&](int r) {
            return simd::generate<Register>(
                [&](int k) { return simd::bit_cast<Storage>(static_cast<T>(value_of(r * per_register + k))); });
        });
    }

    template <class F>
    STRATA_INLINE static Pack of_registers(const F& register_of) {
        Pack pack;
        unrolled<register_count>([&](int r) { pack.registers[r] = static_cast<Register>(register_of(r)); });
        return pack;
    }

    STRATA_INLINE T operator[](int lane) const {
        return simd::bit_cast<T>(simd::lane(registers[lane / per_register], lane % per_register));
    }

    /// `Count` lanes from lane `First` on, which is a multiple of `Count`.
    template <int First, int Count>
    STRATA_INLINE Pack<T, Count> part() const {
        return Pack<T, Count>::of_registers([&](int r) {
            const Register& whole = registers[First / per_register + r];
            if constexpr (Count >= per_register) return whole;
            else return simd::part<First % per_register, Count>(whole, whole);
        });
    }
};

/// The lanes of `low` and then those of `high`.
template <class T, int N>
STRATA_INLINE Pack<T, 2 * N> concatenate(const Pack<T, N>& low, const Pack<T, N>& high) {
    constexpr int count = Pack<T, N>::register_count;
    return Pack<T, 2 * N>::of_registers([&](int r) {
        if constexpr (Pack<T, 2 * N>::register_count == 1)
            return simd::part<0, 2 * N>(low.registers[0], high.registers[0]);
        else return r < count ? low.registers[r % count] : high.registers[r % count];
    });
}

/// Moves the lanes up by `Distance`. The last lanes of `below` come in.
template <int Distance, class T, int N>
STRATA_INLINE Pack<T, N> shift_in(const Pack<T, N>& below, const Pack<T, N>& values) {
    using P = Pack<T, N>;
    if constexpr (N > 1 && P::register_count == 1)
        return P::of_registers(
            [&](int) { return simd::part<N - Distance, N>(below.registers[0], values.registers[0]); });
    else
        return P::generate(
            [&](int k) { return k < Distance ? below[(N - Distance + k) % N] : values[(N - Distance + k) % N]; });
}

/// Swaps rows and lanes, in registers.
template <class T, int N>
STRATA_INLINE void transpose(Pack<T, N> (&rows)[static_cast<unsigned>(N)]) {
    using P = Pack<T, N>;
    constexpr bool shuffles = N > 1 && P::register_count == 1;
    // Each round of interleaving moves one bit of the row's number into the lane's.
    unrolled<shuffles ? detail::floor_log2(N) : 1>([&](int /*round*/) STRATA_INLINE_LAMBDA {
        P old[static_cast<unsigned>(N)];
        unrolled<N>([&](int k) { old[k] = rows[k]; });
        unrolled<N>([&](int k) {
            if constexpr (shuffles) {
                const auto low = old[k / 2].registers[0];
                const auto high = old[k / 2 + N / 2].registers[0];
                rows[k].registers[0] = k % 2 == 0 ? simd::shuffle<simd::Interleaved<0, N>, N>(low, high)
                                                  : simd::shuffle<simd::Interleaved<N / 2, N>, N>(low, high);
            } else {
                rows[k] = P::generate([&](int lane) { return old[lane][k]; });
            }
        });
    });
}

template <class T>
concept PackType = requires { typename T::Packed; };

/// A number or a pack: what a generic kernel body computes with. Functions take them by value, since GPU code cannot
/// bind a reference to a constexpr constant.
template <class T>
concept Numeric = std::is_arithmetic_v<T> || PackType<T>;

/// The lanes of a pack in which 16 bytes on a GPU, or a full register on a CPU, hold values of T.
template <class Acc, class T>
inline constexpr int pack_width = (Acc::is_gpu ? 16 : simd::register_bytes<T>) / static_cast<int>(sizeof(T));

/// The same on a CPU, but one lane on a GPU, where more threads serve better than packs if lanes gather or diverge.
template <class Acc, class T>
inline constexpr int simd_width = Acc::is_gpu ? 1 : pack_width<Acc, T>;

namespace detail {

template <class X>
struct ScalarOf {
    using Type = X;
    template <class T>
    using With = T;
};
template <PackType X>
struct ScalarOf<X> {
    using Type = typename X::value_type;
    template <class T>
    using With = Pack<T, X::size>;
};

template <class X>
concept HasIntegerLanes = std::integral<typename ScalarOf<X>::Type>;

template <class A, class B>
consteval auto common_of() {
    if constexpr (!PackType<A> && !PackType<B>) {
        return std::type_identity<std::common_type_t<A, B>>();
    } else if constexpr (!PackType<A>) {
        return common_of<B, A>();
    } else {
        static_assert(std::is_convertible_v<B, typename A::Packed>,
                      "strata: these values differ in type or in their number of lanes, so use strata::convert.");
        // Integers meet in their common type, so that a pack has the values that the same expression has for scalars.
        if constexpr (HasIntegerLanes<A> && HasIntegerLanes<B>)
            return std::type_identity<
                Pack<std::common_type_t<typename A::value_type, typename ScalarOf<B>::Type>, A::size>>();
        else return std::type_identity<typename A::Packed>();
    }
}

template <class A, class... More>
struct CommonOf {
    using Type = typename decltype(common_of<A, A>())::type;
};
template <class A, class B, class... More>
struct CommonOf<A, B, More...> : CommonOf<typename decltype(common_of<A, B>())::type, More...> {};

/// The type in which operands meet: their pack, if one is a pack.
template <class... Operands>
using Common = typename CommonOf<Operands...>::Type;

/// X after C++'s integer promotion, which turns lanes narrower than int into int.
template <class X>
using Promoted = typename ScalarOf<X>::template With<std::conditional_t<
    HasIntegerLanes<X> && sizeof(typename ScalarOf<X>::Type) < sizeof(int), int, typename ScalarOf<X>::Type>>;

/// Applies a function of registers to operands of the type X.
template <class X, class F, class... Operands>
STRATA_INLINE X lanewise(const F& function, const Operands&... operands) {
    static_assert(std::is_arithmetic_v<typename ScalarOf<X>::Type>,
                  "strata: this type only stores values, so compute with strata::convert<float>(values).");
    if constexpr (PackType<X>)
        return [&](const auto&... packs) STRATA_INLINE_LAMBDA {
            return X::of_registers([&](int r) { return function(packs.registers[r]...); });
        }(X(operands)...);
    else return static_cast<X>(function(static_cast<X>(operands)...));
}

} // namespace detail

/// The type of a lane of X, or X itself if it is a scalar.
template <class X>
using Scalar = typename detail::ScalarOf<X>::Type;

/// A pack of T with as many lanes as X, or T itself if X is a scalar.
template <class T, class X>
using Like = typename detail::ScalarOf<X>::template With<T>;

/// Converts a scalar, or each lane of a pack, as static_cast does.
template <class To, class X>
STRATA_INLINE Like<To, X> convert(X x) {
    using From = Scalar<X>;
    using Result = Like<To, X>;
    if constexpr (!PackType<X> || std::is_same_v<From, To>) {
        return static_cast<Result>(x);
    } else if constexpr (!std::is_arithmetic_v<From>) {
        return strata::convert<To>(From::widen(typename X::Packed(x)));
    } else if constexpr (!std::is_arithmetic_v<To>) {
        return To::narrow(typename X::Packed(x));
    } else if constexpr (X::register_count != Result::register_count) {
        constexpr int half = X::size / 2;
        return concatenate(strata::convert<To>(x.template part<0, half>()),
                           strata::convert<To>(x.template part<half, half>()));
    } else {
        return Result::of_registers([&](int r) { return simd::convert<To>(x.registers[r]); });
    }
}

template <class To, class From, int N>
STRATA_INLINE Pack<To, N> detail::convert_lanes(const Pack<From, N>& values) {
    return strata::convert<To>(values);
}

/// The bits of a scalar, or of each lane, as another type of the same size.
template <class To, class X>
STRATA_INLINE Like<To, X> bit_cast(X x) {
    static_assert(sizeof(To) == sizeof(Scalar<X>), "strata: bit_cast needs two types of the same size.");
    if constexpr (PackType<X>)
        return Like<To, X>::of_registers(
            [&](int r) { return simd::bit_cast<typename Like<To, X>::Register>(x.registers[r]); });
    else return simd::bit_cast<To>(x);
}

namespace detail {

// The result types of the operators. Bitwise operators need no promotion to give the values that scalars give.
template <class A, class B>
using ArithmeticResult = Promoted<Common<A, B>>;
template <class A, class B>
using BitwiseResult = Common<A, B>;
template <class A, class B>
using ShiftResult = Promoted<typename ScalarOf<Common<A, B>>::template With<typename ScalarOf<A>::Type>>;

} // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are an operator and a template
#define STRATA_PACK_OPERATOR(op, Result)                                                                               \
    template <Numeric A, Numeric B>                                                                                    \
    STRATA_INLINE auto operator op(A a, B b) {                                                                         \
        return detail::lanewise<detail::Result<A, B>>([](auto x, auto y) { return x op y; }, a, b);                    \
    }                                                                                                                  \
    template <class T, int N, Numeric B>                                                                               \
    STRATA_INLINE Pack<T, N>& operator op## = (Pack<T, N> & a, const B& b) {                                           \
        return a = a op b;                                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
STRATA_PACK_OPERATOR(+, ArithmeticResult) STRATA_PACK_OPERATOR(-, ArithmeticResult) STRATA_PACK_OPERATOR(*, ArithmeticResult)
STRATA_PACK_OPERATOR(/, ArithmeticResult) STRATA_PACK_OPERATOR(%, ArithmeticResult) STRATA_PACK_OPERATOR(&, BitwiseResult)
STRATA_PACK_OPERATOR(|, BitwiseResult) STRATA_PACK_OPERATOR(^, BitwiseResult) STRATA_PACK_OPERATOR(<<, ShiftResult)
STRATA_PACK_OPERATOR(>>, ShiftResult)
// clang-format on

#undef STRATA_PACK_OPERATOR

            template <class T, int N>
            STRATA_INLINE auto operator-(const Pack<T, N>& a) {
    return detail::lanewise<detail::Promoted<Pack<T, N>>>([](auto x) { return -x; }, a);
}

template <class T, int N>
STRATA_INLINE auto operator~(const Pack<T, N>& a) {
    return detail::lanewise<detail::Promoted<Pack<T, N>>>([](auto x) { return ~x; }, a);
}

} // namespace strata
