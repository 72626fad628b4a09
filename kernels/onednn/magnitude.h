// A scan for the values that oneDNN would mishandle.

#pragma once

#include <cstdint>

#include "core/threading/team.h"

namespace sluice {

// Whether even their cubes are finite.
bool AllModerate(const float* values, int64_t count, Team& team);

// Whether each value is a number of magnitude below `limit`.
bool AllBelow(const float* values, int64_t count, float limit);

}  // namespace sluice
