// One argument of a launch on a device group.
#pragma once

#include <strata/host/host_array.hpp>
#include <strata/multi/resident.hpp>

#include <list>
#include <optional>

namespace strata {

/// An array of which a device needs only the rows of its indices, and `halo` more on each side.
template <class T, int N>
struct ByRows {
    View<T, N> view;
    Index halo;
};

template <class T, int N>
ByRows<T, N> by_rows(HostArray<Access::reads, T, N> array, Index halo = 0) {
    if (halo < 0) detail::fail("by_rows", {"the halo ", halo, " is negative"});
    return {array.view, halo};
}

namespace detail {

/// What the devices of a group share.
struct GroupMemory {
    std::size_t devices;
    /// Those of the open data regions.
    std::list<Resident> arrays{};
    std::atomic<Index> bytes_moved = 0;

    /// Null if the array is in no region.
    template <class T, int N>
    Resident* find(Name call, const View<T, N>& view) {
        if (!view.contiguous()) fail(call, {"a device group needs contiguous arrays"});
        const Resident wanted(view, 0);
        for (Resident& array : arrays) {
            if (array.is_same_array(wanted)) return &array;
            if (array.bytes().meets(wanted.bytes()))
                fail(call, {"an array overlaps one of a data region, but is not the same"});
        }
        return nullptr;
    }
};

/// Anything but an array is passed as it is.
template <class Arg>
struct GroupValue {
    static_assert(!Array<Arg> && !HostContainer<Arg>,
                  "strata: mark an array for a device group with reads, writes or updates.");
    const Arg& arg;

    ByteRange bytes(bool /*only_written*/) const { return {}; }
    void prepare(std::size_t /*device*/, RowRange /*rows*/) const {}
    const Arg& on(std::size_t /*device*/, const auto& /*queue*/, RowRange /*rows*/) const { return arg; }
    void bring_back(std::size_t /*device*/, const auto& /*queue*/, RowRange /*rows*/) const {}
    void commit(std::size_t /*device*/, RowRange /*rows*/) const {}
};

template <class T, int N>
class GroupArray {
public:
    /// `halo` is empty if any row may be read.
    template <int M>
    GroupArray(Name kernel, GroupMemory& memory, Vec<M> extent, View<T, N> host, std::optional<Index> halo,
               bool overwrites)
        : memory_(memory), host_(host), halo_(halo) {
        if (host.empty()) {
            if (halo) fail(kernel, {"an array that is cut into rows is empty"});
            return;
        }
        array_ = memory.find(kernel, host);
        if (array_ == nullptr) array_ = &passing_.emplace(host, memory.devices);
        if (halo && (array_->rows().first > 0 || array_->rows().end < extent[0]))
            fail(kernel, {"an array has the rows from ", array_->rows().first, " to ", array_->rows().end,
                          ", but the extent needs those from 0 to ", extent[0]});
        // Whole rows come back, so any part that the indices do not cover must go in first.
        if constexpr (N == M) overwrites_ = overwrites && host.size() / host.extent(0) == extent.product() / extent[0];
    }

    GroupArray(const GroupArray&) = delete;
    GroupArray& operator=(const GroupArray&) = delete;
    ~GroupArray() = default;

    ByteRange bytes(bool only_written) const {
        return only_written && std::is_const_v<T> ? ByteRange{} : byte_range(host_);
    }

    /// Before the launch, for the rows that are planned for the device.
    void prepare(std::size_t device, RowRange rows) {
        if (array_ != nullptr && !overwrites_) array_->fetch_for(device, needed(rows));
    }

    template <class Acc>
    View<T, N> on(std::size_t device, const Queue<Acc>& queue, RowRange rows) {
        if (!Acc::is_gpu || array_ == nullptr) return host_;
        const RowRange room = passing_ ? needed(rows) : array_->rows();
        std::byte* const data =
            array_->provide(device, queue, room, overwrites_ ? RowRange{} : needed(rows), memory_.bytes_moved);
        Vec<N> extent = host_.extent();
        Vec<N> lower = host_.lower();
        extent[0] = room.size();
        lower[0] = room.first;
        return View<T, N>(reinterpret_cast<T*>(data), extent).with_origin(to_coord(-lower));
    }

    template <class Acc>
    void bring_back(std::size_t device, const Queue<Acc>& /*queue*/, RowRange rows) {
        if (Acc::is_gpu && !std::is_const_v<T> && passing_) array_->return_rows(device, rows);
    }

    /// After the launch, for all rows that the device has run.
    void commit(std::size_t device, RowRange rows) {
        if (!std::is_const_v<T> && !passing_) array_->written_on(device, rows);
    }

private:
    RowRange needed(RowRange rows) const {
        const Index halo = lesser(halo_.value_or(INT64_MAX), array_->rows().size());
        return halo_ ? RowRange{rows.first - halo, rows.end + halo}.within(array_->rows()) : array_->rows();
    }

    GroupMemory& memory_;
    View<T, N> host_;
    std::optional<Index> halo_;
    bool overwrites_ = false;
    /// Stands in for an array that is in no region.
    std::optional<Resident> passing_;
    Resident* array_ = nullptr;
};

template <int M, class Arg>
GroupValue<Arg> group_argument(Name /*kernel*/, GroupMemory& /*memory*/, Vec<M> /*extent*/, const Arg& arg) {
    return {arg};
}

template <int M, Access How, class T, int N>
GroupArray<T, N> group_argument(Name kernel, GroupMemory& memory, Vec<M> extent, const HostArray<How, T, N>& array) {
    return {kernel,
            memory,
            extent,
            array.view,
            How == Access::reads ? std::nullopt : std::optional<Index>(0),
            How == Access::writes};
}

template <int M, class T, int N>
GroupArray<T, N> group_argument(Name kernel, GroupMemory& memory, Vec<M> extent, const ByRows<T, N>& array) {
    return {kernel, memory, extent, array.view, array.halo, false};
}

} // namespace detail
} // namespace strata
