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
  Formula formula = op.formula;
  if (std::ssize(formula.terms()) < FormulaLoop::kMaxTerms)
    formula.Cast(static_cast<int>(formula.terms().size()) - 1, builder.output().dtype);
  builder.Produce(LayoutLike(formula.result_type(), layouts));
  layouts.insert(layouts.begin(), builder.output());
  for (const Input input : inputs) {
    if (builder.Overwrite(input)) break;
  }
  return [loop = FormulaLoop(formula, layouts)](const Call& call) {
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
  backend.Offer<Elementwise>({.name = "elementwise",
                              .estimate = EstimateFormula,
                              .make = MakeFormula,
                              .traits = {.writes_narrow = true}});
  backend.Offer("copy", MakeBitCast);
}

}  // namespace sluice
