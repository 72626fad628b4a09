// Weights that are stored in fewer bytes than the float32 in which their product is computed.

#pragma once

#include "core/ops/operand.h"

namespace sluice {

// Smaller ones are widened once, since that makes their products faster and takes little memory.
inline constexpr int64_t kLeastCompactBytes = 64 << 10;

// For weights of 8 bits, which stand for (weight - zero_point) * scale. Both are constant vectors,
// with one value for all or one for each column or filter. The zero point may be left out.
struct WeightSteps {
  Operand scale;
  Operand zero_point;
};

// Whether a kernel should keep the weights of a float product at the size that they have.
inline bool AreCompact(Operand weights) {
  return weights.is_constant() && SizeOf(weights.dtype()) < 4 &&
         weights.bytes() >= kLeastCompactBytes;
}

}  // namespace sluice
