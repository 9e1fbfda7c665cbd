// Reductions across the lanes of a pack, which leave out the lanes past the end of a row in for_packs.
#pragma once

#include <strata/backend/native.hpp>
#include <strata/kernel/mask.hpp>

namespace strata {
namespace detail {

template <class Op, class T, int N>
STRATA_INLINE T fold_halves(const Op& op, const Pack<T, N>& x) {
    if constexpr (N == 1) return x[0];
    else
        return fold_halves(op,
                           lanewise<Pack<T, N / 2>>(op, x.template part<0, N / 2>(), x.template part<N / 2, N / 2>()));
}

/// While for_packs calls its kernel with `count` of W lanes, the thread's value is W + count. Otherwise it is zero.
STRATA_INLINE int get_tail_lanes() {
    STRATA_WITH_CHECKED(const checked::Watching unwatched(checked::Watch::nothing);)
    return native::get_tail_lanes();
}

STRATA_INLINE void set_tail_lanes(int value) {
    STRATA_WITH_CHECKED(const checked::Watching unwatched(checked::Watch::nothing);)
    native::set_tail_lanes(value);
}

} // namespace detail

/// Combines a pack's lanes with Sum, Product, Min or Max, in the same order on every back-end. Sums and products of
/// integers narrower than int are taken in int. In a kernel of for_packs, a pack of the launch's width has one lane for
/// each index, and lanes past the end of the row are left out.
template <Numeric X, class Op = Sum>
STRATA_INLINE auto reduce_lanes(X x, Op op = {}) {
    constexpr bool is_arithmetic = std::is_same_v<Op, Sum> || std::is_same_v<Op, Product>;
    using Value = std::conditional_t<is_arithmetic, detail::Promoted<Scalar<X>>, Scalar<X>>;
    if constexpr (!PackType<X>) {
        return static_cast<Value>(x);
    } else {
        using Values = Pack<Value, X::size>;
        const auto identity = static_cast<Value>(Op::template identity<Value>());
        Values values = x;
        if (const int count = detail::get_tail_lanes() - X::size; count > 0 && count < X::size) [[unlikely]]
            values = select(Pack<int, X::size>::generate([](int lane) { return lane; }) < count, values, identity);
        if constexpr (!is_arithmetic) values = detail::lanewise<Values>(op, identity, values);
        return detail::fold_halves(op, values);
    }
}

} // namespace strata
