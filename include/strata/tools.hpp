// Energy, the performance model and the autotuner. tools/otf2.hpp and tools/papi.hpp need libraries, and stand apart.
#pragma once

#include <strata/strata.hpp>
#include <strata/tools/energy.hpp>
#include <strata/tools/model.hpp>
#include <strata/tools/tuner.hpp>
