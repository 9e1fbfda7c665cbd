// The ranges of the user's memory that Mappings have pinned. A runtime refuses to register overlapping ranges, and to
// copy across the end of a registered one.
#pragma once

#include <strata/backend/gpu/runtime.hpp>
#include <strata/core/overlap.hpp>

#include <vector>

namespace strata::gpu {

template <class Api>
class MappedRanges {
public:
    static MappedRanges& get_instance() {
        static auto& ranges = detail::get_singleton<MappedRanges>(Api::pinned_name);
        return ranges;
    }

    /// Registers the parts of `range` that no other Mapping has, and returns the device address of its start.
    STRATA_COLD void* acquire(detail::ByteRange range, bool is_read_only) {
        const detail::Lock lock(mutex_);
        Index acquired_end = range.begin;
        try {
            while (acquired_end < range.end) acquired_end = acquire_segment({acquired_end, range.end}, is_read_only);
            const Index offset = get_device_offset(range.begin);
            for (const Segment& segment : segments_)
                if (segment.range.meets(range) && get_device_offset(segment.range.begin) != offset)
                    detail::fail(
                        "Mapping",
                        {"the array overlaps another Mapping, and the device cannot address both as one range"});
            return to_pointer(range.begin + offset);
        } catch (...) {
            release_segments({range.begin, acquired_end});
            throw;
        }
    }

    STRATA_COLD void release(detail::ByteRange range) noexcept {
        const detail::Lock lock(mutex_);
        release_segments(range);
    }

    /// Returns how many bytes from the start of `range` lie in one registered segment, or outside all of them.
    Index get_uniform_bytes(detail::ByteRange range) {
        if (is_empty_.load(std::memory_order_relaxed)) return range.end - range.begin;
        const detail::Lock lock(mutex_);
        return find_uniform_end(range) - range.begin;
    }

private:
    /// One registration. The segments are disjoint.
    struct Segment {
        detail::ByteRange range;
        bool is_read_only;
        int mapping_count;
    };

    static void* to_pointer(Index address) { return reinterpret_cast<void*>(static_cast<std::intptr_t>(address)); }

    static Index get_device_offset(Index address) {
        void* mapped = nullptr;
        require<Api>("Mapping", Api::mapped_address(&mapped, to_pointer(address)));
        return static_cast<Index>(reinterpret_cast<std::intptr_t>(mapped)) - address;
    }

    Index find_uniform_end(detail::ByteRange range) const {
        for (const Segment& segment : segments_) {
            const Index boundary = segment.range.begin > range.begin ? segment.range.begin : segment.range.end;
            if (boundary > range.begin && boundary < range.end) range.end = boundary;
        }
        return range.end;
    }

    /// Takes a reference to the segment at the start of `range`, which it registers if necessary. Returns its end.
    Index acquire_segment(detail::ByteRange range, bool is_read_only) {
        range.end = find_uniform_end(range);
        for (Segment& segment : segments_) {
            if (!segment.range.meets(range)) continue;
            if (segment.is_read_only && !is_read_only)
                detail::fail("Mapping", {"the array is writable, but overlaps a Mapping of read-only pages"});
            ++segment.mapping_count;
            return range.end;
        }
        const auto bytes = static_cast<std::size_t>(range.end - range.begin);
        auto status = Api::map(to_pointer(range.begin), bytes, false);
        const bool needs_read_only = is_read_only && !succeeded<Api>(status);
        if (needs_read_only) status = Api::map(to_pointer(range.begin), bytes, true);
        require<Api>("Mapping", status);
        segments_.push_back({range, needs_read_only, 1});
        is_empty_ = false;
        return range.end;
    }

    void release_segments(detail::ByteRange range) noexcept {
        for (Segment& segment : segments_)
            if (segment.range.meets(range) && --segment.mapping_count == 0)
                succeeded<Api>(Api::unmap(to_pointer(segment.range.begin)));
        std::erase_if(segments_, [](const Segment& segment) { return segment.mapping_count == 0; });
        is_empty_ = segments_.empty();
    }

    detail::Mutex mutex_;
    std::vector<Segment> segments_;
    std::atomic<bool> is_empty_ = true;
};

} // namespace strata::gpu
