// The trace of STRATA_TRACE, in the Chrome trace format.
#pragma once

#include <strata/tools/tool.hpp>

#include <fcntl.h>
#include <stdio_ext.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace strata::detail {

/// Writes each span as it comes, so its memory is that of the stream's buffer.
class TraceFile {
public:
    /// If another process is writing to the path, as other ranks do, this one's number goes before the extension.
    void open(const char* path, Index start) noexcept {
        start_ = start;
        std::snprintf(path_, sizeof path_, "%s", path);
        int file = ::open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        if (file >= 0 && lockf(file, F_TLOCK, 0) != 0 && (errno == EACCES || errno == EAGAIN)) {
            ::close(file);
            const char* dot = std::strrchr(path, '.');
            if (dot == nullptr || std::strchr(dot, '/') != nullptr) dot = path + std::strlen(path);
            std::snprintf(path_, sizeof path_, "%.*s.%d%s", static_cast<int>(dot - path), path, getpid(), dot);
            file = ::open(path_, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
        }
        // A pipe or a device cannot be cut, and need not be.
        if (file < 0 || (ftruncate(file, 0) != 0 && errno != EINVAL) || (file_ = fdopen(file, "w")) == nullptr)
            return give_up();
        std::fputs(
            "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"format\":\"strata-trace\",\"version\":1},\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"host threads\"}},\n"
            "{\"ph\":\"M\",\"pid\":2,\"name\":\"process_name\",\"args\":{\"name\":\"queues\"}}",
            file_);
    }

    bool is_open() const { return file_ != nullptr; }

    void add(const Span& span) noexcept {
        if (file_ == nullptr) return;
        const Activity& activity = span.activity;

        if (activity.is_work() &&
            std::exchange(named_[activity.queue_number % remembered], activity.queue_number) != activity.queue_number) {
            std::fprintf(file_, ",\n{\"ph\":\"M\",\"pid\":2,\"tid\":%d,\"name\":\"thread_name\",\"args\":{\"name\":\"",
                         queue_track + activity.queue_number);
            put_text(activity.backend);
            std::fprintf(file_, " %d, queue %d\"}}", activity.device, activity.queue_number);
        }
        put_event(activity, activity.is_work() ? "call" : activity.kind_name(), 1, span.thread, span.call_begin,
                  span.call_end);
        if (activity.is_work())
            put_event(activity, activity.kind_name(), 2, queue_track + activity.queue_number, span.begin, span.end);
        if (std::ferror(file_) != 0) give_up();
    }

    void close() noexcept {
        if (file_ == nullptr) return;
        if (std::fputs("\n]}\n", file_) < 0 || std::fflush(file_) != 0) return give_up();
        std::fclose(file_);
        file_ = nullptr;
    }

    /// Closes the file without writing what is buffered.
    void discard() noexcept {
        if (file_ == nullptr) return;
        __fpurge(file_);
        std::fclose(std::exchange(file_, nullptr));
    }

private:
    /// Viewers want the numbers of tracks apart from those of threads, which end here.
    static constexpr int queue_track = 1 << 22;

    void give_up() noexcept {
        std::fprintf(stderr, "strata: the run goes on without a trace, since %s cannot be written: %s\n", path_,
                     std::strerror(errno)); // NOLINT(concurrency-mt-unsafe): a constant text for every known error
        if (file_ != nullptr) std::fclose(file_);
        file_ = nullptr;
    }

    /// In whole numbers, since a locale may have another decimal point.
    void put_event(const Activity& activity, const char* category, int process, int track, Index begin,
                   Index end) noexcept {
        const long long at = greater(0, begin - start_);
        const long long length = end - begin;
        std::fputs(",\n{\"name\":\"", file_);
        put_text(activity.name.text());
        std::fprintf(file_,
                     "\",\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":%lld.%03lld,\"dur\":%lld.%03lld,"
                     "\"args\":{\"size\":%lld,\"queue\":%d}}",
                     category, process, track, at / 1000, at % 1000, length / 1000, length % 1000,
                     static_cast<long long>(activity.size), activity.queue_number);
    }

    /// Bytes that are no UTF-8 become the replacement character.
    void put_text(std::string_view text) noexcept {
        const auto* at = reinterpret_cast<const unsigned char*>(text.data());
        for (const unsigned char* const end = at + text.size(); at < end;) {
            const unsigned lead = *at;
            const Index length = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
            unsigned code = lead & 0x7fU >> length;
            bool valid = length <= end - at && lead >= 0xc2 && lead <= 0xf4;
            for (Index k = 1; valid && k < length; code = code << 6 | (at[k++] & 0x3fU)) valid = at[k] >> 6 == 2;
            valid = valid &&
                    code >= (length == 4   ? 0x10000
                             : length == 3 ? 0x800
                                           : 0) &&
                    code <= 0x10ffff && code >> 11 != 0x1b;
            if (valid) std::fwrite(at, 1, static_cast<std::size_t>(length), file_);
            else if (lead < 0x20 || lead >= 0x80) std::fprintf(file_, "\\u%04x", lead < 0x20 ? lead : 0xfffd);
            else if (lead == '"' || lead == '\\') std::fprintf(file_, "\\%c", lead);
            else putc_unlocked(static_cast<int>(lead), file_);
            at += valid ? length : 1;
        }
    }

    std::FILE* file_ = nullptr;
    Index start_ = 0;
    char path_[4200];
    /// Queues whose tracks have a name. To forget one only names it again.
    static constexpr int remembered = 256;
    int named_[remembered]{};
};

} // namespace strata::detail
