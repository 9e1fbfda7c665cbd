// Warp operations, for thread kernels.
#pragma once

#include <strata/core/shuffle.hpp>
#include <strata/core/vec.hpp>
#include <strata/kernel/check.hpp>

#include <type_traits>

namespace strata {

/// The threads whose linear indices have the same quotient by the warp width. All members that have not returned must
/// make the same calls; a CPU reports it if they do not.
template <class Acc>
class Warp {
public:
    STRATA_INLINE Warp(typename Acc::Group group, Index linear_thread, Index threads)
        : group_(group), thread_(static_cast<unsigned>(linear_thread)),
          whole_(static_cast<unsigned>(threads) % static_cast<unsigned>(width()) == 0),
          members_(detail::first_lanes(
              whole_ ? width() : static_cast<int>(detail::lesser(width(), threads - index() * width())))) {}

    /// 32 or 64.
    STRATA_INLINE int width() const { return group_.warp_width(); }
    /// Within its block.
    STRATA_INLINE int index() const { return static_cast<int>(thread_ / static_cast<unsigned>(width())); }
    STRATA_INLINE int lane() const { return static_cast<int>(thread_ % static_cast<unsigned>(width())); }
    /// The lanes that take part. The last warp of a block may be short.
    STRATA_INLINE LaneMask members() const { return members_; }

    /// The members among `lanes`, for use inside a branch. They include the caller.
    STRATA_INLINE Warp subset(LaneMask lanes) const {
        Warp part = *this;
        part.members_ &= lanes;
        part.whole_ = false;
        STRATA_ON_HOST(check(part.has(lane()), "a subset of a warp must include the calling lane");)
        return part;
    }

    // Shuffles work within segments of `segment` lanes, a power of two, or the whole warp for 0. A lane whose source
    // lies outside its segment, or is no member, keeps its value. What a lane that has returned gives is unspecified.

    /// The value of lane `source`, counted round the segment.
    template <class T>
    STRATA_INLINE T shuffle(T value, int source, int segment = 0) const {
        return exchange<detail::ShuffleKind::from>(value, source, segment);
    }
    template <class T>
    STRATA_INLINE T shuffle_up(T value, int distance, int segment = 0) const {
        return exchange<detail::ShuffleKind::up>(value, distance, segment);
    }
    template <class T>
    STRATA_INLINE T shuffle_down(T value, int distance, int segment = 0) const {
        return exchange<detail::ShuffleKind::down>(value, distance, segment);
    }
    /// As in CUDA, it also reads from earlier segments.
    template <class T>
    STRATA_INLINE T shuffle_xor(T value, int bits, int segment = 0) const {
        return exchange<detail::ShuffleKind::butterfly>(value, bits, segment);
    }

    /// The members for which `holds` is true.
    STRATA_INLINE LaneMask ballot(bool holds) const { return group_.ballot(thread_, members_, holds); }
    STRATA_INLINE bool any(bool holds) const { return ballot(holds) != 0; }
    STRATA_INLINE bool all(bool holds) const { return ballot(!holds) == 0; }

    /// Waits for the other members and makes their writes visible.
    STRATA_INLINE void sync() const { group_.sync_warp(thread_, members_); }

private:
    STRATA_INLINE bool has(int other) const { return (members_ >> other & 1) != 0; }

    template <detail::ShuffleKind Kind, class T>
    STRATA_INLINE T exchange(T value, int operand, int segment) const {
        static_assert(std::is_trivially_copyable_v<T>, "strata: a shuffled value must be trivially copyable.");
        if (segment == 0) segment = width();
        STRATA_ON_HOST(if (!is_valid(Kind == detail::ShuffleKind::from ? 0 : operand, segment)) return value;)
        const T other = group_.template shuffle<Kind>(thread_, members_, value, operand, segment);
        return whole_ || has(detail::source_lane<Kind>(lane(), operand, segment)) ? other : value;
    }

    bool is_valid(int operand, int segment) const {
        return check(segment > 0 && segment <= width() && (segment & (segment - 1)) == 0,
                     "a shuffle's segment must be a power of two up to the warp width") &&
               check(operand >= 0 && operand < width(), "a shuffle's distance must be below the warp width");
    }

    typename Acc::Group group_;
    unsigned thread_;
    /// Every lane is a member.
    bool whole_;
    LaneMask members_;
};

} // namespace strata
