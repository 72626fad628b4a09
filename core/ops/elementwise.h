// The parameters of an op, or of a chain of ops, that is a formula of its broadcast inputs.

#pragma once

#include "core/elementwise/formula.h"
#include "core/ops/parameters.h"

namespace sluice {

struct Elementwise {
  // Throws Error if the inputs do not broadcast.
  static Elementwise Of(Formula formula, Operands inputs);

  // Applies one function of core/elementwise/function.h.
  static Elementwise Of(std::string_view function, Operands inputs);

  Outputs outputs;
  Operands inputs;
  Formula formula;
};

}  // namespace sluice
