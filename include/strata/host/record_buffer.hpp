// Records that a program owns.
#pragma once

#include <strata/host/queue.hpp>
#include <strata/kernel/records.hpp>

#include <utility>
#include <vector>

namespace strata {

/// Owns uninitialised records, as a Buffer owns its elements, and arrives in a kernel as Records.
template <class Acc, class T, RecordLayout Layout = SoA>
class RecordBuffer {
public:
    using Memory = typename Acc::Memory;
    using value_type = T;

    RecordBuffer() = default;

    RecordBuffer(const Queue<Acc>& queue, Index size)
        : bytes_(queue.template alloc<std::byte>(Vec{blocks_for(size), Records<T, Layout>::block_bytes})), size_(size) {
    }

    Index size() const { return bytes_.empty() ? 0 : size_; }
    Records<T, Layout> view() { return {bytes_.data(), size(), bytes_.extent(0)}; }
    Records<const T, Layout> view() const { return {bytes_.data(), size(), bytes_.extent(0)}; }

private:
    /// An odd number keeps the columns of SoA out of each other's cache sets.
    static Index blocks_for(Index size) {
        const Index blocks = ceil_div(detail::checked_volume("RecordBuffer", Vec<1>(size)), Layout::width);
        return std::is_same_v<Layout, SoA> && blocks > 0 ? blocks | 1 : blocks;
    }

    Buffer<Acc, std::byte, 2> bytes_;
    Index size_ = 0;
};

namespace detail {

template <class Acc, class T, class Layout>
inline constexpr bool owns_memory<RecordBuffer<Acc, T, Layout>> = true;

struct StoreRecord {
    template <class From, class To>
    STRATA_INLINE void operator()(Index i, From from, To to) const {
        to.store(i, from[i]);
    }
};

struct LoadRecord {
    template <class From, class To>
    STRATA_INLINE void operator()(Index i, From from, To to) const {
        to[i] = from.load(i);
    }
};

} // namespace detail

/// A new buffer with the container's structs.
template <RecordLayout Layout = SoA, class Acc, HostRange R>
[[nodiscard]] auto upload_records(const Queue<Acc>& queue, const R& structs) {
    const auto staged = queue.upload(structs);
    RecordBuffer<Acc, typename decltype(staged)::value_type, Layout> records(queue, staged.size());
    queue.for_elements(staged.size(), named("upload_records", detail::StoreRecord{}), staged, records);
    return records;
}

/// Waits, and returns the records as structs.
template <class Acc, class T, class Layout>
[[nodiscard]] std::vector<T> download_records(const Queue<Acc>& queue, const RecordBuffer<Acc, T, Layout>& records) {
    auto staged = queue.template alloc<T>(records.size());
    queue.for_elements(staged.size(), named("download_records", detail::LoadRecord{}), records, staged);
    return queue.download(staged);
}

} // namespace strata
