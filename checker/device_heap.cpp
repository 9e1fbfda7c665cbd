// malloc and operator new in kernels, which give device memory. The linker sends all the target's calls here.
#include "report.hpp"

#include <cstdlib>

namespace strata::checked {
namespace {

bool is_in_kernel() { return running != nullptr && running->in_kernel && running->watch != Watch::nothing; }

/// Null if there is too little memory, as on a GPU.
void* allocate_in_kernel(std::size_t bytes) {
    if (bytes > static_cast<std::size_t>(memory_bytes)) return nullptr;
    const Allocation* const allocation =
        arena.allocate(Space::device, static_cast<Index>(std::max<std::size_t>(bytes, 1)));
    return allocation == nullptr ? nullptr : allocation->data;
}

void free_device_memory(void* block) {
    Allocation* const owner = arena.page_of(block).owner;
    if (!is_in_kernel() || owner == nullptr || owner->data != block || owner->returned)
        return fail([&] { return "invalid free: " + who_is_running() + " frees " + describe(block, 1) + here(); });
    arena.deallocate(*owner);
}

} // namespace
} // namespace strata::checked

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming, *-no-malloc)
#pragma GCC visibility push(default)
extern "C" {

#define STRATA_ALLOCATE(symbol, on_host)                                                                               \
    void* __wrap_##symbol(std::size_t bytes) {                                                                         \
        return strata::checked::is_in_kernel() ? strata::checked::allocate_in_kernel(bytes) : on_host(bytes);          \
    }
#define STRATA_FREE(symbol, on_host)                                                                                   \
    void __wrap_##symbol(void* block) {                                                                                \
        if (strata::checked::arena.holds(block)) strata::checked::free_device_memory(block);                           \
        else on_host(block);                                                                                           \
    }
STRATA_ALLOCATE(malloc, std::malloc)
STRATA_ALLOCATE(_Znwm, ::operator new)
STRATA_ALLOCATE(_Znam, ::operator new[])
STRATA_FREE(free, std::free)
STRATA_FREE(_ZdlPv, ::operator delete)
STRATA_FREE(_ZdaPv, ::operator delete[])
STRATA_FREE(_ZdlPvm, ::operator delete)
STRATA_FREE(_ZdaPvm, ::operator delete[])
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming, *-no-malloc)
