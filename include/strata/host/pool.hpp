// Keeps freed memory until no queue can be using it, and then for the next allocation.
#pragma once

#include <strata/core/backend.hpp>
#include <strata/core/memory_tools.hpp>
#include <strata/host/memory_block.hpp>

#include <atomic>
#include <cstdlib>

namespace strata {

struct PoolStatistics {
    /// What living buffers asked for.
    Index requested_bytes = 0;
    /// The blocks of living buffers and of those that graphs keep, rounding included.
    Index used_bytes = 0;
    Index peak_used_bytes = 0;
    /// Freed blocks that the pool keeps.
    Index cached_bytes = 0;
    Index allocations = 0;
    /// The allocations that no cached block could serve.
    Index system_allocations = 0;
};

/// The pool of one kind of memory on one device. It lives as long as the process. Any thread may use it.
class Pool {
public:
    template <MemoryKind Memory>
    STRATA_COLD static Pool& of(int device) {
        const auto id = detail::MemoryId::of<Memory>(device);
        System system{Memory::allocate, Memory::deallocate, Memory::free_bytes};
        if constexpr (requires { Memory::expire; }) system.expire = Memory::expire;
        if constexpr (requires { Memory::get_context_id; }) system.get_context_id = Memory::get_context_id;
        const Index context_id = system.get_context_id == nullptr ? 0 : system.get_context_id(device);
        detail::ProcessState& state = detail::get_process_state();
        const detail::Lock lock(state.pool_mutex);
        for (Pool* pool = state.pools; pool != nullptr; pool = pool->next_)
            if (pool->id_ == id && pool->context_id_ == context_id) return *pool;
        auto* const pool = new Pool(id, system, Memory::total_bytes(device), context_id);
        pool->next_ = std::exchange(state.pools, pool);
        return *pool;
    }

    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;

    PoolStatistics statistics() {
        adopt_orphans();
        const detail::Lock lock(mutex_);
        return statistics_;
    }

    /// Waits for the work that may still use freed blocks, and gives all of them back to the system.
    STRATA_COLD void trim() {
        detail::require_outside_work("trim");
        adopt_orphans();
        shrink(0, true);
    }

    /// A block of at least `bytes`, which is positive, that no queued work can reach; except that of `only_user`, a
    /// queue that will be the only one to use it.
    STRATA_COLD detail::MemoryBlock* acquire(Index bytes, const detail::Timeline* only_user = nullptr) {
        if (bytes > total_bytes_) out_of_memory(bytes);
        adopt_orphans();
        const Index size = retains_ ? class_size(bytes) : detail::round_up(bytes, 4);
        detail::MemoryBlock* block = retains_ ? reuse(size, only_user) : nullptr;
        if (block == nullptr) block = enforce_limit(size);
        const bool fresh = block == nullptr;
        if (fresh) block = allocate(size, bytes);
        // The queue's earlier work may then still be using it, and none of it may be poisoned.
        const bool stays_on_queue = only_user != nullptr && block->only_user == only_user;
        if (stays_on_queue) block->fences.forget();
        block->fences.wait();
        block->only_user = only_user;
        block->requested = bytes;
        block->born = detail::get_process_state().epoch;
        STRATA_WITH_ASAN(if (id_.host_accessible) {
            if (!stays_on_queue) ASAN_POISON_MEMORY_REGION(block->data, static_cast<std::size_t>(block->bytes));
            ASAN_UNPOISON_MEMORY_REGION(block->data, static_cast<std::size_t>(bytes));
        })
        const detail::Lock lock(mutex_);
        statistics_.requested_bytes += bytes;
        statistics_.used_bytes += block->bytes;
        statistics_.peak_used_bytes = detail::greater(statistics_.peak_used_bytes, statistics_.used_bytes);
        statistics_.allocations += 1;
        statistics_.system_allocations += fresh ? 1 : 0;
        return block;
    }

    /// Takes a block back. Work that is already queued, on any queue, may go on using it.
    STRATA_COLD void release(detail::MemoryBlock* block) noexcept {
        block->died = detail::get_process_state().epoch;
        take_back(block);
    }

