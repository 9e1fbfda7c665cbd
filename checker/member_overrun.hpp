// Finds a pointer that runs from an array in Shared into the next member.
#pragma once

namespace strata::checked {

/// Looks at the running block's accesses since its last barrier. A pointer carries no bounds, so the evidence is one
/// instruction that touches consecutive bytes on both sides of an array's edge, and fewer outside than inside.
void check_member_overruns();

} // namespace strata::checked
