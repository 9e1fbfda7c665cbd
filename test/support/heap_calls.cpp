// Counts the process's calls of malloc and its kin, whoever makes them.
#include <atomic>
#include <cstddef>

std::atomic<long> heap_calls = 0;

#if !defined(STRATA_SANITIZE)
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): glibc's own names
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t size) noexcept { return ++heap_calls, __libc_malloc(size); }
void* calloc(std::size_t nmemb, std::size_t size) noexcept { return ++heap_calls, __libc_calloc(nmemb, size); }
void* realloc(void* ptr, std::size_t size) noexcept { return ++heap_calls, __libc_realloc(ptr, size); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
    return ++heap_calls, __libc_memalign(alignment, size);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
#endif
