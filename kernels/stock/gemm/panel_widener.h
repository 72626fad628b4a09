// Turns panels of compact weights into float32, one at a time, just before each is used.

#pragma once

#include <vector>

#include "core/elementwise/array_function.h"
#include "core/ops/compact.h"

namespace sluice {

class PanelWidener {
 public:
  PanelWidener(DType stored, const WeightSteps& steps, int64_t columns);

  DType stored() const { return stored_; }
  int64_t own_bytes() const { return 4 * (std::ssize(scales_) + std::ssize(zeros_)); }

  // `column` is the panel's first.
  void Widen(const std::byte* panel, int64_t depth, int64_t column, float* output) const;

 private:
  DType stored_;
  int64_t width_;
  ArrayFunction cast_;
  std::vector<float> scales_;  // For whole panels. Empty for half precision.
  std::vector<float> zeros_;
};

}  // namespace sluice
