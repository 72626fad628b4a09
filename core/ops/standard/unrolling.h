// For expansions that write out a recurrence step by step.

#pragma once

#include "core/ops/compose.h"

namespace sluice {

// Each step adds nodes to the plan.
inline void RequireUnrollable(int64_t steps) {
  constexpr int64_t kMostSteps = 100'000;
  Require(steps <= kMostSteps, "a sequence of ", steps, " steps is above the limit of ",
          kMostSteps);
}

// What lies at one index of an axis, without that axis.
inline Operand Pick(Operand x, int64_t axis, int64_t index) {
  Shape shape = x.shape();
  shape.erase(shape.begin() + axis);
  return Reshape(Slice(x, axis, index, index + 1), shape);
}

// Joins parts of one shape along a new axis.
inline Operand Stack(Operands parts, int64_t axis) {
  Shape shape = parts.front().shape();
  shape.insert(shape.begin() + axis, 1);
  for (Operand& part : parts) part = Reshape(part, shape);
  return Concat(parts, axis);
}

}  // namespace sluice
