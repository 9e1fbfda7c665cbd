#include "checkpoint.hpp"

#include "files.hpp"

#include <zlib.h>

#include <bit>
#include <fstream>

namespace pic {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "strata-pic chkpt";
constexpr Index format_version = 1;

uLong with_bytes(uLong checksum, std::span<const std::byte> bytes) {
    return bytes.empty() ? checksum : crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <class T>
auto bytes_of(T& value) {
    if constexpr (std::is_const_v<T>) return std::as_bytes(std::span(&value, 1));
    else return std::as_writable_bytes(std::span(&value, 1));
}

/// The checksum comes first, so that nothing is ever made of damaged bytes.
bool is_whole(std::ifstream& file, Index size, const Read& read) {
    uLong checksum = 0;
    std::vector<std::byte> buffer(1 << 20);
    file.seekg(0);
    for (Index left = size - 4; left > 0; left -= std::ssize(buffer)) {
        buffer.resize(static_cast<std::size_t>(std::min(left, std::ssize(buffer))));
        read(buffer);
        checksum = with_bytes(checksum, buffer);
    }
    std::uint32_t stored = 0;
    read(bytes_of(stored));
    return stored == checksum;
}

} // namespace

void write_checkpoint(const std::filesystem::path& path, const Deck& deck, const std::string& history,
                      Simulation& simulation) {
    WholeFile file(path);
    uLong checksum = 0;
    const Write write = [&](std::span<const std::byte> bytes) {
        checksum = with_bytes(checksum, bytes);
        file.write(bytes);
    };
    write(std::as_bytes(std::span(magic)));
    write(bytes_of(format_version));
    for (const std::string* text : {&deck.identity, &history}) {
        const Index length = std::ssize(*text);
        write(bytes_of(length));
        write(std::as_bytes(std::span(*text)));
    }
    simulation.save(write);
    const auto stored = static_cast<std::uint32_t>(checksum);
    write(bytes_of(stored));
    file.commit();
}

std::string read_checkpoint(const std::filesystem::path& path, const Deck& deck, Simulation& simulation) {
    const auto refusal = [&](const std::string& reason) {
        return std::runtime_error("cannot resume from " + path.string() + ": " + reason +
                                  "; move it away, or pass --fresh to start again");
    };
    std::ifstream file(path, std::ios::binary);
    if (!file) throw refusal(std::generic_category().message(errno));
    const auto size = static_cast<Index>(std::filesystem::file_size(path));
    const Read read = [&](std::span<std::byte> bytes) {
        if (!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) throw refusal("it is cut short");
    };
    const auto read_number = [&] {
        Index number = 0;
        read(bytes_of(number));
        return number;
    };
    const auto read_text = [&](Index length) {
        if (length < 0 || length > size) throw refusal("it is cut short");
        std::string text(static_cast<std::size_t>(length), '\0');
        read(std::as_writable_bytes(std::span(text)));
        return text;
    };

    if (read_text(std::ssize(magic)) != magic) throw refusal("it is no checkpoint of strata-pic");
    if (const Index version = read_number(); version != format_version)
        throw refusal("its version is " + std::to_string(version) + ", and this program reads " +
                      std::to_string(format_version));
    const auto body = file.tellg();
    if (!is_whole(file, size, read)) throw refusal("it is damaged");
    file.seekg(body);
    if (read_text(read_number()) != deck.identity) throw refusal("it was made with another deck");
    std::string history = read_text(read_number());
    simulation.load(read);
    return history;
}

} // namespace pic
