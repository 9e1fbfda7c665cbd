// Graphs, the offload pipeline, device groups, and kernels on the user's own memory.
#pragma once

#include <strata/host/graph.hpp>
#include <strata/host/zero_copy.hpp>
#include <strata/multi/device_group.hpp>
#include <strata/multi/pipeline.hpp>
#include <strata/strata.hpp>
