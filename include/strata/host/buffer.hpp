// Memory that a program owns.
#pragma once

#include <strata/core/view.hpp>
#include <strata/host/pool.hpp>

#include <type_traits>
#include <utility>

namespace strata {

/// How the rows of a buffer lie: one right after another, or each starting on a 256-byte boundary.
enum class Rows : unsigned char { dense, pitched };

/// Owns an uninitialised array and arrives in a kernel as a View: of const elements if the buffer is const. It can be
/// moved but not copied, and may die while queued work still uses it.
template <MemoryKind Kind, class T, int N = 1>
class BasicBuffer {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                  "strata: a buffer's elements must be trivially copyable and not const.");
    static_assert(alignof(T) <= 256, "strata: a buffer's elements can be aligned to at most 256 bytes.");

public:
    using Memory = Kind;
    using value_type = T;
    static constexpr int rank = N;

    BasicBuffer() = default;

    /// Queue::alloc is the usual way to make one.
    STRATA_OUTLINED BasicBuffer(Pool& pool, Vec<N> extent, Rows rows, const detail::Timeline* only_user = nullptr) {
        Vec<N> padded = extent;
        Index bytes = detail::checked_volume("alloc", extent, sizeof(T));
        if (N > 1 && bytes > 0 && bytes < INT64_MAX / 2 && rows == Rows::pitched) {
            constexpr Index size = sizeof(T);
            padded[N - 1] = detail::round_up(extent[N - 1], 256 / detail::lesser(256, size & -size));
            bytes = detail::checked_volume("alloc", padded, size);
        }
        if (bytes > 0) block_ = pool.acquire(bytes, only_user);
        T* const data = block_ != nullptr ? static_cast<T*>(block_->data) : nullptr;
        if constexpr (N == 1) view_ = View<T>(data, extent[0]);
        else view_ = View<T, N>(data, extent, bytes > 0 ? detail::dense_strides(padded) : Vec<N>::all(1));
    }

    BasicBuffer(BasicBuffer&& other) noexcept
        : block_(std::exchange(other.block_, nullptr)), view_(std::exchange(other.view_, {})) {}

    BasicBuffer& operator=(BasicBuffer&& other) noexcept {
        BasicBuffer taken(std::move(other));
        std::swap(block_, taken.block_);
        view_ = taken.view_;
        return *this;
    }

    ~BasicBuffer() {
        if (block_ != nullptr) block_->pool->release(block_);
    }

    View<T, N> view() { return view_; }
    View<const T, N> view() const { return view_; }
    operator View<T, N>() & { return view_; }
    operator View<const T, N>() const& { return view_; }

    View<T, N> sub(Coord<N> first, Coord<N> extent) { return view().sub(first, extent); }
    View<const T, N> sub(Coord<N> first, Coord<N> extent) const { return view().sub(first, extent); }

    Coord<N> extent() const { return view_.extent(); }
    Index extent(int d) const { return view_.extent(d); }
    Index size() const { return view_.size(); }
    bool empty() const { return view_.empty(); }
    T* data() { return view_.data(); }
    const T* data() const { return view_.data(); }

private:
    detail::MemoryBlock* block_ = nullptr;
    View<T, N> view_;
};

/// Memory on a device of the back-end Acc.
template <class Acc, class T, int N = 1>
using Buffer = BasicBuffer<typename Acc::Memory, T, N>;

/// Host memory that Acc's queues copy from and to without waiting, and that its kernels can reach directly.
template <class Acc, class T, int N = 1>
using PinnedBuffer = BasicBuffer<typename Acc::PinnedMemory, T, N>;

/// Memory that the host and Acc's kernels both reach, and whose pages move to whoever touches them.
template <class Acc, class T, int N = 1>
using ManagedBuffer = BasicBuffer<typename Acc::ManagedMemory, T, N>;

namespace detail {

template <class T>
inline constexpr bool is_buffer = false;
template <class Kind, class T, int N>
inline constexpr bool is_buffer<BasicBuffer<Kind, T, N>> = true;

/// It has a `Memory`, and arrives in a kernel as its `view()`.
template <class T>
inline constexpr bool owns_memory = is_buffer<T>;

} // namespace detail

/// A buffer or a view.
template <class T>
concept Array = detail::is_buffer<std::remove_cvref_t<T>> || detail::is_view<std::remove_cvref_t<T>>;

/// A contiguous container or span of the user's, such as std::vector.
template <class T>
concept HostRange = !Array<T> && requires(T& range) {
    requires std::is_pointer_v<decltype(std::data(range))>;
    std::size(range);
};

namespace detail {

template <class A>
    requires Array<A> || HostRange<A>
auto view_of(A& array) {
    if constexpr (is_buffer<std::remove_const_t<A>>) return array.view();
    else if constexpr (Array<A>) return array;
    else return View(std::data(array), std::size(array));
}

template <class A>
using ViewOf = decltype(view_of(std::declval<A&>()));

} // namespace detail
} // namespace strata
