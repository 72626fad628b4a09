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
  std::vector<Layout> layouts(1 + op.inputs.size());
  for (size_t i = 0; i < op.inputs.size(); ++i)
    layouts[1 + i] = Broadcast(builder.layout(builder.Read(op.inputs[i])), result.shape);
  std::optional<Formula> narrowed;
  if (const int terms = static_cast<int>(op.formula.terms().size());
      terms < FormulaLoop::kMaxTerms && builder.output().dtype != op.formula.result_type()) {
    narrowed.emplace(op.formula).Cast(terms - 1, builder.output().dtype);
  }
  const Formula& formula = narrowed ? *narrowed : op.formula;
  layouts[0] = LayoutLike(formula.result_type(), std::span(layouts).subspan(1));
  builder.Produce(layouts[0]);
  for (int input = 0; input < std::ssize(op.inputs); ++input) {
    if (builder.Overwrite({input})) break;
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
