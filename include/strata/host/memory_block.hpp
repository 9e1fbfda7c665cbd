// A pool's blocks, and the graphs that keep freed ones out of it.
#pragma once

#include <strata/host/timelines.hpp>

#include <atomic>

namespace strata {

class Pool;

namespace detail {

struct MemoryBlock {
    Pool* pool;
    void* data;
    Index bytes;
    Index requested = 0;
    /// The epochs in which its buffer was made and died.
    Index born = 0;
    Index died = 0;
    /// The pool's count of allocations when the block was freed.
    Index freed_at = 0;
    Fences fences{};
    /// The one queue that used it last, if it was scratch memory.
    const Timeline* only_user = nullptr;
    /// A cached block is in a ring of its size class.
    MemoryBlock* next = nullptr;
    MemoryBlock* previous = nullptr;
};

/// The cached blocks of one size, from the oldest to the newest.
class BlockRing {
public:
    MemoryBlock* oldest() const { return oldest_; }
    MemoryBlock* newest() const { return oldest_ == nullptr ? nullptr : oldest_->previous; }
    Index size() const { return size_; }

    void push(MemoryBlock* block) {
        if (size_++ == 0) oldest_ = block->previous = block;
        block->previous = std::exchange(oldest_->previous, block);
        block->previous->next = block;
        block->next = oldest_;
    }

    void remove(MemoryBlock* block) {
        block->previous->next = block->next;
        block->next->previous = block->previous;
        if (block == oldest_) oldest_ = size_ == 1 ? nullptr : block->next;
        --size_;
    }

private:
    MemoryBlock* oldest_ = nullptr;
    Index size_ = 0;
};

/// Takes over each block that dies, if it lived in the epochs in which a graph was recorded and that graph can reach
/// it.
struct BlockKeeper {
    MemoryId memory;
    const Timeline* queue;
    Index first_epoch;
    Index end_epoch;
    MemoryBlock* kept = nullptr;
    BlockKeeper* next = nullptr;
};

/// Returns whether a graph has taken the block.
inline bool offer_to_graphs(MemoryId memory, MemoryBlock* block) noexcept {
    const Lock lock(get_process_state().list_mutex);
    for (BlockKeeper* keeper = get_process_state().keepers; keeper != nullptr; keeper = keeper->next) {
        if (block->born >= keeper->end_epoch || block->died < keeper->first_epoch) continue;
        if (!can_reach(keeper->queue, keeper->memory, memory, block->only_user)) continue;
        block->next = std::exchange(keeper->kept, block);
        return true;
    }
    return false;
}

} // namespace detail
} // namespace strata
