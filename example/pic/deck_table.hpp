// Checked reading of one table of a deck.
#pragma once

#include "deck.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace pic {

template <class... Parts>
std::string text_of(const Parts&... parts) {
    std::ostringstream stream;
    (stream << ... << parts);
    return stream.str();
}

/// Both ends are allowed.
struct Limits {
    double low = -1e30;
    double high = 1e30;
};

inline constexpr Limits positive{1e-30};
inline constexpr Limits not_negative{0};

class DeckTable {
public:
    /// Throws for a key that is not among `known`. The values that are read go into `identity`, if it is given.
    DeckTable(const toml::node* node, std::string file, std::string name, std::initializer_list<std::string_view> known,
              std::string* identity)
        : table_(node != nullptr ? node->as_table() : nullptr), file_(std::move(file)), name_(std::move(name)),
          identity_(identity) {
        if (node == nullptr) return;
        if (table_ == nullptr)
            throw std::runtime_error(text_of(file_, ':', node->source().begin.line, ": ", name_, " must be a table"));
        std::string listed;
        for (const std::string_view key : known) listed += text_of(listed.empty() ? "" : ", ", key);
        for (const auto& [key, value] : *table_)
            if (std::ranges::count(known, key.str()) == 0) refuse(key.str(), "is unknown; the keys here are ", listed);
    }

    bool exists() const { return table_ != nullptr; }
    const toml::node* find(std::string_view key) const { return table_ != nullptr ? table_->get(key) : nullptr; }

    std::string where(std::string_view key) const {
        const toml::node* const node = find(key) != nullptr ? find(key) : table_;
        return text_of(file_, ':', node != nullptr ? node->source().begin.line : 1, ": ", name_,
                       name_.empty() ? "" : ".", key);
    }

    template <class... Parts>
    [[noreturn]] void refuse(std::string_view key, const Parts&... reason) const {
        throw std::runtime_error(text_of(where(key), ' ', reason...));
    }

    void require(std::initializer_list<std::string_view> keys) const {
        for (const std::string_view key : keys)
            if (find(key) == nullptr) refuse(key, "is missing");
    }

    // Each leaves `value` as it is if the key is missing.

    template <class T>
        requires std::is_same_v<T, bool> || std::is_same_v<T, std::string>
    void read(std::string_view key, T& value) const {
        if (find(key) == nullptr) return;
        if (!find(key)->is<T>()) refuse(key, "must be ", std::is_same_v<T, bool> ? "true or false" : "a string");
        remember(key, value = *find(key)->value<T>());
    }

    void read(std::string_view key, double& value, Limits limits = {}) const {
        if (find(key) != nullptr) value = number(key, *find(key), limits, false);
    }

    template <std::integral I>
    void read(std::string_view key, I& value, Limits limits) const {
        if (find(key) != nullptr) value = static_cast<I>(number(key, *find(key), limits, true));
    }

    /// A list of three. Where `one_will_do`, a number stands for all.
    void read(std::string_view key, Triple& value, Limits limits = {}, bool one_will_do = false) const {
        const std::vector<double> all = list(key, 3, limits, false, one_will_do);
        std::ranges::copy(all, value.at);
    }

    void read(std::string_view key, Vec<3>& value, Limits limits) const {
        const std::vector<double> all = list(key, 3, limits, true);
        if (!all.empty())
            value = Vec<3>::generate([&](int d) { return static_cast<Index>(all[static_cast<std::size_t>(d)]); });
    }

    /// Whether the key has the value `second`. It may also be `first`, or missing.
    bool chooses(std::string_view key, const char* first, const char* second) const {
        std::string value = first;
        read(key, value);
        if (value != first && value != second)
            refuse(key, "must be \"", first, "\" or \"", second, "\", not \"", value, '"');
        return value == second;
    }

    /// Empty if the key is missing.
    std::vector<double> list(std::string_view key, std::size_t count, Limits limits, bool whole,
                             bool one_will_do = false) const {
        const toml::node* const node = find(key);
        if (node == nullptr) return {};
        if (!(one_will_do && node->is_number()) && (!node->is_array() || node->as_array()->size() != count))
            refuse(key, "must be a list of ", count, " numbers");
        std::vector<double> all(count);
        for (std::size_t k = 0; k < count; ++k)
            all[k] = number(key, node->is_array() ? *node->as_array()->get(k) : *node, limits, whole);
        return all;
    }

private:
    double number(std::string_view key, const toml::node& node, Limits limits, bool whole) const {
        if (!node.is_number()) refuse(key, "must be a number");
        const double value =
            node.is_integer() ? static_cast<double>(node.as_integer()->get()) : node.as_floating_point()->get();
        if (!(value >= limits.low && value <= limits.high))
            refuse(key, "must lie from ", limits.low, " to ", limits.high, ", not at ", value);
        if (whole && value != std::floor(value)) refuse(key, "must be a whole number, not ", value);
        remember(key, text_of(std::hexfloat, value));
        return value;
    }

    void remember(std::string_view key, const auto& value) const {
        if (identity_ != nullptr) *identity_ += text_of(name_, '.', key, '=', value, '\n');
    }

    const toml::table* table_;
    std::string file_;
    std::string name_;
    std::string* identity_;
};

} // namespace pic
