// How much slower Checked is than Serial without SIMD, and how its memory grows.
#include "timings.hpp"

#include <strata/host/variant.hpp>

#include <sys/resource.h>

#include <cstdio>

int main() {
    for (const long side : {128, 512, 1001, 2048}) {
        const auto serial = strata::load_variant<slowdown::TimeKernels>("serial")(side);
        const auto checked = strata::load_variant<slowdown::TimeKernels>("checked")(side);
        std::printf("%4ld^2:", side);
        for (std::size_t k = 0; k < serial.size(); ++k)
            std::printf(" %s %.0fx,", serial[k].kernel.c_str(), checked[k].seconds / serial[k].seconds);
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        std::printf(" %ld MiB\n", usage.ru_maxrss / 1024);
    }
}
