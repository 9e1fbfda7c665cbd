// The file that keeps what tuners have found.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace strata::detail {

/// FNV-1a, as 16 hexadecimal digits.
inline std::string digest(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325U;
    for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3U;
    char digits[17];
    std::snprintf(digits, sizeof digits, "%016llx", static_cast<unsigned long long>(hash));
    return digits;
}

/// A line is `strata-tuning-1`, a digest of the rest, a key and a value, with tabs between them. Lines are only ever
/// appended, each by one write, so processes need no lock. Damaged lines and those of other versions are passed over.
class TuningCache {
public:
    /// An empty path keeps nothing.
    explicit TuningCache(std::filesystem::path path) : path_(std::move(path)) {
        std::error_code absent;
        if (!std::filesystem::is_regular_file(path_, absent)) return;
        std::ifstream file(path_);
        for (std::string line; std::getline(file, line);) {
            const std::size_t start = line.find(version);
            if (line.ends_with('\r')) line.pop_back();
            if (start == std::string::npos || line.size() < start + version.size() + 17) continue;
            const std::string entry = line.substr(start + version.size() + 17);
            const std::size_t tab = entry.find('\t');
            if (tab != std::string::npos && line.compare(start + version.size(), 16, digest(entry)) == 0)
                entries_[entry.substr(0, tab)] = entry.substr(tab + 1);
        }
    }

    /// STRATA_TUNING, or else a file in the user's cache folder.
    static std::filesystem::path default_path() {
        // NOLINTBEGIN(concurrency-mt-unsafe): only read
        if (const char* const given = std::getenv("STRATA_TUNING")) return given;
        const char* const cache = std::getenv("XDG_CACHE_HOME");
        const char* const home = std::getenv("HOME");
        // NOLINTEND(concurrency-mt-unsafe)
        if (cache != nullptr && *cache != '\0') return std::filesystem::path(cache) / "strata/tuning";
        return home != nullptr ? std::filesystem::path(home) / ".cache/strata/tuning" : "";
    }

    /// Empty if there is none.
    std::string find(const std::string& key) const {
        const auto found = entries_.find(plain(key));
        return found == entries_.end() ? "" : found->second;
    }

    void store(const std::string& key, const std::string& value) {
        if (path_.empty()) return;
        const std::string entry = plain(key) + '\t' + value;
        // The first line break ends whatever a killed process has left.
        const std::string line = '\n' + std::string(version) + digest(entry) + '\t' + entry + '\n';
        std::error_code ignored;
        std::filesystem::create_directories(path_.parent_path(), ignored);
        const int file = open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
        if (file < 0 || write(file, line.data(), line.size()) != std::ssize(line)) {
            const std::string cause = std::generic_category().message(errno);
            std::fprintf(stderr, "strata: tuning results will not be kept, since %s cannot be written: %s\n",
                         path_.c_str(), cause.c_str());
            path_.clear();
        }
        if (file >= 0) close(file);
    }

private:
    static constexpr std::string_view version = "strata-tuning-1\t";

    static std::string plain(std::string key) {
        std::ranges::replace_if(key, [](unsigned char letter) { return letter < ' '; }, ' ');
        return key;
    }

    std::filesystem::path path_;
    std::map<std::string, std::string> entries_;
};

} // namespace strata::detail
