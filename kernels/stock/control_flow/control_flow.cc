#include "kernels/stock/control_flow/control_flow.h"

#include "core/ops/standard/control_flow.h"
#include "core/tensor/storage.h"
#include "kernels/stock/control_flow/iterations.h"

namespace sluice {
namespace {

using Tensors = std::vector<Tensor>;

Tensors ValuesOf(const Operands& operands) {
  Tensors tensors;
  for (const Operand operand : operands) tensors.push_back(operand.values());
  return tensors;
}

Tensors RunIf(const ops::If& op, DynamicContext& context) { return context.Run(op.branch, {}); }

bool IsTrue(const Tensor& condition) {
  Require(condition.dtype() == DType::kBool && condition.size() == 1, "the condition is ",
          condition.dtype(), Dims{condition.shape()}, ": expected one bool");
  return *condition.data<bool>();
}

// The condition is carried as the first state.
Tensors RunLoop(const ops::Loop& op, DynamicContext& context) {
  Tensors state = ValuesOf(op.states);
  state.insert(state.begin(), op.condition ? op.condition.values() : Tensor::Scalar(true));
  Iterations iterations(*op.body.graph, std::move(state));
  for (int64_t trip = 0; trip < op.most_trips && IsTrue(iterations.state().front()); ++trip) {
    Tensors arguments = iterations.state();
    arguments.insert(arguments.begin(), Tensor::Scalar(trip));
    iterations.Record(context.Run(op.body, std::move(arguments)));
  }
  Tensors results = std::move(iterations).Finish({}, context.team());
  results.erase(results.begin());
  return results;
}

Tensors ScanOnce(const ops::Scan& op, Tensors states, const Tensors& inputs,
                 DynamicContext& context) {
  Iterations iterations(*op.body.graph, std::move(states));
  for (int64_t step = 0; step < op.steps; ++step) {
    Tensors arguments = iterations.state();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto [axis, reversed] = op.inputs[i].order;
      arguments.push_back(SliceAt(inputs[i], axis, reversed ? op.steps - 1 - step : step));
    }
    iterations.Record(context.Run(op.body, std::move(arguments)));
  }
  return std::move(iterations).Finish(op.stacks, context.team());
}

Tensors EntryOfBatch(Tensors batches, int64_t entry) {
  for (Tensor& batch : batches) batch = SliceAt(batch, 0, entry);
  return batches;
}

Tensors ResultsOfEmptyBatch(const ops::Scan& op, Tensors states) {
  for (const TensorSpec& stacked : std::span(op.body.graph->output_specs).last(op.stacks.size())) {
    Shape shape = DeclaredShape(stacked);
    shape.insert(shape.begin(), {0, op.steps});
    states.push_back(NewTensor(DeclaredType(stacked), std::move(shape)));
  }
  return states;
}

Tensors ScanBatch(const ops::Scan& op, const Tensors& states, const Tensors& inputs,
                  DynamicContext& context) {
  const int64_t entries = inputs.front().shape()[0];
  if (entries == 0) return ResultsOfEmptyBatch(op, states);
  Iterations batch(*op.body.graph, {});  // It carries nothing, and stacks every result.
  for (int64_t entry = 0; entry < entries; ++entry)
    batch.Record(ScanOnce(op, EntryOfBatch(states, entry), EntryOfBatch(inputs, entry), context));
  return std::move(batch).Finish({}, context.team());
}

Tensors RunScan(const ops::Scan& op, DynamicContext& context) {
  Tensors inputs;
  for (const ops::Scan::Sequence& input : op.inputs) inputs.push_back(input.data.values());
  return op.batched ? ScanBatch(op, ValuesOf(op.states), inputs, context)
                    : ScanOnce(op, ValuesOf(op.states), inputs, context);
}

}  // namespace

void OfferControlFlow(Backend& backend) {
  backend.Offer("branch", RunIf);
  backend.Offer("loop", RunLoop);
  backend.Offer("scan", RunScan);
}

}  // namespace sluice
