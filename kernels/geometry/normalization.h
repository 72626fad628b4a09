// The parameters of the normalising ops, which every back end reads the same way.

#pragma once

#include <cstdint>

namespace sluice {

// The tensor is `rows` dense rows of `length` elements, once `axis` is made innermost.
struct SoftmaxShape {
  int64_t axis = 0;
  int64_t rows = 0;
  int64_t length = 0;
  bool logarithm = false;
};

// The contiguous tensor is `rows` rows of `length` elements.
struct LayerNormShape {
  int64_t rows = 0;
  int64_t length = 0;
  float epsilon = 0;
};

}  // namespace sluice
