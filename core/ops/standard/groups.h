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
  Formula formula = Formula({DType::kFloat32});
  Operands extras;
};

// How many keys a query sees on either side of its own position.
struct KeyWindow {
  static constexpr int64_t kUnbounded = 2 * kMaxElements;

  int64_t left = kUnbounded;
  int64_t right = kUnbounded;
};

// What an attention op says outright, in place of formulas; attend.h has the meanings. The operands
// broadcast to the scores, and may be left out.
struct Sight {
  float scale = 1;
  float cap = 0;
  Operand mask;
  Operand first_position;
  Operand key_counts;
  Operand sinks;
  KeyWindow window;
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
  std::optional<Sight> sight;

  // If above 1, the keys and values are both [..., heads / group, group, length, size]. That is
  // how they lie before an exporter repeats them for each head of a group.
  int64_t group = 1;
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
