// Finds a fast point in a lattice of settings, without trying most of them.
#pragma once

#include <strata/core/vec.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace strata::detail {

/// Surveys the lattice with a quarter of its trials, and then climbs. Each trial goes to an untried neighbour of the
/// best so far, and among those to the one that the results around it favour. The leaders then race again, since one
/// time may be luck.
class Search {
public:
    /// The first coordinate names an alternative, so all its values are equally far apart. A step in another doubles
    /// something. A candidate whose second is negative stands apart, and says little about its neighbours.
    using Point = std::vector<int>;

    /// It tries at most `budget` of them.
    Search(std::vector<Point> points, std::size_t budget)
        : points_(std::move(points)), results_(points_.size()), budget_(std::min(budget, points_.size())) {}

    bool done() const { return done_; }
    /// The candidate to time next; the winner when it is done.
    std::size_t current() const { return current_; }
    std::size_t tried() const { return tried_; }

    std::size_t best() const {
        return static_cast<std::size_t>(std::ranges::min_element(results_, {}, &Result::seconds) - results_.begin());
    }
    bool has_result() const { return std::isfinite(results_[best()].seconds); }

    static int distance(const Point& a, const Point& b) {
        int sum = a[0] != b[0] ? 1 : 0;
        for (std::size_t d = 1; d < a.size(); ++d) sum += std::abs(a[d] - b[d]);
        return sum;
    }

    /// Of the current candidate; infinity if it cannot run.
    void report(double seconds) {
        Result& result = results_[current_];
        if (result.runs++ == 0) ++tried_;
        result.seconds = std::min(result.seconds, seconds);
        // A first run may load code or fill caches.
        const int runs = result.seconds > 1.2 * results_[best()].seconds ? 2 : 3;
        if (std::isfinite(seconds) && result.runs < runs) return;
        if (tried_ < (has_result() ? budget_ : points_.size())) current_ = most_promising();
        else race();
    }

private:
    static constexpr std::size_t leaders = 3;
    static constexpr std::size_t most_surveyed = 24;
    static constexpr int runs_of_leaders = 6;

    struct Result {
        int runs = 0;
        double seconds = std::numeric_limits<double>::infinity();
    };

    std::vector<std::size_t> ranking() const {
        std::vector<std::size_t> order(points_.size());
        for (std::size_t k = 0; k < order.size(); ++k) order[k] = k;
        std::ranges::stable_sort(order, {}, [&](std::size_t k) { return results_[k].seconds; });
        return order;
    }

    int distance(std::size_t a, std::size_t b) const { return distance(points_[a], points_[b]); }

    /// The logarithm of a time, from those of the tried candidates, with the near ones weighing most.
    double estimate(std::size_t candidate, double best_seconds) const {
        double sum = 0;
        double weights = 0;
        for (std::size_t k = 0; k < points_.size(); ++k) {
            if (results_[k].runs == 0) continue;
            const double weight = std::pow(distance(candidate, k), -3);
            sum += weight * std::log(std::min(results_[k].seconds / best_seconds, 4.0));
            weights += weight;
        }
        return sum / weights;
    }

    /// The candidate that stands for the most ground not yet covered.
    std::size_t most_remote() const {
        std::vector<int> gaps(points_.size(), std::numeric_limits<int>::max());
        for (std::size_t k = 0; k < points_.size(); ++k)
            for (std::size_t other = 0; other < points_.size() && results_[k].runs > 0; ++other)
                gaps[other] = std::min(gaps[other], distance(k, other));
        std::vector<int> gains(points_.size());
        for (std::size_t k = 0; k < points_.size(); ++k)
            for (std::size_t other = 0; other < points_.size() && gaps[k] > 0; ++other)
                gains[k] += std::max(0, gaps[other] - distance(k, other));
        return static_cast<std::size_t>(std::ranges::max_element(gains) - gains.begin());
    }

    std::size_t most_promising() const {
        if (tried_ < std::min(budget_ / 4, most_surveyed)) return most_remote();
        const std::vector<std::size_t> order = ranking();
        const auto on_lattice =
            std::ranges::find_if(order, [&](std::size_t k) { return points_[k][1] >= 0 && results_[k].runs > 0; });
        const std::size_t leader = on_lattice != order.end() ? *on_lattice : order.front();
        std::pair<int, double> least{std::numeric_limits<int>::max(), 0};
        std::size_t choice = 0;
        for (std::size_t k = 0; k < points_.size(); ++k) {
            if (results_[k].runs > 0 || distance(k, leader) > least.first) continue;
            const std::pair<int, double> score{distance(k, leader), estimate(k, results_[leader].seconds)};
            if (score.first < least.first || score.second < least.second) least = score, choice = k;
        }
        return choice;
    }

    /// The leaders take turns.
    void race() {
        std::vector<std::size_t> front = ranking();
        front.resize(std::min(leaders, front.size()));
        current_ = front.front();
        const double limit = 1.1 * results_[current_].seconds;
        std::erase_if(front, [&](std::size_t k) {
            return !(results_[k].seconds < limit) || results_[k].runs >= runs_of_leaders;
        });
        done_ = front.empty();
        if (!done_) current_ = *std::ranges::min_element(front, {}, [&](std::size_t k) { return results_[k].runs; });
    }

    std::vector<Point> points_;
    std::vector<Result> results_;
    std::size_t budget_;
    std::size_t current_ = 0;
    std::size_t tried_ = 0;
    bool done_ = false;
};

} // namespace strata::detail
