// A product of a few rows, which reads its right operand where it lies.

#pragma once

#include <cstdint>

namespace sluice {

// C = A B. Steps are in elements, and one of B's two is 1.
struct UnpackedProduct {
  const float* a;
  int64_t a_step;
  const float* b;
  int64_t depth_step;
  int64_t column_step;
  float* c;
  int64_t c_step;
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

void Multiply(const UnpackedProduct& product);

}  // namespace sluice
