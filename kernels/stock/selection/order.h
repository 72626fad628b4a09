// The order in which TopK and Unique sort.

#pragma once

#include <cmath>

namespace sluice {

// A strict order in which NaN comes last.
template <class T>
bool Precedes(T a, T b) {
  return a < b || (std::isnan(b) && !std::isnan(a));
}

}  // namespace sluice
