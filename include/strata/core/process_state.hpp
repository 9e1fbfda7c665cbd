// The state that all modules of a process share: the executable, and every linked or loaded library.
//
// Symbols cannot unite it, since hidden visibility, RTLD_LOCAL and link-time optimization each give a module its own
// copy. Each module instead has an ELF note that points to a slot for the state's address.
#pragma once

#include <strata/core/threads.hpp>

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <new>

namespace strata {

class Observer;
class Pool;
struct Cost;

namespace detail {

struct BlockKeeper;
struct Recorder;
class TimelineEntry;
struct ToolHooks;
struct Work;

struct ThreadState {
    /// Null outside kernels and host tasks.
    const Work* current_work;
    /// Of the graph that the thread is recording.
    Recorder* recorder;
    /// Of the launch that the thread is about to make.
    const Cost* cost;
};

struct SingletonSlot {
    const char* key;
    SingletonSlot* next;
    Mutex mutex{};
    void* object = nullptr;
};

/// It is never destroyed. A change to its layout, or to anything that it leads to, needs a new `state_version`.
struct ProcessState {
    static constexpr std::uint32_t state_version = 1;

    ThreadState& (*get_thread_state)() noexcept = nullptr;
    /// How many calls of fork lie between the first process and this one.
    int fork_count = 0;
    /// A fork has left threads behind, which OpenMP and TBB would wait for forever.
    bool has_lost_threads = false;
    bool had_threads_before_fork = false;

    std::atomic<Observer*> observer = nullptr;
    /// Null without tools.
    std::atomic<const ToolHooks*> tool_hooks = nullptr;
    /// A module has the tracer, or its absence has been reported.
    std::atomic<bool> has_started_tools = false;
    std::atomic<int> queue_count = 0;
    std::atomic<Index> pending_host_tasks = 0;
    /// Advances when the recording of a graph begins or ends.
    std::atomic<Index> epoch = 0;

    /// Guards the list of pools and the contents of each.
    Mutex pool_mutex{};
    Pool* pools = nullptr;

