// The non-owning array that kernels index.
#pragma once

#include <strata/core/failure.hpp>
#include <strata/core/row_subscripts.hpp>
#include <strata/core/vec.hpp>

#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

namespace strata {
namespace detail {

/// Pointers to From convert to pointers to To by adding const at most.
template <class From, class To>
concept AddsConst = std::is_same_v<From, To> || std::is_same_v<const From, To>;

/// std::mdspan, or another implementation of its interface.
template <class M>
concept Mdspan = requires(const M span) {
    typename M::element_type;
    typename M::mapping_type;
    span.data_handle();
    span.stride(0);
    M::rank();
};

template <int N>
STRATA_INLINE constexpr Vec<N> dense_strides(Vec<N> extent) {
    Vec<N> strides = Vec<N>::all(1);
    unrolled<N - 1>([&](int back) { strides[N - 2 - back] = strides[N - 1 - back] * extent[N - 1 - back]; });
    return strides;
}

/// Its reference is the element itself, unlike that of an accessor that scales, converts or updates atomically.
template <class M>
concept HasPlainAccessor = std::is_same_v<typename M::reference, typename M::element_type&> &&
                           std::is_same_v<typename M::data_handle_type, typename M::element_type*>;

inline constexpr Index placeholder_bytes = Index{256} << 20;

/// Returns an address with `placeholder_bytes` of meaningless memory on each side. Pages cost nothing until touched.
STRATA_COLD inline void* get_placeholder_memory() noexcept {
    STRATA_WITH_CHECKED(const checked::Watching unwatched(checked::Watch::nothing);)
    static void* const start = mmap(nullptr, 2 * placeholder_bytes, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return static_cast<std::byte*>(start) + placeholder_bytes;
}

template <class Arg>
struct ArgumentPointer;

} // namespace detail

/// A row-major window on memory that someone else owns. The last index always has unit stride, so loops over it
/// vectorise. Indices run from lower() to upper(); lower() is zero unless with_origin moved it.
///
/// Indexing is checked only in builds for the Checked back-end. Bad arguments to the other members throw on the host
/// and fail like `check` in a CPU kernel.
template <class T, int N = 1>
class View {
public:
    using element_type = T;
    using value_type = std::remove_const_t<T>;
    static constexpr int rank = N;

    View() = default;

    /// Wraps dense memory, which the caller keeps alive until the work that uses the view has finished.
    STRATA_INLINE constexpr View(T* data, Vec<N> extent)
        : zero_(data), extent_(extent), strides_(detail::dense_strides(extent)) {}

    /// Strides count elements. The last is 1, and each of the others spans all that follows it.
    STRATA_FN constexpr View(T* data, Vec<N> extent, Vec<N> strides) : zero_(data), extent_(extent), strides_(strides) {
        STRATA_ON_HOST(require_row_major();)
    }

    template <detail::AddsConst<T> U>
    STRATA_INLINE constexpr View(const View<U, N>& other)
        : zero_(other.zero_), extent_(other.extent_), strides_(other.strides_), lower_(other.lower_) {}

    template <detail::AddsConst<T> U, std::size_t Size>
        requires(N == 1)
    explicit constexpr View(std::span<U, Size> span) : View(span.data(), static_cast<Index>(span.size())) {}

    template <detail::Mdspan M>
        requires(M::rank() == N && detail::AddsConst<typename M::element_type, T>)
    explicit View(const M& span)
        : View(span.data_handle(), Vec<N>::generate([&](int d) { return span.extent(static_cast<std::size_t>(d)); }),
               Vec<N>::generate([&](int d) { return span.stride(static_cast<std::size_t>(d)); })) {
        static_assert(detail::HasPlainAccessor<M>,
                      "strata: a view reads memory directly, so the mdspan needs the default accessor.");
        for (const Index at : {Index{0}, footprint() - 1})
            if (!empty() && &span.accessor().access(span.data_handle(), static_cast<std::size_t>(at)) != zero_ + at)
                detail::fail("View",
                             {"the mdspan's accessor does not map offset ", at, " to that element of its memory"});
    }

