// Built for an architecture that the GPU lacks. Succeeds if the launch itself reports that, with the kernel's name.
#include <strata/strata.hpp>

#include <cstdio>
#include <cstring>

struct Foreign {
    STRATA_FN void operator()(strata::Index /*i*/) const {}
};

int main() {
    const strata::Queue<strata::Default> queue;
    try {
        queue.for_elements(1, Foreign{});
    } catch (const strata::Error& error) {
        std::puts(error.what());
        return std::strstr(error.what(), "Foreign") != nullptr ? 0 : 1;
    }
    std::puts("skipped: this GPU has that architecture");
    return 77;
}