    /// The same from a graph that had kept the block.
    STRATA_COLD void take_back(detail::MemoryBlock* block) noexcept {
        if (detail::current_work() == nullptr) return retire(block);
        // A host task may neither call the GPU runtime nor wait for a thread that does.
        defer_retirement(block);
    }

private:
    struct System {
        void* (*allocate)(int, Index);
        void (*deallocate)(int, void*, Index);
        Index (*free_bytes)(int);
        /// Memory that wants to know of each free is never reused.
        void (*expire)(void*) = nullptr;
        /// Of memory that a GPU's runtime owns. Freeing it waits for the whole device. A reset of the device frees all
        /// of it, and changes this value.
        Index (*get_context_id)(int) = nullptr;
    };

    static constexpr Index smallest_block = 256;
    static constexpr Index classes_per_doubling = 8;
    /// Caching this much is never worth avoiding.
    static constexpr Index negligible_bytes = Index{64} << 20;

    Pool(detail::MemoryId id, System system, Index total_bytes, Index context_id)
        : id_(id), system_(system), total_bytes_(total_bytes), context_id_(context_id),
          retains_(system.expire == nullptr && !detail::serves_memory_tools()) {}

    static Index class_size(Index bytes) {
        if (bytes <= smallest_block) return smallest_block;
        return detail::round_up(bytes, detail::floor_power_of_two(bytes) / classes_per_doubling);
    }

    detail::BlockRing& ring_of(Index size) {
        const int doubling = detail::floor_log2(size);
        return rings_[doubling * classes_per_doubling + (size * classes_per_doubling >> doubling) -
                      classes_per_doubling];
    }

    /// The host may wait for device work, which always ends, but not for a host task, which may be waiting for it.
    static bool may_block() { return detail::get_process_state().pending_host_tasks <= 0; }

    void defer_retirement(detail::MemoryBlock* block) noexcept {
        block->next = orphans_.load();
        while (!orphans_.compare_exchange_weak(block->next, block)) {
        }
    }

    STRATA_COLD void retire(detail::MemoryBlock* block) noexcept {
        if (detail::offer_to_graphs(id_, block)) return;
        if (system_.expire != nullptr) system_.expire(block->data);
        if (!detail::TimelineEntry::fence(id_, block->only_user, block->fences)) {
            // The user's graph needs an algorithm's scratch memory at each replay, and nothing tells when it is
            // destroyed.
            if (block->only_user == nullptr) defer_retirement(block);
            return;
        }
        STRATA_WITH_ASAN(if (id_.host_accessible && block->fences.empty())
                             ASAN_POISON_MEMORY_REGION(block->data, static_cast<std::size_t>(block->bytes));)
        {
            const detail::Lock lock(mutex_);
            statistics_.requested_bytes -= block->requested;
            statistics_.used_bytes -= block->bytes;
            block->freed_at = statistics_.allocations;
            cache(block);
        }
        // The host overcommits and so never reports pressure in time.
        if (!retains_ || id_.host_accessible) shrink(retains_ ? total_bytes_ / 8 : 0, false);
    }

    STRATA_COLD void adopt_orphans() {
        if (detail::current_work() != nullptr || orphans_.load(std::memory_order_relaxed) == nullptr) return;
        for (detail::MemoryBlock* block = orphans_.exchange(nullptr); block != nullptr;)
            retire(std::exchange(block, block->next));
    }

    void cache(detail::MemoryBlock* block) {
        ring_of(block->bytes).push(block);
        statistics_.cached_bytes += block->bytes;
    }

    detail::MemoryBlock* uncache(detail::MemoryBlock* block) {
        ring_of(block->bytes).remove(block);
        statistics_.cached_bytes -= block->bytes;
        return block;
    }

