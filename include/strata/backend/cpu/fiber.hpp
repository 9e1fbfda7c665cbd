// One thread of a block as a Boost.Context fiber on a guarded stack.
#pragma once

#include <strata/core/error.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>

// The context switch itself, without boost::context::fiber around it: that header takes longer to compile than all of
// strata, and its sanitizer support needs a Boost built for it.
#if __has_include(<boost/context/detail/fcontext.hpp>)
#include <boost/context/detail/fcontext.hpp>
#define STRATA_HAS_FIBERS 1
#else
#define STRATA_HAS_FIBERS 0
#endif

namespace strata::cpu {

#if STRATA_HAS_FIBERS

/// A suspended stack. A default-constructed Fiber stands for the stack of the thread that switches away from it.
class Fiber {
public:
    /// Makes this a fiber that runs `main(argument)`, which never returns, and frees the stack that it had. `colour`
    /// staggers the stacks so that their tops do not compete for the same cache sets. Returns false if out of memory.
    STRATA_COLD bool create(void (*main)(void*), void* argument, std::size_t stack_bytes, std::size_t colour) noexcept {
        const std::size_t size = stack_bytes + colour % colours * colour_bytes;
        void* const mapping = mmap(nullptr, guard_bytes + size, PROT_NONE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        if (mapping == MAP_FAILED) return false;
        std::byte* const bottom = static_cast<std::byte*>(mapping) + guard_bytes;
        if (mprotect(bottom, size, PROT_READ | PROT_WRITE) != 0) {
            munmap(mapping, guard_bytes + size);
            return false;
        }
        if (bottom_ != nullptr)
            munmap(static_cast<std::byte*>(const_cast<void*>(bottom_)) - guard_bytes, guard_bytes + size_);
        bottom_ = bottom;
        size_ = size;
        main_ = main;
        argument_ = argument;
        context_ = boost::context::detail::make_fcontext(bottom + size_, size_, enter);
        STRATA_WITH_TSAN(sanitizer_ = __tsan_create_fiber(0);)
        return true;
    }

    /// Suspends this fiber, which is running, and resumes `target`.
    __attribute__((always_inline)) void switch_to(Fiber& target) noexcept {
        target_ = &target;
        STRATA_WITH_ASAN(__sanitizer_start_switch_fiber(&sanitizer_, target.bottom_, target.size_);)
        STRATA_WITH_TSAN(sanitizer_ = __tsan_get_current_fiber(); __tsan_switch_to_fiber(target.sanitizer_, 0);)
        arrive(boost::context::detail::jump_fcontext(target.context_, this));
    }

private:
    /// Wider than a page, so that a frame with a large array cannot step over it.
    static constexpr std::size_t guard_bytes = std::size_t{256} * 1024;
    static constexpr std::size_t colours = 512;
    static constexpr std::size_t colour_bytes = 320;

    static Fiber& arrive(boost::context::detail::transfer_t transfer) noexcept {
        Fiber& from = *static_cast<Fiber*>(transfer.data);
        from.context_ = transfer.fctx;
        STRATA_WITH_ASAN(__sanitizer_finish_switch_fiber(from.target_->sanitizer_, &from.bottom_, &from.size_);)
        return *from.target_;
    }

    static void enter(boost::context::detail::transfer_t transfer) noexcept {
        const Fiber& self = arrive(transfer);
        self.main_(self.argument_);
    }

    boost::context::detail::fcontext_t context_ = nullptr;
    Fiber* target_ = nullptr;
    void (*main_)(void*) = nullptr;
    void* argument_ = nullptr;
    const void* bottom_ = nullptr;
    std::size_t size_ = 0;
    [[maybe_unused]] void* sanitizer_ = nullptr;
};

#endif

} // namespace strata::cpu
