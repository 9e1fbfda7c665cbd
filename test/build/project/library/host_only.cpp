// C++23, which nvcc cannot compile.
#include "scaling.hpp"

#include <expected>

int get_host_only_value() { return std::expected<int, std::string>(3).value(); }
