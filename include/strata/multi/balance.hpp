// Shares out the rows of a launch among unlike devices, by what they have done before and are doing now.
#pragma once

#include <strata/multi/row_set.hpp>

#include <cmath>
#include <mutex>

namespace strata::detail {

/// What is known of one device on one kernel and extent.
struct Pace {
    /// A GPU takes its share at once, since a part of it may take as long as all.
    bool takes_all;
    /// Rows a second; until it is measured, only in proportion to the others'.
    double speed;
    bool is_measured = false;
    /// Of its last launch.
    Index rows = 0;
    double least_seconds = INFINITY;
};

class Balance {
public:
    explicit Balance(std::vector<Pace> paces) : paces_(std::move(paces)), work_(paces_.size()) {}

    /// The fastest device. It runs on the caller.
    std::size_t leader() const { return leader_; }

    /// Gives each device a stretch of the rows, in their order.
    const std::vector<RowRange>& plan(Index rows) {
        leader_ = static_cast<std::size_t>(std::ranges::max_element(paces_, {}, &Pace::speed) - paces_.begin());
        const Pace& fastest = paces_[leader_];
        const double least = fastest.takes_all ? least_beside_gpu : least_beside_cpu;
        const bool alone = (fastest.is_measured && static_cast<double>(rows) / fastest.speed < least) || rest_ > 0;
        rest_ = greater(0, rest_ - 1);
        double all = 0;
        for (const Pace& pace : paces_) all += pace.speed;

        std::vector<Index> counts(paces_.size());
        Index left = rows;
        for (std::size_t k = 0; k < paces_.size() && !alone; ++k)
            if (k != leader_) left -= counts[k] = lesser(left, helper_share(paces_[k], fastest, rows, all));
        counts[leader_] = left;

        shares_.clear();
        for (std::size_t k = 0; k < paces_.size(); ++k) {
            const Index first = k == 0 ? 0 : shares_.back().end;
            shares_.push_back({first, first + counts[k]});
            work_[k] = {shares_.back()};
        }
        stopped_ = false;
        return shares_;
    }

    /// Any thread may ask for its device's next rows. None means that it has finished.
    RowRange take(std::size_t device) {
        const std::lock_guard lock(mutex_);
        Work& own = work_[device];
        if (stopped_) return {};
        if (own.left.size() == 0) steal(device);
        const bool at_once =
            paces_[device].takes_all || shares_[device].size() == shares_.back().end ||
            (paces_[device].is_measured && static_cast<double>(own.left.size()) < 2 * least_piece * speed_of(device));
        // The first piece leaves some for others to take over if the device has slowed down. Each piece costs a wait
        // for the device's slowest thread, so there are only two.
        const bool is_last = at_once || own.rows > 0;
        const Index first = std::exchange(own.left.first, own.left.first + ceil_div(own.left.size(), is_last ? 1 : 2));
        return {first, own.left.first};
    }

    void finished(std::size_t device, RowRange rows, double seconds) {
        const std::lock_guard lock(mutex_);
        work_[device].rows += rows.size();
        work_[device].seconds += seconds;
        paces_[device].least_seconds = std::min(paces_[device].least_seconds, seconds);
    }

    /// After a failure.
    void stop() {
        const std::lock_guard lock(mutex_);
        stopped_ = true;
    }

    /// Of the last launch.
    Index rows_of(std::size_t device) const { return work_[device].rows; }

    /// When all have finished, which took so long.
    void learn(double seconds) {
        const Pace before = paces_[leader_];
        for (std::size_t k = 0; k < paces_.size(); ++k) {
            Pace& pace = paces_[k];
            if (work_[k].rows == 0) continue;
            // Small changes are mostly noise.
            const bool is_steady = pace.is_measured && std::abs(std::log(speed_of(k) / pace.speed)) < 0.25;
            pace.speed = is_steady ? (pace.speed + speed_of(k)) / 2 : speed_of(k);
            pace.is_measured = true;
            pace.rows = work_[k].rows;
        }
        for (Pace& pace : paces_)
            if (!pace.is_measured) pace.speed *= paces_[leader_].speed / before.speed;
        // Helpers that have cost more than they gave sit out, and each time for longer.
        if (work_[leader_].rows == shares_.back().end || work_[leader_].rows == 0) return;
        const double alone = static_cast<double>(shares_.back().end) / speed_of(leader_);
        rest_ = patience_ = seconds > 1.03 * alone ? lesser(4 * patience_ + 1, 1000) : 0;
    }

private:
    /// Shorter launches gain less than it costs to wake threads, and to let the one that waits for a GPU sleep.
    static constexpr double least_beside_cpu = 300e-6;
    static constexpr double least_beside_gpu = 3e-3;
    static constexpr double least_piece = 200e-6;

    struct Work {
        RowRange left{};
        Index rows = 0;
        double seconds = 0;
    };

    static Index helper_share(const Pace& pace, const Pace& fastest, Index rows, double all_speeds) {
        double share = static_cast<double>(rows) * pace.speed / all_speeds;
        // A GPU cannot take over cheaply, so those beside it aim to finish first, and start with little.
        if (fastest.takes_all && !pace.takes_all)
            share = std::min(0.85 * share, pace.is_measured ? 8.0 * static_cast<double>(pace.rows) : share);
        const auto count = static_cast<Index>(share);
        // A steady split keeps resident data where it is.
        if (pace.is_measured) return std::abs(count - pace.rows) * 50 < pace.rows && pace.takes_all ? pace.rows : count;
        return greater(count, rows >= 1000 || !fastest.takes_all ? 1 : 0);
    }

    double speed_of(std::size_t device) const {
        const Work& work = work_[device];
        return work.rows > 0 ? static_cast<double>(work.rows) / std::max(work.seconds, 1e-9) : paces_[device].speed;
    }

    /// Takes the end of the rows of the device that would finish last, so that both finish together.
    void steal(std::size_t thief) {
        if (work_[thief].rows == 0) return;
        const double speed = speed_of(thief);
        const auto victim_speed = [&](std::size_t k) {
            return work_[k].rows > 0 || paces_[k].is_measured ? speed_of(k)
                                                              : speed * paces_[k].speed / paces_[thief].speed;
        };
        std::size_t victim = thief;
        double longest = paces_[thief].takes_all ? paces_[thief].least_seconds : least_piece;
        for (std::size_t k = 0; k < work_.size(); ++k) {
            const double needs = static_cast<double>(work_[k].left.size()) / victim_speed(k);
            if (!paces_[k].takes_all && needs > longest) longest = needs, victim = k;
        }
        if (victim == thief) return;
        RowRange& theirs = work_[victim].left;
        // The victim is still busy with its first piece, and so is no faster than that implies.
        const double taken = static_cast<double>(theirs.first - shares_[victim].first);
        const double its_speed =
            std::min(victim_speed(victim), taken > 0 ? taken / work_[thief].seconds : victim_speed(victim));
        const double part = speed / (speed + its_speed / 2);
        const Index end =
            std::exchange(theirs.end, theirs.end - static_cast<Index>(part * static_cast<double>(theirs.size())));
        work_[thief].left = {theirs.end, end};
    }

    std::vector<Pace> paces_;
    std::vector<RowRange> shares_;
    std::size_t leader_ = 0;
    /// The launches for which the leader stays alone, and as many as it did last time.
    Index rest_ = 0;
    Index patience_ = 0;

    std::mutex mutex_;
    std::vector<Work> work_;
    bool stopped_ = false;
};

} // namespace strata::detail