    STRATA_INLINE constexpr T& operator[](Coord<N> position) const { return at(position); }

    /// Several elements at once, for lanes or a pack of indices; see kernel/lanes.hpp.
    template <class Many>
        requires requires { typename Many::IndexesMany; }
    STRATA_INLINE auto operator[](const Many& positions) const {
        return elements_at(*this, positions);
    }

    template <std::integral... Idx>
        requires(sizeof...(Idx) == N)
    STRATA_INLINE constexpr T& operator()(Idx... position) const {
        return at(Vec<N>(position...));
    }

    /// The same with lanes in place of one index.
    template <class... Idx>
        requires(sizeof...(Idx) == N && !(std::integral<Idx> && ...))
    STRATA_INLINE auto operator()(Idx... position) const {
        return elements_along(*this, position...);
    }

    STRATA_INLINE constexpr Coord<N> extent() const { return detail::to_coord(extent_); }
    STRATA_INLINE constexpr Index extent(int d) const { return extent_[d]; }
    STRATA_INLINE constexpr Index stride(int d) const { return d == N - 1 ? 1 : strides_[d]; }
    STRATA_INLINE constexpr Index size() const { return empty() ? 0 : extent_.product(); }
    STRATA_INLINE constexpr bool empty() const { return detail::is_empty(extent_); }
    STRATA_INLINE constexpr Coord<N> lower() const { return detail::to_coord(lower_); }
    STRATA_INLINE constexpr Coord<N> upper() const { return detail::to_coord(lower_ + extent_); }
    /// The element at lower().
    STRATA_INLINE constexpr T* data() const { return empty() ? zero_ : zero_ + offset(lower_); }

    /// How many elements lie from the first to the last, gaps included.
    STRATA_FN constexpr Index footprint() const { return empty() ? 0 : offset(extent_ - Index{1}) + 1; }
    STRATA_FN constexpr bool contiguous() const { return footprint() == size(); }

    STRATA_INLINE constexpr bool contains(Coord<N> position) const {
        const Vec<N> relative = Vec<N>(position) - lower_;
        bool inside = true;
        unrolled<N>(
            [&](int d) { inside &= static_cast<std::uint64_t>(relative[d]) < static_cast<std::uint64_t>(extent_[d]); });
        return inside;
    }

    /// The box of `extent` elements that starts at `first`. Its own indices start at zero.
    STRATA_INLINE constexpr View sub(Coord<N> first, Coord<N> extent) const {
        View part = derive();
        part.extent_ = extent;
        part.lower_ = Vec<N>::all(0);
        STRATA_ON_HOST(if (!require_box("sub", first, extent)) return make_placeholder(extent);)
        if (!part.empty()) part.zero_ += offset(first);
        return part;
    }

    /// The view of one rank less at `index` of the first dimension: a plane of a volume, or a row of a plane.
    STRATA_INLINE constexpr auto slice(Index index) const
        requires(N > 1)
    {
        Vec<N> first = lower_;
        Vec<N> extent = extent_;
        first[0] = index;
        extent[0] = 1;
        View<T, N - 1> part;
        STRATA_ON_HOST(if (!require_box("slice", first, extent)) return View<T, N - 1>::make_placeholder(
                           detail::without_first(extent_));)
        part.zero_ = empty() ? zero_ : zero_ + index * strides_[0];
        part.extent_ = detail::without_first(extent_);
        part.strides_ = detail::without_first(derive().strides_);
        part.lower_ = detail::without_first(lower_);
        return part;
    }

    /// The same elements, with `origin` as index zero. Guard cells before it get negative indices.
    STRATA_INLINE constexpr View with_origin(Coord<N> origin) const {
        View shifted = derive();
        shifted.lower_ -= Vec<N>(origin);
        if (!empty()) shifted.zero_ += offset(origin);
        return shifted;
    }

    /// The same elements, with indices that start at zero.
    STRATA_INLINE constexpr View zero_based() const { return with_origin(lower()); }

    /// The same elements at rank 1. The view must be contiguous.
    STRATA_FN constexpr View<T> flat() const {
        STRATA_ON_HOST(if (!require_contiguous("flat")) return View<T>::make_placeholder(size());)
        return View<T>(data(), size());
    }