    /// A cached block, for whose fences the caller must still wait.
    STRATA_COLD detail::MemoryBlock* reuse(Index size, const detail::Timeline* only_user) {
        const detail::Lock lock(mutex_);
        const detail::BlockRing& ring = ring_of(size);
        if (ring.size() == 0) return nullptr;
        if (ring.newest()->fences.empty() || (only_user != nullptr && ring.newest()->only_user == only_user))
            return uncache(ring.newest());
        if (ring.oldest()->fences.poll()) return uncache(ring.oldest());
        // A host that runs ahead of its device would take a new block each time round its loop. With two in flight
        // the device stays busy while the host waits for the older.
        const bool backlog = ring.size() >= 64 || (ring.size() >= 2 && ring.size() * size >= negligible_bytes);
        return backlog && may_block() ? uncache(ring.oldest()) : nullptr;
    }

    /// Waits for cached blocks and frees them until a new block of `size` bytes keeps the pool within twice its peak
    /// use. If one of them has that size, it is returned instead.
    STRATA_COLD detail::MemoryBlock* enforce_limit(Index size) {
        if (!retains_) return shrink(0, false), nullptr;
        const PoolStatistics now = statistics();
        const Index used = now.used_bytes + size;
        const Index max_cached = 2 * detail::greater(now.peak_used_bytes, used) - used + negligible_bytes;
        while (detail::MemoryBlock* const block = evict(max_cached, true)) {
            const bool is_reusable = block->bytes == size;
            if (!is_reusable && !may_free()) detail::TimelineEntry::fence(id_, nullptr, block->fences);
            if (!block->fences.try_wait()) {
                const detail::Lock lock(mutex_);
                cache(block);
                break;
            }
            if (is_reusable) return block;
            deallocate(block);
        }
        return nullptr;
    }

    /// Whether freeing a block returns without waiting for a host task.
    bool may_free() const { return system_.get_context_id == nullptr || may_block(); }

    STRATA_COLD void deallocate(detail::MemoryBlock* block) noexcept {
        if (system_.get_context_id == nullptr || system_.get_context_id(id_.device) == context_id_)
            system_.deallocate(id_.device, block->data, block->bytes);
        delete block;
    }

    STRATA_COLD detail::MemoryBlock* allocate(Index size, Index bytes) {
        void* data = system_.allocate(id_.device, size);
        if (data == nullptr) {
            trim();
            size = detail::round_up(bytes, 4);
            data = system_.allocate(id_.device, size);
        }
        if (data == nullptr) out_of_memory(bytes);
        return new detail::MemoryBlock{this, data, size};
    }

    /// Frees the blocks that have been cached longest, down to `keep` bytes. Without `wait`, it never blocks.
    STRATA_COLD void shrink(Index keep, bool wait) noexcept {
        while (detail::MemoryBlock* const block = wait || may_free() ? evict(keep, wait) : nullptr) {
            block->fences.wait();
            deallocate(block);
        }
    }

    STRATA_COLD detail::MemoryBlock* evict(Index keep, bool even_if_busy) noexcept {
        const detail::Lock lock(mutex_);
        if (statistics_.cached_bytes <= keep) return nullptr;
        detail::MemoryBlock* oldest = nullptr;
        for (const detail::BlockRing& ring : rings_)
            if (ring.size() > 0 && (oldest == nullptr || ring.oldest()->freed_at < oldest->freed_at))
                oldest = ring.oldest();
        return oldest != nullptr && (even_if_busy || oldest->fences.poll()) ? uncache(oldest) : nullptr;
    }

    [[noreturn]] STRATA_COLD void out_of_memory(Index bytes) const {
        detail::fail("alloc", {"out of ", id_.name, " memory: ", bytes, " bytes are wanted, and ",
                               system_.free_bytes(id_.device), " of ", total_bytes_, " are free"});
    }

    detail::MemoryId id_;
    System system_;
    Index total_bytes_;
    Index context_id_;
    bool retains_;
    Pool* next_ = nullptr;
    /// Blocks freed inside host tasks or during a capture, which have no fences yet.
    std::atomic<detail::MemoryBlock*> orphans_ = nullptr;

    detail::Mutex& mutex_ = detail::get_process_state().pool_mutex;
    PoolStatistics statistics_;
    detail::BlockRing rings_[60 * classes_per_doubling];
};

} // namespace strata
