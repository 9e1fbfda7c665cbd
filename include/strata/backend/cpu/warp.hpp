// Warp operations on a CPU. Each lane waits with a request, and the scheduler answers those of a warp together.
#pragma once

#include <strata/core/failure.hpp>
#include <strata/core/shuffle.hpp>

#include <cstring>

namespace strata::cpu {

/// Unless the kernel states another.
inline constexpr int warp_width = 32;

/// A vote, or with `bytes` a shuffle.
struct WarpRequest {
    LaneMask members;
    bool holds = false;
    int source = 0;
    std::size_t bytes = 0;
    const void* value = nullptr;
    void* result = nullptr;
    LaneMask ballot = 0;
    /// The members that have made the same call, and those that wait in another.
    LaneMask present = 0;
    LaneMask absent = 0;
};

/// A lane that has returned is in none of the masks, and so counts as arrived everywhere.
struct WarpState {
    LaneMask ready;
    LaneMask at_warp;
    LaneMask at_block;

    /// No lane is ready. Answers the operations whose members have all come; `requests` has one for each that waits.
    __attribute__((noinline)) void answer(void* const* requests, bool silent) noexcept {
        const auto request_of = [&](LaneMask lanes) -> WarpRequest& {
            return *static_cast<WarpRequest*>(requests[__builtin_ctzll(lanes)]);
        };
        for (LaneMask open = at_warp; open != 0;) {
            const WarpRequest& first = request_of(open);
            LaneMask group = 0;
            LaneMask ballot = 0;
            for (LaneMask rest = open; rest != 0; rest &= rest - 1) {
                const WarpRequest& request = request_of(rest);
                if (request.members != first.members || request.bytes != first.bytes) continue;
                group |= rest & -rest;
                ballot |= request.holds ? rest & -rest : 0;
            }
            open &= ~group;
            const LaneMask absent = first.members & (at_warp | at_block) & ~group;
            request_of(group).absent = absent;
            if (absent != 0) continue;
            for (LaneMask rest = group; rest != 0; rest &= rest - 1) {
                WarpRequest& request = request_of(rest);
                request.ballot = ballot;
                request.present = group;
                const LaneMask source = group & LaneMask{1} << request.source;
                if (request.bytes != 0 && source != 0) copy(request.result, request_of(source).value, request.bytes);
            }
            ready |= group;
        }
        if (ready == 0) {
            if (!silent)
                detail::report_failure(
                    "warp", {"lane ", __builtin_ctzll(at_warp), " waits for members that make another call"});
            ready = at_warp;
        }
        at_warp &= ~ready;
    }

private:
    static void copy(void* to, const void* from, std::size_t bytes) noexcept {
        if (bytes == 4) std::memcpy(to, from, 4);
        else std::memcpy(to, from, bytes);
    }
};

} // namespace strata::cpu
