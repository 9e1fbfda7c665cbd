// A host array with copies on some devices, and which of them has the current values of which rows.
#pragma once

#include <strata/host/queue.hpp>
#include <strata/multi/row_set.hpp>

#include <functional>
#include <memory>

namespace strata::detail {

/// CPUs work on the host's array itself. During a launch, each device's thread uses only that device's copy.
class Resident {
public:
    /// The view is contiguous and not empty.
    template <class T, int N>
    Resident(const View<T, N>& host, std::size_t devices)
        : host_(const_cast<std::byte*>(reinterpret_cast<const std::byte*>(host.data())),
                Vec{host.extent(0), host.size() / host.extent(0) * Index{sizeof(T)}}),
          rows_{Vec<N>(host.lower())[0], Vec<N>(host.upper())[0]}, copies_(devices) {
        on_host_.add(rows_);
    }

    RowRange rows() const { return rows_; }
    ByteRange bytes() const { return byte_range(host_); }

    bool is_same_array(const Resident& other) const {
        return host_.data() == other.host_.data() && host_.extent() == other.host_.extent() &&
               rows_.first == other.rows_.first;
    }

    /// Makes room on the device for `room`, which has `wanted` in it, and brings those of the wanted rows that are not
    /// current there. They are current on the host. Returns the address of the room's first row.
    template <class Acc>
    std::byte* provide(std::size_t device, const Queue<Acc>& queue, RowRange room, RowRange wanted,
                       std::atomic<Index>& moved) {
        Copy& copy = copies_[device];
        if (!copy.memory || copy.room.first != room.first || copy.room.end != room.end) {
            copy = {};
            auto buffer = std::make_shared<Buffer<Acc, std::byte, 2>>(
                queue.template scratch<std::byte>(Vec{room.size(), host_.extent(1)}));
            copy = {buffer,
                    buffer->view(),
                    room,
                    {},
                    [queue, &moved](View<const std::byte, 2> from, View<std::byte, 2> to) {
                        queue.copy(from, to);
                        queue.wait();
                        moved += to.size();
                    }};
        }
        for (const RowRange part : copy.current.missing(wanted)) {
            queue.copy(host_rows(part), copy.rows(part));
            moved += host_rows(part).size();
        }
        copy.current.add(wanted);
        return copy.view.data();
    }

    /// Makes the rows current on the host, unless they are on this device. For a CPU, that is all of them.
    void fetch_for(std::size_t device, RowRange rows) {
        for (const RowRange part : copies_[device].current.missing(rows)) fetch(part);
    }

    void fetch(RowRange rows) {
        for (const Copy& copy : copies_) {
            for (const RowRange gap : on_host_.missing(rows.within(rows_))) {
                for (const RowRange part : copy.current.among(gap)) {
                    copy.bring(copy.rows(part), host_rows(part));
                    on_host_.add(part);
                }
            }
        }
    }

    /// Copies rows back at once, for an array that does not stay.
    void return_rows(std::size_t device, RowRange rows) const {
        copies_[device].bring(copies_[device].rows(rows), host_rows(rows));
    }

    void written_on(std::size_t device, RowRange rows) {
        if (!copies_[device].memory) return written_on_host(rows);
        written_on_host(rows);
        on_host_.remove(rows);
        copies_[device].current.add(rows);
    }

    void written_on_host(RowRange rows) {
        for (Copy& copy : copies_) copy.current.remove(rows);
        on_host_.add(rows);
    }

private:
    struct Copy {
        std::shared_ptr<void> memory;
        View<std::byte, 2> view;
        RowRange room;
        RowSet current;
        std::function<void(View<const std::byte, 2>, View<std::byte, 2>)> bring;

        View<std::byte, 2> rows(RowRange part) const {
            return view.sub({part.first - room.first, 0}, {part.size(), view.extent(1)});
        }
    };

    View<std::byte, 2> host_rows(RowRange part) const {
        return host_.sub({part.first - rows_.first, 0}, {part.size(), host_.extent(1)});
    }

    View<std::byte, 2> host_;
    RowRange rows_;
    RowSet on_host_;
    std::vector<Copy> copies_;
};

} // namespace strata::detail
