#include "shadow.hpp"

#include <sys/mman.h>

#include <cstring>

namespace strata::checked {
namespace {

/// Pages cost nothing until they are touched.
void* reserve(std::size_t bytes) {
    void* const start =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? nullptr : start;
}

constexpr Index page_count = Arena::bytes / Page::bytes;

} // namespace

void Page::split(std::uint32_t most_bytes) {
    if (cells != nullptr && cell_bytes <= most_bytes) return;
    const Index count = bytes / most_bytes;
    auto* const finer = new Cell[static_cast<std::size_t>(count)];
    if (cells == nullptr) std::fill_n(finer, count, Cell{});
    for (Index k = 0, each = cell_bytes / most_bytes; k < cell_count(); ++k)
        std::fill_n(finer + k * each, each, cells[k]);
    delete[] std::exchange(cells, finer);
    cell_bytes = most_bytes;
}

bool Arena::map() {
    if (pages_ == nullptr) pages_ = static_cast<Page*>(reserve(page_count * sizeof(Page)));
    if (start_ == nullptr) start_ = static_cast<std::byte*>(reserve(bytes));
    if (returned_ == nullptr) returned_ = new std::deque<std::unique_ptr<Allocation>>;
    if (pages_ != nullptr && start_ != nullptr) mapped_bytes_ = bytes;
    return mapped_bytes_ != 0;
}

std::span<Page> Arena::pages_around(const Allocation& allocation) const {
    return {&page_of(allocation.data) - 1, static_cast<std::size_t>(ceil_div(allocation.bytes, Page::bytes) + 2)};
}

Allocation* Arena::allocate(Space space, Index size) {
    if (!map() || allocated_ + size > memory_bytes) return nullptr;
    const Index needed = ceil_div(size, Page::bytes) + 2;
    Index free = 0;
    for (Index looked = 0; free < needed; ++looked, ++next_page_) {
        if (looked == 2 * page_count) return nullptr;
        if (next_page_ == page_count) next_page_ = free = 0;
        const Allocation* const owner = pages_[next_page_].owner;
        free = owner == nullptr || owner->returned ? free + 1 : 0;
    }
    const bool is_buffer = space != Space::shared;
    auto* const allocation = new Allocation{start_ + (next_page_ - needed + 1) * Page::bytes, size, space,
                                            is_buffer ? ++buffers_ : 0, is_buffer ? Stack::here() : Stack{}};
    std::ranges::fill(pages_around(*allocation), Page{nullptr, allocation, 0, 0});
    allocated_ += size;
    used_page_count_ = std::max(used_page_count_, next_page_);
    return allocation;
}

void Arena::expire(Allocation& allocation, Index host_step) {
    allocation.expired = host_step;
    for (Page& page : pages_around(allocation)) page.ready_bytes = 0;
}

void Arena::deallocate(Allocation& allocation) {
    for (Page& page : pages_around(allocation)) delete[] std::exchange(page, {nullptr, &allocation, 0, 0}).cells;
    madvise(allocation.data, static_cast<std::size_t>(detail::round_up(allocation.bytes, Page::bytes)), MADV_DONTNEED);
    allocated_ -= allocation.bytes;
    allocation.returned = true;

    // A use after free can name any of so many buffers.
    constexpr std::size_t remembered = 1 << 14;
    returned_->emplace_back(&allocation);
    if (returned_->size() <= remembered) return;
    for (Page& page : pages_around(*returned_->front()))
        if (page.owner == returned_->front().get()) page.owner = nullptr;
    returned_->pop_front();
}

void Arena::forget_accesses(const Allocation& allocation) {
    for (const Page& page : pages_around(allocation)) std::fill_n(page.cells, page.cell_count(), Cell{});
}

} // namespace strata::checked
