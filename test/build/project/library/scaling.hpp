#pragma once

#include <string>

/// The name of the library's back-end, and whether a kernel has given the expected result.
std::string get_backend_name();
bool is_kernel_correct();
int get_host_only_value();
