#include "kernels/stock/elementwise/elementwise.h"

#include <algorithm>

#include "core/elementwise/formula_loop.h"
#include "core/ops/elementwise.h"
#include "core/ops/standard/elementwise.h"

namespace sluice {
namespace {

Estimate EstimateFormula(const Elementwise& op) {
  const auto count = static_cast<double>(Product(op.outputs[0].shape));
  Cost work = Cost{op.formula.cycles(), static_cast<double>(SizeOf(op.outputs[0].dtype))} * count;
  for (const Operand input : op.inputs) work.bytes += static_cast<double>(input.bytes());
  return {.work = work};
}

Kernel MakeFormula(const Elementwise& op, KernelBuilder& builder) {
  const TensorType& result = op.outputs[0];
  std::vector<Input> inputs;
  std::vector<Layout> layouts;
  for (const Operand operand : op.inputs) {
    inputs.push_back(builder.Read(operand));
    layouts.push_back(Broadcast(builder.layout(inputs.back()), result.shape));
  }
  builder.Produce(LayoutLike(result.dtype, layouts));
  layouts.insert(layouts.begin(), builder.output());
  for (const Input input : inputs) {
    if (builder.Overwrite(input)) break;
  }
  return [loop = FormulaLoop(op.formula, layouts)](const Call& call) {
    loop.Run(call.inputs, call.output(), call.team);
  };
}

Kernel MakeBitCast(const ops::BitCast& op, KernelBuilder& builder) {
  return [source = builder.ReadContiguous(op.source), bytes = op.source.bytes()](const Call& call) {
    std::copy_n(call.input(source), bytes, call.output());
  };
}

}  // namespace

void OfferElementwise(Backend& backend) {
  backend.Offer<Elementwise>(
      {.name = "elementwise", .estimate = EstimateFormula, .make = MakeFormula});
  backend.Offer("copy", MakeBitCast);
}

}  // namespace sluice
