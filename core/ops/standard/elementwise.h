// The parameters of BitCast. The other elementwise ops are formulas: see core/ops/elementwise.h.

#pragma once

#include "core/ops/parameters.h"

namespace sluice {
namespace ops {

// The same bytes, as another type of the same size.
struct BitCast {
  Outputs outputs;
  Operand source;
};

}  // namespace ops

// Keeps the floats `x` to the finite numbers of a narrow type. NaN stays.
Operand ClipToRangeOf(DType narrow, Operand x);

}  // namespace sluice
