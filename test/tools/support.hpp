#pragma once

#include "support/support.hpp"

#include <strata/tools.hpp>

#include <filesystem>
#include <fstream>

namespace test {

class Folder {
public:
    Folder() {
        std::string pattern = std::filesystem::temp_directory_path() / "strata-XXXXXX";
        path_ = mkdtemp(pattern.data());
    }
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder() { std::filesystem::remove_all(path_); }

    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

    /// Replaces the file at one stroke.
    std::filesystem::path write(const std::string& name, const std::string& text) const {
        std::filesystem::create_directories((path_ / name).parent_path());
        std::ofstream(path_ / "partial") << text;
        std::filesystem::rename(path_ / "partial", path_ / name);
        return path_ / name;
    }

    std::string read(const std::string& name) const {
        std::ifstream file(path_ / name);
        return {std::istreambuf_iterator<char>(file), {}};
    }

private:
    std::filesystem::path path_;
};

inline void sleep_ms(int count) { std::this_thread::sleep_for(std::chrono::milliseconds(count)); }

} // namespace test
