// The parameters of the ops that read or write by index. Their indices are int64, and come from
// data, so a kernel must check each.

#pragma once

#include <cstdint>

#include "core/ops/parameters.h"

namespace sluice::ops {

// Counts a negative index from the end.
inline int64_t CheckedIndex(int64_t index, int64_t size) {
  Require(index >= -size && index < size, "the index ", index, " is out of range for a size of ",
          size);
  return index < 0 ? index + size : index;
}

// Each index names a slice across `axis`.
struct Gather {
  Outputs outputs;
  Operand data;
  Operand indices;
  int64_t axis = 0;
};

// Each index names one element: the one at its own position, but for `axis`.
struct GatherElements {
  Outputs outputs;
  Operand data;
  Operand indices;
  int64_t axis = 0;
};

// Each row of indices names a slice by its leading axes, after those of the batch.
struct GatherNd {
  Outputs outputs;
  Operand data;
  Operand indices;
  int64_t batch_axes = 0;
};

// How the updates of one element are combined with it.
enum class ScatterReduction : uint8_t { kNone, kAdd, kMul, kMax, kMin, kMean };

// These two write into a copy of `data`, where the gather of the same name would read.
struct ScatterElements {
  Outputs outputs;
  Operand data;
  Operand indices;
  Operand updates;
  int64_t axis = 0;
  ScatterReduction reduction = ScatterReduction::kNone;
};

struct ScatterNd {
  Outputs outputs;
  Operand data;
  Operand indices;
  Operand updates;
  ScatterReduction reduction = ScatterReduction::kNone;
};

}  // namespace sluice::ops
