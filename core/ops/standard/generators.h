// The parameters of the ops that draw random numbers.

#pragma once

#include <cstdint>
#include <optional>

#include "core/ops/parameters.h"

namespace sluice::ops {

// Each element is `offset` plus `scale` times a draw.
struct Random {
  enum class Distribution : uint8_t {
    kNormal,   // With mean 0 and variance 1.
    kUniform,  // From 0 to 1.
  };

  Outputs outputs;
  Distribution distribution = Distribution::kNormal;
  double offset = 0;
  double scale = 1;
  std::optional<float> seed;
};

}  // namespace sluice::ops
