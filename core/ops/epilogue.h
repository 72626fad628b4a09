// Work that a convolution or matmul does on its result before storing it, in this order.

#pragma once

#include <optional>

#include "core/ops/clamp.h"
#include "core/ops/operand.h"

namespace sluice {

struct Function;

struct Epilogue {
  Operand bias;      // One value for each output channel, or column.
  Operand residual;  // Of the result's shape.
  std::optional<Clamp> clamp;
  const Function* activation = nullptr;  // Of one operand. Never beside a residual or a clamp.
};

}  // namespace sluice
