// The bounds of a Relu or Clip that a kernel applies as it stores its result.

#pragma once

#include <limits>

namespace sluice {

struct Clamp {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

}  // namespace sluice
