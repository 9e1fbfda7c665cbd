// Writing a file so that a crash or a full disk leaves the one before it.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <span>

namespace pic {

class WholeFile {
public:
    explicit WholeFile(const std::filesystem::path& path)
        : path_(path), partial_(path.string() + ".partial"), file_(std::fopen(partial_.c_str(), "wbe")) {
        require(file_ != nullptr);
    }
    WholeFile(const WholeFile&) = delete;
    WholeFile& operator=(const WholeFile&) = delete;

    ~WholeFile() {
        std::fclose(file_);
        std::remove(partial_.c_str());
    }

    void write(std::span<const std::byte> bytes) {
        require(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file_) == 1);
    }

    /// With `durable`, it also survives a loss of power.
    void commit(bool durable = true) {
        require(std::fflush(file_) == 0 && (!durable || fsync(fileno(file_)) == 0));
        require(std::rename(partial_.c_str(), path_.c_str()) == 0);
        if (!durable) return;
        const int directory = open(std::filesystem::absolute(path_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
        fsync(directory);
        close(directory);
    }

private:
    void require(bool worked) const {
        if (!worked) throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
    }

    std::filesystem::path path_;
    std::filesystem::path partial_;
    std::FILE* file_;
};

inline void write_file(const std::filesystem::path& path, std::string_view content) {
    WholeFile file(path);
    file.write(std::as_bytes(std::span(content)));
    file.commit(false);
}

} // namespace pic
