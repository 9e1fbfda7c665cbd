// All algorithms. Each also has a header of its own, which compiles faster: scans, selections and sorts bring in the
// GPU vendor's library.
#pragma once

#include <strata/algorithm/exact_sum.hpp>
#include <strata/algorithm/extremes.hpp>
#include <strata/algorithm/guards.hpp>
#include <strata/algorithm/histogram.hpp>
#include <strata/algorithm/scan.hpp>
#include <strata/algorithm/segmented_reduce.hpp>
#include <strata/algorithm/select.hpp>
#include <strata/algorithm/several.hpp>
#include <strata/algorithm/sort.hpp>
#include <strata/algorithm/stencil.hpp>
#include <strata/algorithm/transform.hpp>
#include <strata/strata.hpp>
