// The arithmetic that the normalising ops share.

#pragma once

#include "core/ops/compose.h"

namespace sluice {

struct Standardized {
  Operand value;
  Operand mean;
  Operand variance;
  Operand inverse_deviation;
};

inline Standardized Standardize(Operand x, const Ints& axes, double epsilon) {
  const Operand mean = Reduce("ReduceMean", x, axes);
  const Operand centred = x - mean;
  const Operand variance = Reduce("ReduceMean", centred * centred, axes);
  const Operand inverse = Apply("Reciprocal", {Apply("Sqrt", {variance + epsilon})});
  return {centred * inverse, mean, variance, inverse};
}

}  // namespace sluice
