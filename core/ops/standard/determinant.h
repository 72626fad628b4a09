// The parameters of Det.

#pragma once

#include "core/ops/parameters.h"

namespace sluice::ops {

struct Determinant {
  Outputs outputs;
  Operand matrices;  // Square in the last two axes.
};

}  // namespace sluice::ops
