// The functions that code compiled with -fsanitize=thread and bounds checks calls. They stand in for the sanitizers'
// runtimes, whose model of threads cannot tell blocks, warps and phases apart.
#include "accesses.hpp"

#include <cstring>

namespace {

using namespace strata::checked;

/// The compiler has assumed that the address is aligned, and a GPU would fault if it is not.
__attribute__((noinline)) void check_aligned(const void* address, std::size_t bytes, unsigned use, const void* code) {
    if (reinterpret_cast<std::uintptr_t>(address) % std::min<std::size_t>(bytes, 8) != 0 && running != nullptr &&
        running->in_kernel && arena.holds(address))
        fail([=] { return "misaligned access: " + describe({address, bytes, use, code}, describe(address, 1)); });
    check(address, bytes, use, code, use == Use::read);
}

void check_range(const void* address, std::size_t bytes, unsigned use, const void* code) {
    if (bytes > 0) check(address, bytes, use, code, use == Use::read);
}

void* move_bytes(void* to, const void* from, std::size_t bytes, const void* code) {
    check_range(from, bytes, Use::read, code);
    check_range(to, bytes, Use::write, code);
    return std::memmove(to, from, bytes);
}

void* set_bytes(void* to, int value, std::size_t bytes, const void* code) {
    check_range(to, bytes, Use::write, code);
    return std::memset(to, value, bytes);
}

using Word8 = std::uint8_t;
using Word16 = std::uint16_t;
using Word32 = std::uint32_t;
using Word64 = std::uint64_t;
using Word128 = __uint128_t;

/// As both compilers lay it out.
struct ArrayUse {
    struct Type {
        std::uint16_t kind;
        /// Of an integer: twice the logarithm of its bits, plus one if it is signed.
        std::uint16_t info;
        char name[1];
    };

    const char* file;
    std::uint32_t line;
    std::uint32_t column;
    const Type* array;
    const Type* index;
};

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

#define STRATA_CALLER __builtin_return_address(0)

#define STRATA_ACCESS(name, bytes, use, otherwise)                                                                     \
    void name##bytes(void* address) {                                                                                  \
        if (!check_quickly<bytes, use>(address, STRATA_CALLER)) otherwise(address, bytes, use, STRATA_CALLER);         \
    }
#define STRATA_POLL(name, bytes, checker)                                                                              \
    void name##bytes(void* address) {                                                                                  \
        checker(address, bytes, Use::read, STRATA_CALLER);                                                             \
        note_poll({address, bytes, Use::read, STRATA_CALLER});                                                         \
    }
#define STRATA_ACCESSES(bytes)                                                                                         \
    STRATA_POLL(__tsan_volatile_read, bytes, check_aligned)                                                            \
    STRATA_POLL(__tsan_unaligned_volatile_read, bytes, check_range)                                                    \
    STRATA_ACCESS(__tsan_volatile_write, bytes, Use::write, check_aligned)                                             \
    STRATA_ACCESS(__tsan_unaligned_volatile_write, bytes, Use::write, check_range)                                     \
    STRATA_ACCESS(__tsan_read, bytes, Use::read, check_aligned)                                                        \
    STRATA_ACCESS(__tsan_write, bytes, Use::write, check_aligned)                                                      \
    STRATA_ACCESS(__tsan_unaligned_read, bytes, Use::read, check_range)                                                \
    STRATA_ACCESS(__tsan_unaligned_write, bytes, Use::write, check_range)
STRATA_ACCESSES(1)
STRATA_ACCESSES(2)
STRATA_ACCESSES(4)
STRATA_ACCESSES(8)
STRATA_ACCESSES(16)

void __tsan_read_range(void* address, std::size_t bytes) { check_range(address, bytes, Use::read, STRATA_CALLER); }
void __tsan_write_range(void* address, std::size_t bytes) { check_range(address, bytes, Use::write, STRATA_CALLER); }

// clang calls the first of each pair, and the linker sends g++'s calls to the second.
#define STRATA_BYTE_FUNCTIONS(prefix)                                                                                  \
    void* prefix##memcpy(void* to, const void* from, std::size_t bytes) {                                              \
        return move_bytes(to, from, bytes, STRATA_CALLER);                                                             \
    }                                                                                                                  \
    void* prefix##memmove(void* to, const void* from, std::size_t bytes) {                                             \
        return move_bytes(to, from, bytes, STRATA_CALLER);                                                             \
    }                                                                                                                  \
    void* prefix##memset(void* to, int value, std::size_t bytes) { return set_bytes(to, value, bytes, STRATA_CALLER); }
STRATA_BYTE_FUNCTIONS(__tsan_)
STRATA_BYTE_FUNCTIONS(__wrap_)

void __tsan_init() { has_instrumented_code = true; }

// Calls of the compiler, and annotations that libraries make under __SANITIZE_THREAD__, which concern only host
// threads.
#define STRATA_IGNORED(name)                                                                                           \
    void* name() { return nullptr; }
