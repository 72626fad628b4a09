#include "core/planner/typed_graph.h"

#include <algorithm>
#include <ranges>

#include "core/ops/restride.h"
#include "core/tensor/storage.h"

namespace sluice {

bool Computation::needs_no_kernel() const {
  return parameters.As<Restride>() != nullptr || AllEmpty(parameters.outputs());
}

void TypedGraph::RemoveUnused() {
  std::vector<bool> used(values.size());
  for (const ValueId output : outputs) used[output] = true;
  for (Computation& computation : std::views::reverse(computations)) {
    if (std::ranges::none_of(computation.outputs, [&](ValueId output) { return used[output]; })) {
      computation.outputs.clear();
      continue;
    }
    for (const Operand input : computation.inputs) used[input.id()] = true;
  }
  std::erase_if(computations, [](const Computation& each) { return each.outputs.empty(); });
  for (TypedValue& value : values) {
    if (!used[value.id]) value.constant.reset();
  }
}

void CheckSizes(const Outputs& outputs) {
  for (const TensorType& output : outputs) {
    CheckShape(output.shape);
    CheckAllocation(BytesOf(output.dtype, output.shape));
  }
}

bool AllEmpty(const Outputs& outputs) {
  return std::ranges::all_of(outputs,
                             [](const TensorType& output) { return Product(output.shape) == 0; });
}

}  // namespace sluice
