// Attention's heads, which lie side by side along the last axis of [batch, length, hidden].

#pragma once

#include <algorithm>
#include <cmath>

#include "core/ops/operand.h"

namespace sluice {

inline int64_t HeadSize(Operand packed, int64_t heads) {
  packed.RequireRank(3);
  const int64_t hidden = packed.shape()[2];
  Require(heads > 0 && hidden % heads == 0, "the shape ", Dims{packed.shape()},
          " does not divide into ", heads, " heads");
  return hidden / heads;
}

// How many of `heads` share each one of `shared`.
inline int64_t GroupSize(int64_t heads, int64_t shared) {
  if (heads == shared) return 1;
  Require(shared > 0 && heads % shared == 0, heads, " heads cannot share ", shared, " evenly");
  return heads / shared;
}

// Finite even for empty heads, whose scores are 0.
inline double DefaultScale(int64_t head_size) {
  return 1 / std::sqrt(static_cast<double>(std::max<int64_t>(head_size, 1)));
}

}  // namespace sluice
