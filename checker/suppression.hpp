// The findings that the user accepts.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <mutex>
#include <ranges>
#include <string>
#include <tuple>

namespace strata::checked {

class Suppressions {
public:
    /// The kind of finding, the kernel's name, and the code of both accesses.
    using Key = std::tuple<const void*, const void*, const void*, std::uint32_t>;

    Suppressions() {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): only read
        if (const char* const patterns = std::getenv("STRATA_CHECKED_SUPPRESS")) set_patterns(patterns);
    }

    bool is_active() const { return is_active_; }

    std::string get_patterns() {
        const std::lock_guard lock(mutex_);
        return patterns_;
    }

    void set_patterns(const std::string& patterns) {
        const std::lock_guard lock(mutex_);
        patterns_ = patterns;
        is_active_ = !patterns.empty();
        decisions_.clear();
    }

    /// `get_message` is slow, so it is called once for each key.
    template <class GetMessage>
    bool matches(const Key& key, const GetMessage& get_message) {
        if (!is_active()) return false;
        const std::lock_guard lock(mutex_);
        const auto [decision, is_new] = decisions_.try_emplace(key, false);
        if (is_new) {
            const std::string message = get_message();
            decision->second = std::ranges::any_of(std::views::split(patterns_, ';'), [&](auto pattern) {
                return !pattern.empty() && message.contains(std::string_view(pattern));
            });
        }
        return decision->second;
    }

    /// Held across fork, so that no other thread holds it in the child.
    std::mutex& get_mutex() { return mutex_; }

private:
    std::mutex mutex_;
    std::string patterns_;
    std::atomic<bool> is_active_ = false;
    std::map<Key, bool> decisions_;
};

inline Suppressions& get_suppressions() {
    static Suppressions& instance = *new Suppressions;
    return instance;
}

} // namespace strata::checked
