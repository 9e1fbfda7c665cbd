// The memory of the emulated GPU, and what the checker remembers about each part of it.
#pragma once

#include "order.hpp"
#include "source_lines.hpp"

#include <strata/backend/checked/checker.hpp>

#include <deque>
#include <memory>

namespace strata::checked {

/// The bits that say what an access does.
struct Use {
    static constexpr unsigned read = 0;
    static constexpr unsigned write = 1;
    static constexpr unsigned atomic = 2;
    /// Atomic within the block only.
    static constexpr unsigned narrow = 4;
    static constexpr unsigned all = 7;
};

/// An access: its tick, thread and use in one word, and the low half of the address of its code.
struct __attribute__((packed, aligned(4))) Record {
    static constexpr unsigned thread_shift = 3;
    /// Made by a call that any thread of the block might have got.
    static constexpr std::uint64_t anonymous = 1 << 13;
    /// Only in the write of a cell.
    static constexpr std::uint64_t initialised = 1 << 14;
    static constexpr unsigned tick_shift = 15;

    std::uint64_t stamp;
    std::uint32_t code;

    Tick tick() const { return stamp >> tick_shift; }
    int thread() const { return static_cast<int>(stamp >> thread_shift & 1023); }
    unsigned use() const { return stamp & Use::all; }
};

/// The last plain write of some bytes, and two of their reads or atomic operations. Since threads run one after
/// another, the earliest of a launch's is enough to find a race with any of them.
struct Cell {
    Record write;
    Record seen[2];
};

struct Allocation {
    std::byte* data;
    Index bytes;
    Space space;
    /// Counted from 1.
    Index number;
    Stack origin;
    /// The host's step in which the program freed it; zero while it lives.
    Index expired = 0;
    bool returned = false;
};

/// A cell covers the largest aligned power of two of bytes that no access has split, so copies and fills need few.
struct Page {
    static constexpr int byte_bits = 12;
    static constexpr Index bytes = 1 << byte_bits;

    Cell* cells;
    Allocation* owner;
    /// How many bytes from its start belong to a living buffer and have cells.
    std::uint32_t ready_bytes;
    std::uint32_t cell_bytes;

    Index cell_count() const { return cells == nullptr ? 0 : bytes / cell_bytes; }
    void split(std::uint32_t most_bytes);
};

/// One range of addresses for all buffers, so that an access is sorted by one comparison.
class Arena {
public:
    static constexpr std::uintptr_t bytes = 2 * memory_bytes;

    bool holds(const void* address) const { return offset(address) < mapped_bytes_; }
    std::uintptr_t offset(const void* address) const {
        return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start_);
    }
    Page& page_of(const void* address) const { return pages_[offset(address) >> Page::byte_bits]; }

    /// Null if there is too little memory.
    Allocation* allocate(Space space, Index size);
    void expire(Allocation& allocation, Index host_step);
    void deallocate(Allocation& allocation);
    /// Makes all of it uninitialised and untouched.
    void forget_accesses(const Allocation& allocation);

    /// The pages that have ever belonged to a buffer.
    std::span<const Page> get_used_pages() const { return {pages_, static_cast<std::size_t>(used_page_count_)}; }
    const std::byte* get_address(const Page& page) const { return start_ + (&page - pages_) * Page::bytes; }

    Index allocated_bytes() const { return allocated_; }
    Index buffer_count() const { return buffers_; }

private:
    /// The buffer's own, and one on each side that tells where a stray pointer came from.
    std::span<Page> pages_around(const Allocation& allocation) const;
    bool map();

    std::byte* start_ = nullptr;
    std::uintptr_t mapped_bytes_ = 0;
    Page* pages_ = nullptr;
    Index next_page_ = 0;
    Index used_page_count_ = 0;
    Index allocated_ = 0;
    Index buffers_ = 0;
    std::deque<std::unique_ptr<Allocation>>* returned_ = nullptr;
};

} // namespace strata::checked
