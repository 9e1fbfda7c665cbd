// Several processes: decompositions, halos, particles and sums. It needs strata_target(<target> WITH mpi).
#pragma once

#include <strata/multi/halo.hpp>
#include <strata/multi/particles.hpp>
#include <strata/strata.hpp>
