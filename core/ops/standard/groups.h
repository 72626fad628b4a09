// The parameters of groups of nodes that no one op describes. core/passes finds them, and back ends
// offer kernels for them as for any op.

#pragma once

#include <optional>

#include "core/elementwise/formula.h"
#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/matmuls.h"

namespace sluice::ops {

// What is done to each score. The formula's first input is the score, and `extras`, such as a
// scale and a mask, are its others. It takes half precision as float32, and gives float32.
struct ScoreChange {
  Formula formula;
  Operands extras;
};

// after(Softmax(before(queries keys))) values
struct AttentionBlock {
  Outputs outputs;
  Operand queries;
  Operand keys;
  Operand values;
  MatMulShape scores;
  MatMulShape result;
  ScoreChange before;
  ScoreChange after;
  double flops = 0;
};

// A depthwise convolution, between pointwise ones that widen and narrow the image, as in MobileNet.
// It has at least one of those. All have constant weights, and only `narrow` a residual.
struct DepthwiseBlock {
  Outputs outputs;
  std::optional<Conv> widen;
  Conv depthwise;
  std::optional<Conv> narrow;
  double flops = 0;

  const Conv& last() const { return narrow ? *narrow : depthwise; }
  Operand image() const { return widen ? widen->image : depthwise.image; }
};

}  // namespace sluice::ops