    /// Guards the three lists below.
    Mutex list_mutex{};
    TimelineEntry* timelines = nullptr;
    BlockKeeper* keepers = nullptr;
    SingletonSlot* singletons = nullptr;
};

// Each module's copies of the addresses.
STRATA_MODULE_LOCAL inline std::atomic<ProcessState*> cached_process_state = nullptr;
STRATA_MODULE_LOCAL inline thread_local ThreadState* cached_thread_state = nullptr;

/// Calls `visit(slot)` for the state slots that the notes of one loaded module point to.
template <class Visit>
void for_each_state_slot(const dl_phdr_info& module, const Visit& visit) {
    for (const auto* segment = module.dlpi_phdr; segment != module.dlpi_phdr + module.dlpi_phnum; ++segment) {
        if (segment->p_type != PT_NOTE || segment->p_align != 4) continue;
        const auto* word = reinterpret_cast<const std::uint32_t*>(module.dlpi_addr + segment->p_vaddr);
        // A note is the sizes of its name and its content, its type, and then those two padded to words.
        for (const auto* const end = word + segment->p_memsz / 4; word + 3 <= end;
             word += 3 + (word[0] + 3) / 4 + (word[1] + 3) / 4) {
            if (word[0] != 7 || word[2] != ProcessState::state_version || std::memcmp(word + 3, "strata", 7) != 0)
                continue;
            visit(*reinterpret_cast<ProcessState**>(reinterpret_cast<std::intptr_t>(word + 5) +
                                                    static_cast<std::int32_t>(word[5])));
        }
    }
}

/// Keeps the lists consistent across fork. The child has none of the parent's other threads, and so no pending work.
STRATA_MODULE_LOCAL STRATA_COLD inline void install_fork_handlers() noexcept {
    static constexpr auto unlock = [] {
        cached_process_state.load()->list_mutex.unlock();
        cached_process_state.load()->pool_mutex.unlock();
    };
    const auto prepare = [] {
        ProcessState& state = *cached_process_state;
        state.pool_mutex.lock();
        state.list_mutex.lock();
        // The directory has a link for each thread, and two more.
        struct stat tasks{};
        state.had_threads_before_fork = stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink != 3;
    };
    const auto continue_in_child = [] {
        ProcessState& state = *cached_process_state;
        ++state.fork_count;
        state.has_lost_threads |= state.had_threads_before_fork;
        state.timelines = nullptr;
        state.pending_host_tasks = 0;
        state.tool_hooks = nullptr;
        unlock();
    };
    pthread_atfork(prepare, unlock, continue_in_child);
}

STRATA_MODULE_LOCAL inline ThreadState& get_module_thread_state() noexcept {
    static thread_local ThreadState state{};
    return state;
}

/// Finds the state through any module's slot, or creates it, and stores its address in all slots.
STRATA_MODULE_LOCAL STRATA_COLD inline ProcessState& attach_module() noexcept {
    STRATA_ON_HOST(
        asm volatile(".pushsection .bss\n.balign 8\n1: .zero 8\n.popsection\n"
                     ".pushsection .note.strata, \"a\", %%note\n.balign 4\n.long 7, 4, %c0\n"
                     ".asciz \"strata\"\n.balign 4\n.long 1b - .\n.popsection" : : "i"(ProcessState::state_version));)
    static constexpr auto read_slots = [](dl_phdr_info* module, std::size_t, void*) {
        for_each_state_slot(*module, [](ProcessState* slot) {
            if (slot != nullptr) cached_process_state = slot;
        });
        return 0;
    };
    static constexpr auto write_slots = [](dl_phdr_info* module, std::size_t, void*) {
        for_each_state_slot(*module, [](ProcessState*& slot) { slot = cached_process_state; });
        return 0;
    };
    // The outer call holds the loader's recursive lock, so two modules cannot both create the state.
    dl_iterate_phdr(
        [](dl_phdr_info*, std::size_t, void*) {
            dl_iterate_phdr(read_slots, nullptr);
            if (cached_process_state == nullptr) {
                cached_process_state = new ProcessState{.get_thread_state = get_module_thread_state};
                install_fork_handlers();
            }
            dl_iterate_phdr(write_slots, nullptr);
            return 1;
        },
        nullptr);
    return *cached_process_state;
}

/// The state refers to the code and the literals of any module that has used it: to fences, allocators and kernel
/// names. So a shared library that includes strata stays in memory after dlclose.
STRATA_MODULE_LOCAL STRATA_COLD inline bool prevent_unloading() noexcept {
    if constexpr (STRATA_MAY_BE_SHARED_LIBRARY) {
        Dl_info module{};
        if (dladdr(&cached_process_state, &module) != 0 &&
            dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr)
            dlerror(); // NOLINT(concurrency-mt-unsafe): clears this thread's error; the module is the executable
    }
    return true;
}

STRATA_MODULE_LOCAL inline const bool is_module_resident = prevent_unloading();

STRATA_HOST_INLINE ProcessState& get_process_state() noexcept {
    ProcessState* const state = cached_process_state.load(std::memory_order_acquire);
    return state != nullptr ? *state : attach_module();
}

STRATA_MODULE_LOCAL STRATA_COLD inline ThreadState& attach_thread() noexcept {
    return *(cached_thread_state = &get_process_state().get_thread_state());
}

STRATA_HOST_INLINE ThreadState& get_thread_state() noexcept {
    ThreadState* const state = cached_thread_state;
    return state != nullptr ? *state : attach_thread();
}

STRATA_COLD inline SingletonSlot& find_singleton_slot(const char* key) {
    ProcessState& state = get_process_state();
    const Lock lock(state.list_mutex);
    for (SingletonSlot* slot = state.singletons; slot != nullptr; slot = slot->next)
        if (std::strcmp(slot->key, key) == 0) return *slot;
    return *(state.singletons = new SingletonSlot{key, state.singletons});
}

/// Returns the process's one T of this key, which is created on first use and never destroyed. Keep the reference in a
/// static variable.
template <class T>
STRATA_COLD T& get_singleton(const char* key) {
    SingletonSlot& slot = find_singleton_slot(key);
    const Lock lock(slot.mutex);
    if (slot.object == nullptr) slot.object = new T();
    return *static_cast<T*>(slot.object);
}

} // namespace detail
} // namespace strata