    /// The same shape over other memory, where `zero` stands for index zero.
    STRATA_INLINE constexpr View rebased(T* zero) const {
        View moved = derive();
        moved.zero_ = zero;
        return moved;
    }

    /// The address that index zero has, whether or not the view contains it.
    STRATA_INLINE constexpr T* zero() const { return zero_; }

    /// The view must be contiguous.
    constexpr std::span<T> span() const {
        const View<T> all = flat();
        return {all.data(), static_cast<std::size_t>(all.size())};
    }

    /// Converts to an mdspan type with a strided layout or, if the view is contiguous, with the default layout.
    template <detail::Mdspan M>
        requires(M::rank() == N)
    M mdspan() const {
        static_assert(detail::HasPlainAccessor<M>,
                      "strata: a view reads memory directly, so the mdspan needs the default accessor.");
        if (std::cmp_greater(footprint(), std::numeric_limits<typename M::index_type>::max()))
            detail::fail("mdspan", {"this type cannot hold the extent ", extent_, ", whose ", footprint(),
                                    " elements exceed its index type"});
        using Extents = typename M::extents_type;
        using Mapping = typename M::mapping_type;
        std::array<typename M::index_type, M::rank()> extents{};
        std::array<typename M::index_type, M::rank()> strides{};
        for (std::size_t d = 0; d < M::rank(); ++d) {
            extents[d] = static_cast<typename M::index_type>(extent(static_cast<int>(d)));
            strides[d] = static_cast<typename M::index_type>(detail::greater(1, stride(static_cast<int>(d))));
        }
        const M result = [&]<std::size_t... D>(std::index_sequence<D...>) {
            using Strides = decltype(strides_type(static_cast<Mapping*>(nullptr)));
            if constexpr (std::is_void_v<Strides>) return M(data(), Mapping(Extents(extents[D]...)));
            else return M(data(), Mapping(Extents(extents[D]...), Strides{strides[D]...}));
        }(std::make_index_sequence<M::rank()>());
        for (std::size_t d = 0; d < M::rank() && !empty(); ++d) {
            const auto dimension = static_cast<int>(d);
            const bool same_stride = static_cast<Index>(result.stride(d)) == stride(dimension);
            if (static_cast<Index>(result.extent(d)) != extent_[dimension] || (extent_[dimension] > 1 && !same_stride))
                detail::fail("mdspan", {"this type cannot hold the extent ", extent_, " with the strides ", strides_});
        }
        return result;
    }

    STRATA_INLINE constexpr T* begin() const
        requires(N == 1)
    {
        return data();
    }

    STRATA_INLINE constexpr T* end() const
        requires(N == 1)
    {
        return data() + size();
    }

private:
    template <class, int>
    friend class View;
    friend detail::ArgumentPointer<View>;

    /// The last stride is always 1, so its slot is free. This value in it marks an argument of a CPU launch, which
    /// is indexed as core/row_subscripts.hpp describes. Only stores cause dependences.
    static constexpr Index launch_argument_mark = -0x5752;
    static constexpr bool can_subscript_rows = N > 1 && !std::is_const_v<T>;

    /// What a kernel goes on with after a failed `sub`, `slice` or `flat`: all its rows lie in placeholder memory.
    STRATA_HOST_INLINE static View make_placeholder(Vec<N> extent) {
        View view;
        view.zero_ = static_cast<T*>(detail::get_placeholder_memory());
        view.extent_ = Vec<N>::generate([&](int d) {
            return detail::greater(0, detail::lesser(extent[d], detail::placeholder_bytes / Index{sizeof(T)}));
        });
        return view;
    }

    /// Returns a copy that may be given another pointer.
    STRATA_INLINE constexpr View derive() const {
        View copy = *this;
        copy.strides_[N - 1] = 1;
        return copy;
    }

    // Each implementation of mdspan takes strides as its own array type.
    template <class Mapping>
    static auto strides_type(Mapping* mapping) -> decltype(mapping->strides());
    static void strides_type(...);

