#include "source_lines.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <vector>

namespace strata::checked {
namespace {

const link_map* module_of(const void* code) {
    Dl_info symbol;
    void* module = nullptr;
    dladdr1(code, &symbol, &module, RTLD_DL_LINKMAP);
    return static_cast<const link_map*>(module);
}

/// Of the calls, with those that they were inlined into.
std::vector<std::string> lines_of(const link_map& module, std::span<void* const> frames) {
    // The shell sees no name of the user's.
    const int file = open(module.l_name[0] == '\0' ? "/proc/self/exe" : module.l_name, O_RDONLY | O_CLOEXEC);
    std::string command =
        "addr2line 2>/dev/null -i -e /proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file);
    char text[4096];
    for (const void* frame : frames) {
        if (module_of(frame) != &module) continue;
        std::snprintf(text, sizeof text, " %zx", reinterpret_cast<std::size_t>(frame) - 1 - module.l_addr);
        command += text;
    }
    std::vector<std::string> lines;
    // NOLINTNEXTLINE(bugprone-command-processor): the command has only numbers
    if (std::FILE* const output = popen(command.c_str(), "re")) {
        while (std::fgets(text, sizeof text, output) != nullptr) {
            const std::string line = text;
            const std::size_t colon = line.rfind(':');
            if (colon != std::string::npos && line[colon + 1] > '0' && line[colon + 1] <= '9')
                lines.push_back(line.substr(0, line.find_first_of(" \n", colon)));
        }
        pclose(output);
    }
    close(file);
    return lines;
}

} // namespace

std::string at_line(std::span<void* const> frames) {
    const link_map* const checker = module_of(reinterpret_cast<const void*>(&module_of));
    for (const void* frame : frames) {
        const link_map* const module = module_of(frame);
        if (module == nullptr || module == checker) continue;
        const std::vector<std::string> lines = lines_of(*module, frames);
        for (const std::string& line : lines)
            if (line.find("include/strata/") == std::string::npos && line.find("/include/c++/") == std::string::npos &&
                !line.starts_with("/usr/include/"))
                return " at " + line;
        return lines.empty() ? "" : " at " + lines.front();
    }
    return "";
}

Stack Stack::here() {
    Stack stack{};
    stack.depth = backtrace(stack.frames, std::size(stack.frames));
    return stack;
}

} // namespace strata::checked
