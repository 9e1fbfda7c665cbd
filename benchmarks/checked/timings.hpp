#pragma once

#include <string>
#include <vector>

namespace slowdown {

struct Timing {
    std::string kernel;
    double seconds;
};

/// Of kernels of each form, on `side * side` floats.
using TimeKernels = std::vector<Timing>(long side);

} // namespace slowdown
