// Decides whether the results of a launch depend on the uninitialised memory that it reads.
#pragma once

#include "report.hpp"

namespace strata::checked {

/// At the first such read of a launch, child processes run the rest of it, each with another byte pattern for
/// uninitialised memory. If their results are equal, this writes the bytes of the access and returns true.
bool poison_if_discarded(const Access& access);

/// Ends the launch, and with it such a child process.
void finish_poisoning();

} // namespace strata::checked
