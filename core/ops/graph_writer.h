// The graph that a composite op writes its expansion into. compose.h is the pleasant way to use it.

#pragma once

#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/ops/operand.h"

namespace sluice {

class GraphWriter {
 public:
  virtual ~GraphWriter() = default;

  virtual Operand AddConstant(Tensor tensor) = 0;

  // Adds a standard op of the newest opset, and returns its first `outputs` results.
  virtual Operands Emit(std::string_view op, const Operands& inputs, Attributes attributes,
                        int outputs) = 0;

  // See Derive() in compose.h.
  virtual Operand Derive(std::string_view name, const Operands& sources,
                         absl::FunctionRef<Operand()> compute) = 0;
};

}  // namespace sluice
