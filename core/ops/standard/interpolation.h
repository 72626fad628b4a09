// The weights of linear and cubic interpolation, by distance from the sample.

#pragma once

#include <algorithm>
#include <cmath>

namespace sluice {

inline double LinearWeight(double distance) { return std::max(0.0, 1 - std::abs(distance)); }

// Keys' kernel, with slope `a` at a distance of 1.
inline double CubicWeight(double distance, double a) {
  const double x = std::abs(distance);
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? ((x - 5) * x + 8) * x * a - 4 * a : 0;
}

}  // namespace sluice
