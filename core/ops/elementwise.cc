#include "core/ops/elementwise.h"

namespace sluice {

Elementwise Elementwise::Of(Formula formula, Operands inputs) {
  Shape shape = inputs[0].shape();
  for (const Operand input : inputs) {
    if (input.shape() != shape) shape = BroadcastShapes(shape, input.shape());
  }
  CheckShape(shape);
  return {{{formula.result_type(), std::move(shape)}}, std::move(inputs), std::move(formula)};
}

Elementwise Elementwise::Of(std::string_view function, Operands inputs) {
  std::vector<DType> dtypes;
  dtypes.reserve(inputs.size());
  for (const Operand input : inputs) dtypes.push_back(input.dtype());
  return Of(FormulaOf(function, dtypes), std::move(inputs));
}

}  // namespace sluice
