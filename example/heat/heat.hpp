// The heat equation u_t = u_xx + u_yy on the unit square, with u = 0 on its edge.
#pragma once

#include <string>
#include <vector>

namespace heat {

struct Problem {
    /// Interior points along each side.
    int points = 1024;
    int steps = 4000;
};

struct Solution {
    std::string device;
    double seconds = 0;
    /// The largest difference from the analytic solution, and how far that solution has moved since the start.
    double error = 0;
    double change = 0;
    std::vector<double> temperature;
};

using Solve = Solution(const Problem&);

} // namespace heat
