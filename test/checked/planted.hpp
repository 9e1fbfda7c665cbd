// What the tests of the Checked back-end share.
#pragma once

#include "support/support.hpp"

#include <fstream>

namespace planted {

/// "file:line" of the line that ends in this comment.
inline std::string line_of(const std::string& comment, const std::string& file = __builtin_FILE()) {
    std::ifstream source(file);
    int number = 1;
    for (std::string line; std::getline(source, line); ++number)
        if (line.ends_with("// " + comment)) return file.substr(file.rfind('/')) + ":" + std::to_string(number);
    return "no line has the comment " + comment;
}

/// A queue with some numbers and room for results.
struct Bench {
    Queue queue;
    strata::Buffer<Acc, int> in = queue.upload(test::Random(1).values<int>(256));
    strata::Buffer<Acc, int> out = queue.upload(test::repeated(256, 0));

    /// On two blocks of 64 threads.
    template <class Kernel>
    void threads(const Kernel& kernel) {
        queue.for_threads(Grid<1>{2, 64}, kernel, std::as_const(in), out);
    }
    template <class Kernel>
    void blocks(const Kernel& kernel) {
        queue.for_blocks(Grid<1>{2, 64}, kernel, std::as_const(in), out);
    }
};

using In = View<const int>;
using Out = View<int>;

struct WithTile {
    struct Shared {
        int tile[64];
        int total;
    };
};

} // namespace planted

/// The next wait throws with all these words, and the queue works on.
#define REQUIRE_FOUND(...)                                                                                             \
    REQUIRE_ERROR(queue.wait(), __VA_ARGS__);                                                                          \
    REQUIRE(strata::reduce(queue, queue.upload(test::repeated(3, 2))) == 6)