STRATA_IGNORED(__tsan_vptr_read)
STRATA_IGNORED(__tsan_vptr_update)
STRATA_IGNORED(__tsan_func_entry)
STRATA_IGNORED(__tsan_func_exit)
STRATA_IGNORED(__tsan_acquire)
STRATA_IGNORED(__tsan_release)
STRATA_IGNORED(__tsan_mutex_create)
STRATA_IGNORED(__tsan_mutex_destroy)
STRATA_IGNORED(__tsan_mutex_pre_lock)
STRATA_IGNORED(__tsan_mutex_post_lock)
STRATA_IGNORED(__tsan_mutex_pre_unlock)
STRATA_IGNORED(__tsan_mutex_post_unlock)
STRATA_IGNORED(__tsan_mutex_pre_signal)
STRATA_IGNORED(__tsan_mutex_post_signal)
STRATA_IGNORED(__tsan_mutex_pre_divert)
STRATA_IGNORED(__tsan_mutex_post_divert)
STRATA_IGNORED(__tsan_external_register_tag)
STRATA_IGNORED(__tsan_external_register_header)
STRATA_IGNORED(__tsan_external_assign_tag)
STRATA_IGNORED(__tsan_external_read)
STRATA_IGNORED(__tsan_external_write)
STRATA_IGNORED(__tsan_get_current_fiber)
STRATA_IGNORED(__tsan_create_fiber)
STRATA_IGNORED(__tsan_destroy_fiber)
STRATA_IGNORED(__tsan_switch_to_fiber)
STRATA_IGNORED(__tsan_set_fiber_name)
STRATA_IGNORED(__tsan_flush_memory)
STRATA_IGNORED(__tsan_ignore_thread_begin)
STRATA_IGNORED(__tsan_ignore_thread_end)
STRATA_IGNORED(AnnotateHappensBefore)
STRATA_IGNORED(AnnotateHappensAfter)
STRATA_IGNORED(AnnotateBenignRaceSized)
STRATA_IGNORED(AnnotateIgnoreReadsBegin)
STRATA_IGNORED(AnnotateIgnoreReadsEnd)
STRATA_IGNORED(AnnotateIgnoreWritesBegin)
STRATA_IGNORED(AnnotateIgnoreWritesEnd)
STRATA_IGNORED(AnnotateIgnoreSyncBegin)
STRATA_IGNORED(AnnotateIgnoreSyncEnd)
STRATA_IGNORED(AnnotateRWLockCreate)
STRATA_IGNORED(AnnotateRWLockDestroy)
STRATA_IGNORED(AnnotateRWLockAcquired)
STRATA_IGNORED(AnnotateRWLockReleased)

// g++ cannot leave atomics alone. strata's own have announced themselves already.
#define STRATA_UPDATE(bits, name, builtin)                                                                             \
    Word##bits __tsan_atomic##bits##_##name(Word##bits* target, Word##bits value, int) {                               \
        return builtin(target, value, __ATOMIC_SEQ_CST);                                                               \
    }
#define STRATA_SWAP(bits, name)                                                                                        \
    bool __tsan_atomic##bits##_compare_exchange_##name(Word##bits* target, Word##bits* expected, Word##bits value,     \
                                                       int, int) {                                                     \
        return __atomic_compare_exchange_n(target, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);        \
    }
#define STRATA_ATOMICS(bits)                                                                                           \
    Word##bits __tsan_atomic##bits##_load(const Word##bits* source, int) {                                             \
        return __atomic_load_n(source, __ATOMIC_SEQ_CST);                                                              \
    }                                                                                                                  \
    void __tsan_atomic##bits##_store(Word##bits* target, Word##bits value, int order) {                                \
        if (order == __ATOMIC_RELAXED) __atomic_store_n(target, value, __ATOMIC_RELAXED);                              \
        else __atomic_store_n(target, value, __ATOMIC_SEQ_CST);                                                        \
    }                                                                                                                  \
    STRATA_UPDATE(bits, exchange, __atomic_exchange_n)                                                                 \
    STRATA_UPDATE(bits, fetch_add, __atomic_fetch_add)                                                                 \
    STRATA_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                                                 \
    STRATA_UPDATE(bits, fetch_and, __atomic_fetch_and)                                                                 \
    STRATA_UPDATE(bits, fetch_or, __atomic_fetch_or)                                                                   \
    STRATA_UPDATE(bits, fetch_xor, __atomic_fetch_xor)                                                                 \
    STRATA_UPDATE(bits, fetch_nand, __atomic_fetch_nand)                                                               \
    STRATA_SWAP(bits, strong)                                                                                          \
    STRATA_SWAP(bits, weak)
STRATA_ATOMICS(8)
STRATA_ATOMICS(16)
STRATA_ATOMICS(32)
STRATA_ATOMICS(64)
STRATA_ATOMICS(128)

void __tsan_atomic_thread_fence(int /*order*/) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int /*order*/) {}

/// An index outside a built-in array, such as a member of Shared.
void __ubsan_handle_out_of_bounds(const ArrayUse* use, std::uintptr_t bits) {
    if (running == nullptr || !running->in_kernel) return;
    const int unused = 64 - std::min(64, 1 << use->index->info / 2);
    const auto index = use->index->info % 2 == 1 ? static_cast<std::int64_t>(bits << unused) >> unused
                                                 : static_cast<std::int64_t>(bits);
    fail([&] {
        return "index outside an array: " + who_is_running() + " uses the index " + std::to_string(index) + " of a " +
               static_cast<const char*>(use->array->name) + " at " + use->file + ":" + std::to_string(use->line);
    });
}
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses, readability-identifier-naming)