    STRATA_INLINE constexpr T& at(Vec<N> position) const {
        STRATA_WITH_CHECKED(
            if (!std::is_constant_evaluated()) return checked_at(position, std::make_integer_sequence<int, N>());)
        STRATA_WITH_GCC(if constexpr (can_subscript_rows) {
            const Index mark = strides_[N - 1];
            if (__builtin_constant_p(mark) && mark == launch_argument_mark)
                return detail::subscript_rows(zero_, strides_[0], position[0], offset(Vec<N>::generate([&](int d) {
                                                  return d == 0 ? 0 : position[d];
                                              })));
        })
        return zero_[offset(position)];
    }

    template <int... D>
    STRATA_INLINE T& checked_at(Vec<N> position, std::integer_sequence<int, D...> /*dimensions*/) const {
        T* const address = address_if_inside<D...>(position[D]...);
        if (address != nullptr) [[likely]]
            return *address;
        const Vec<N> shown[] = {{position[D]...}, {lower_[D]...}, {extent_[D]...}};
        return *static_cast<T*>(
            checked::report_index({N, shown[0].data(), shown[1].data(), shown[2].data(), data()}, sizeof(T)));
    }

    /// Each access to a local whose address escapes calls the checker. So this is pure, and takes no Vec.
    template <int... D>
    STRATA_UNWATCHED __attribute__((pure)) T* address_if_inside(decltype(Index{D})... index) const {
        const bool inside =
            ((static_cast<std::uint64_t>(index - lower_[D]) < static_cast<std::uint64_t>(extent_[D])) && ...);
        return inside ? zero_ + ((index * stride(D)) + ...) : nullptr;
    }

    STRATA_INLINE constexpr Index offset(Vec<N> position) const {
        Index rows = 0;
        unrolled<N - 1>([&](int d) { rows += position[d] * strides_[d]; });
        return rows + position[N - 1];
    }

    constexpr bool require_box(Name call, Vec<N> first, Vec<N> extent) const {
        bool inside = true;
        for (int d = 0; d < N; ++d) {
            const Index end = lower_[d] + extent_[d];
            inside =
                inside && extent[d] >= 0 && first[d] >= lower_[d] && first[d] <= end && extent[d] <= end - first[d];
        }
        if (!inside) [[unlikely]]
            report_box(call, first, extent, lower_, lower_ + extent_);
        return inside;
    }

    STRATA_COLD static void report_box(Name call, Vec<N> first, Vec<N> extent, Vec<N> lower, Vec<N> upper) {
        detail::report_failure(call, {"the box at ", first, " with extent ", extent,
                                      " does not lie in the view, which runs from ", lower, " to ", upper});
    }

    constexpr bool require_contiguous(Name call) const {
        if (contiguous()) return true;
        const Vec<N> strides = derive().strides_;
        detail::report_failure(call, {"the extent ", extent_, " with the strides ", strides, " is not contiguous"});
        return false;
    }

    constexpr void require_row_major() const {
        if (empty()) return;
        bool nested = extent_[N - 1] == 1 || strides_[N - 1] == 1;
        Index inner = extent_[N - 1];
        for (int d = N - 2; d >= 0; --d) {
            nested = nested && (extent_[d] == 1 || strides_[d] >= inner);
            inner += (extent_[d] - 1) * strides_[d];
        }
        if (!nested)
            detail::report_failure("View", {"the strides ", strides_, " of the extent ", extent_,
                                            " are not row-major with a last stride of 1"});
    }

    T* zero_ = nullptr;
    Vec<N> extent_{};
    Vec<N> strides_{};
    Vec<N> lower_{};
};

template <class T, Extent E>
View(T*, E) -> View<T, detail::rank_of<E>>;
template <class T, std::size_t Size>
View(std::span<T, Size>) -> View<T>;
template <detail::Mdspan M>
View(const M&) -> View<typename M::element_type, static_cast<int>(M::rank())>;

namespace detail {

template <class T>
inline constexpr bool is_view = false;
template <class T, int N>
inline constexpr bool is_view<View<T, N>> = true;

} // namespace detail
} // namespace strata
