// A scan for the values that oneDNN would mishandle.

#pragma once

#include <cstdint>

namespace sluice {

// Whether each value is a number of magnitude below `limit`.
bool AllBelow(const float* values, int64_t count, float limit);

}  // namespace sluice
