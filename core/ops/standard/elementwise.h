// The parameters of BitCast. The other elementwise ops are formulas: see core/ops/elementwise.h.

#pragma once

#include "core/ops/parameters.h"

namespace sluice::ops {

// The same bytes, as another type of the same size.
struct BitCast {
  Outputs outputs;
  Operand source;
};

}  // namespace sluice::ops
