// A device's energy over time.
#pragma once

#include <strata/backend/cpu/affinity.hpp>
#include <strata/core/clock.hpp>
#include <strata/tools/energy_sensor.hpp>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace strata {

/// Reads a sensor on a thread of its own, often enough to see each update and each wrap-around. Times are nanoseconds
/// of the monotonic clock.
class PowerLog {
public:
    explicit PowerLog(EnergySensor sensor) : sensor_(std::move(sensor)), counts_(sensor_.counters.size()) {
        if (sensor_.counters.empty()) return;
        sample();
        thread_ = std::jthread([this](const std::stop_token& stop) {
            cpu::unbind_thread();
            std::unique_lock lock(mutex_);
            while (!changed_.wait_for(lock, stop, polling, [] { return false; }) && !stop.stop_requested()) {
                lock.unlock();
                sample();
                lock.lock();
            }
        });
    }

    static Index now() { return detail::nanoseconds(); }

    /// Empty while there are readings. A counter that stands still or fails counts as none.
    std::string why_unavailable() const {
        const std::lock_guard lock(mutex_);
        if (sensor_.counters.empty()) return sensor_.why_unavailable;
        return is_stale() ? "the " + sensor_.name + " counter does not advance" : "";
    }

    /// Energy is known up to here.
    Index known_until() const {
        const std::lock_guard lock(mutex_);
        return points_.empty() ? 0 : points_.back().time;
    }

    /// Returns when it is known up to `time`, or the sensor has turned out to be unavailable.
    void await(Index time) const {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] {
            return sensor_.counters.empty() || is_stale() || (points_.size() > 1 && points_.back().time >= time);
        });
    }

    /// Anything shorter spans too few of the sensor's updates to be measured.
    Index shortest_measurable() const {
        constexpr Index least_updates = 5;
        const std::lock_guard lock(mutex_);
        return updates_ == 0 ? INT64_MAX : least_updates * (points_.back().time - points_.front().time) / updates_;
    }

    /// Power is taken to be steady between two updates. Empty unless the log has come so far.
    std::optional<double> joules(Index begin, Index end) const {
        const std::lock_guard lock(mutex_);
        if (points_.size() < 2 || end > points_.back().time) return std::nullopt;
        return joules_at(end) - joules_at(begin);
    }

private:
    static constexpr std::chrono::milliseconds polling{10};
    static constexpr Index patience = 1'000'000'000;
    static constexpr std::size_t most_points = 1 << 16;

    struct Point {
        Index time;
        double joules;
    };

    bool is_stale() const { return polled_ - (points_.empty() ? started_ : points_.back().time) > patience; }

    double joules_at(Index time) const {
        const auto after = std::ranges::upper_bound(points_.begin() + 1, points_.end() - 1, time, {}, &Point::time);
        const Point& before = *std::prev(after);
        return before.joules + (after->joules - before.joules) * static_cast<double>(time - before.time) /
                                   static_cast<double>(after->time - before.time);
    }

    /// The first reading is of unknown age, so the log starts at the first update.
    void sample() {
        double gained = 0;
        for (std::size_t k = 0; k < counts_.size(); ++k) {
            const EnergyCounter& counter = sensor_.counters[k];
            const std::optional<std::uint64_t> count = counter.read();
            if (!count) continue;
            const std::uint64_t last = std::exchange(counts_[k], count).value_or(*count);
            const std::uint64_t step =
                *count >= last ? *count - last : *count + (counter.wraps_after > last ? counter.wraps_after - last : 0);
            gained += static_cast<double>(step) * counter.joules_per_count;
        }
        const std::lock_guard lock(mutex_);
        polled_ = now();
        if (gained > 0) {
            updates_ += points_.empty() ? 0 : 1;
            points_.push_back({polled_, points_.empty() ? 0 : points_.back().joules + gained});
        }
        if (points_.size() == most_points) {
            // The older half keeps every second point.
            for (std::size_t k = 0; k < most_points / 4; ++k) points_[k] = points_[2 * k];
            points_.erase(points_.begin() + most_points / 4, points_.begin() + most_points / 2);
        }
        changed_.notify_all();
    }

    const EnergySensor sensor_;
    std::vector<std::optional<std::uint64_t>> counts_;
    const Index started_ = now();

    mutable std::mutex mutex_;
    mutable std::condition_variable_any changed_;
    std::vector<Point> points_;
    Index updates_ = 0;
    Index polled_ = started_;
    std::jthread thread_;
};

} // namespace strata
