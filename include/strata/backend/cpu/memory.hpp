// Ordinary host memory.
#pragma once

#include <strata/core/vec.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace strata::cpu {

struct HostMemory {
    static constexpr const char* name = "host";
    static constexpr bool host_accessible = true;

    STRATA_COLD static void* allocate(int /*device*/, Index bytes) noexcept {
        if (bytes < huge_page) return aligned(256, bytes);
        // On huge pages, equal indices of different arrays would share a cache set unless the arrays are staggered.
        static std::atomic<Index> count = 0;
        const Index stagger = count++ % 16 * (4096 + 256);
        auto* const start = static_cast<std::byte*>(aligned(huge_page, stagger + bytes));
        if (start == nullptr) return nullptr;
        madvise(start, static_cast<std::size_t>((stagger + bytes) / huge_page * huge_page), MADV_HUGEPAGE);
        return start + stagger;
    }

    STRATA_COLD static void deallocate(int /*device*/, void* block, Index bytes) noexcept {
        const auto stagger = bytes < huge_page ? 0 : reinterpret_cast<std::uintptr_t>(block) % huge_page;
        std::free(static_cast<std::byte*>(block) - stagger);
    }

    static Index free_bytes(int /*device*/) { return Index{sysconf(_SC_AVPHYS_PAGES)} * sysconf(_SC_PAGESIZE); }
    static Index total_bytes(int /*device*/) { return Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

private:
    static constexpr Index huge_page = Index{2} << 20;

    static void* aligned(Index alignment, Index bytes) noexcept {
        void* block = nullptr;
        const int failed = posix_memalign(&block, static_cast<std::size_t>(alignment), static_cast<std::size_t>(bytes));
        return failed != 0 ? nullptr : block;
    }
};

} // namespace strata::cpu
