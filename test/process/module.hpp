// The interface of module.cpp.
#pragma once

#include <strata/strata.hpp>

#pragma GCC visibility push(default)
extern "C" {
/// Replaces the module's buffer.
int* allocate_filled(int value);
void free_buffer();
void enqueue_delayed_read(const int* input, int* output);
/// Frees a buffer behind pending work, and destroys the module's queue.
void finish_work();
void fail_check();
}
#pragma GCC visibility pop
