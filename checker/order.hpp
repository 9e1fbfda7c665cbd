// Which work is ordered before which, among the host and the queues.
#pragma once

#include <strata/core/name.hpp>
#include <strata/core/vec.hpp>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

namespace strata::checked {

/// Counts the stretches of sequential code that have run: a call of a kernel, or a thread from one barrier to the next.
/// Only one runs at a time, so a tick tells the launch, the block and the barrier of an access. Zero is before all.
using Tick = std::uint64_t;

/// A vector clock: for the host and each queue, how many of its steps are known to have finished.
class Clock {
public:
    static constexpr std::size_t host = 0;

    Index operator[](std::size_t party) const { return party < steps_.size() ? steps_[party] : 0; }

    void raise(std::size_t party, Index step) {
        if (party >= steps_.size()) steps_.resize(party + 1);
        steps_[party] = std::max(steps_[party], step);
    }

    void merge(const Clock& other) {
        for (std::size_t party = 0; party < other.steps_.size(); ++party) raise(party, other[party]);
    }

private:
    std::vector<Index> steps_;
};

/// A task of a queue, or what the host does between two submissions.
struct Step {
    std::size_t party;
    Index number;
    Name name;
    /// As messages count queues.
    Index queue;

    bool precedes(const Clock& clock) const { return number <= clock[party]; }
};

/// The steps that recent ticks belong to.
class History {
public:
    Tick next_tick(Tick count = 1) { return std::exchange(next_, next_ + count); }
    Tick peek() const { return next_; }

    /// Later ticks belong to this step.
    void begin(const Step& step) {
        if (!entries_.empty() && entries_.back().step.party == step.party && entries_.back().step.number == step.number)
            return;
        if (entries_.size() == most_steps) entries_.pop_front();
        entries_.push_back({next_tick(), step});
    }

    /// Null if it has been forgotten.
    const Step* step_at(Tick tick) const {
        const auto after = std::ranges::upper_bound(entries_, tick, {}, &Entry::first);
        return after == entries_.begin() ? nullptr : &std::prev(after)->step;
    }

    /// The first tick of a step that does not precede the clock. All below `known` do.
    Tick settled_for(const Clock& clock, Tick known) const {
        auto entry = std::ranges::lower_bound(entries_, known, {}, &Entry::first);
        while (entry != entries_.end() && entry->step.precedes(clock)) ++entry;
        return entry == entries_.end() ? next_ : entry->first;
    }

private:
    static constexpr std::size_t most_steps = 1 << 16;

    struct Entry {
        Tick first;
        Step step;
    };

    std::deque<Entry> entries_;
    Tick next_ = 1;
};

} // namespace strata::checked
