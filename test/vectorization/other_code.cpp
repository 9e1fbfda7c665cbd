// Code without kernels. Its stack frames, initialization and inlining must not depend on strata_target's options.
#include <cstdio>
#include <cstring>

void consume(char* text);

/// The two arrays can share a stack slot.
int visit_node(int depth) {
    if (depth % 2 == 0) {
        char even[512];
        consume(even);
    } else {
        char odd[512];
        consume(odd);
    }
    return depth == 0 ? 0 : std::printf("%d", visit_node(depth - 1));
}

/// The buffer is never cleared.
int format_number(int number) {
    char buffer[65536];
    return std::snprintf(buffer, sizeof buffer, "%d", number);
}

void clear_and_consume() {
    char buffer[2048];
    std::memset(buffer, 0, sizeof buffer);
    consume(buffer);
}

struct Options {
    long values[40];
};

/// It is cloned for its constant argument, and for the one member that it reads.
__attribute__((noinline)) static int print_scaled(const Options* options, int factor) {
    return std::printf("%ld", options->values[3] * factor);
}

int print_twice(const Options& options) {
    const Options copy = options;
    return print_scaled(&options, 3) + print_scaled(&copy, 3);
}
