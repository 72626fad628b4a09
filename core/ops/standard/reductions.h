// The parameters of reductions and running totals.

#pragma once

#include <vector>

#include "core/ops/parameters.h"
#include "core/reduction/fold.h"

namespace sluice::ops {

struct Reduce {
  Outputs outputs;
  Operand data;
  Reducer reducer = Reducer::kSum;
  std::vector<bool> reduced;  // For each axis of `data`.
  Shape kept_shape;           // The output's, with the reduced axes kept at size 1.
};

// Where the minimum or maximum lies along one axis, which is not empty.
struct ArgReduce {
  Outputs outputs;
  Operand data;
  Reducer reducer = Reducer::kMax;
  Shape kept_shape;
  bool prefers_last = false;  // Of equals.
};

struct RunningTotal {
  Outputs outputs;
  Operand data;
  Reducer reducer = Reducer::kSum;  // Or kProduct.
  int64_t axis = 0;
  bool exclusive = false;  // An element's total stops short of it.
  bool reverse = false;
};

}  // namespace sluice::ops
