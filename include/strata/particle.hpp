// Particles in cells: species, fields, gathering and depositing. It needs Boost.PFR, which came with Boost 1.75.
#pragma once

#include <strata/particle/cell_list.hpp>
#include <strata/particle/sweep.hpp>
#include <strata/strata.hpp>
