// The parameters of Concat.

#pragma once

#include "core/ops/parameters.h"

namespace sluice::ops {

struct Concat {
  Outputs outputs;
  Operands parts;  // Some may be empty.
  int64_t axis = 0;
};

}  // namespace sluice::ops
