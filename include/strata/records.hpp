// Records stored as SoA, blocked SoA or AoS. This header needs Boost.PFR, which is in Boost 1.75 and later.
#pragma once

#include <strata/host/record_buffer.hpp>
#include <strata/strata.hpp>
