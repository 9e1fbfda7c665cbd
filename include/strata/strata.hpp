// Everything that most programs need. The further algorithms and tools have headers of their own.
#pragma once

#include <strata/algorithm/reduce.hpp>
#include <strata/backend/list.hpp>
#include <strata/host/packs.hpp>
#include <strata/host/queue.hpp>
#include <strata/host/region.hpp>
#include <strata/kernel/atomic.hpp>
#include <strata/kernel/bits.hpp>
#include <strata/kernel/check.hpp>
#include <strata/kernel/collective.hpp>
#include <strata/kernel/complex.hpp>
#include <strata/kernel/half.hpp>
#include <strata/kernel/math.hpp>
#include <strata/kernel/print.hpp>
#include <strata/kernel/random.hpp>
#include <strata/kernel/table.hpp>
#include <strata/kernel/tile.hpp>
#include <strata/tools/vendor/nvtx.hpp>
