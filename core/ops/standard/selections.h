// The parameters of the ops that sort or filter. For all but TopK, the data decides the size of the
// result, and the operands are constants.

#pragma once

#include <optional>

#include "core/ops/parameters.h"

namespace sluice::ops {

struct TopK {
  Outputs outputs;  // The values, and their indices.
  Operand data;
  int64_t axis = 0;
  int64_t k = 0;
  bool largest = true;
};

struct NonZero {
  Operand data;
};

struct Compress {
  Operand data;
  Operand condition;
  std::optional<int64_t> axis;  // With none, the data is flattened.
};

struct Unique {
  Operand data;
  std::optional<int64_t> axis;  // With none, the data is flattened.
  bool sorted = true;           // Otherwise in order of first appearance.
};

struct NonMaxSuppression {
  Operand boxes;   // [batch, box, 4]
  Operand scores;  // [batch, class, box]
  int64_t most_per_class = 0;
  float most_overlap = 0;  // Intersection over union.
  float score_threshold = 0;
  bool centred = false;  // A box is its centre and size, and not two corners.
};

}  // namespace sluice::ops
