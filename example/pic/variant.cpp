// The entry of each back-end's module.
#include "simulation.hpp"

#include <strata/host/variant.hpp>
#include <strata/strata.hpp>

STRATA_VARIANT(pic::make_simulation)
