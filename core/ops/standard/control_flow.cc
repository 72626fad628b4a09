// If, Loop and Scan.

#include "core/ops/standard/control_flow.h"

#include <limits>

#include "core/ops/standard/families.h"

namespace sluice {
namespace {

ops::If InferIf(const TypedNode& node, Operand condition) {
  return {node.Body(condition.integer() != 0 ? "then_branch" : "else_branch")};
}

// `carried` values pass from each iteration to the next.
Subgraph BodyOf(const TypedNode& node, size_t carried) {
  const Subgraph body = node.Body("body");
  Require(body.graph->outputs.size() >= carried, "its body has ", body.graph->outputs.size(),
          " outputs: expected at least ", carried);
  return body;
}

ops::Loop InferLoop(const TypedNode& node, Operand trips, Operand condition,
                    const Operands& states) {
  Require(trips || condition, "it has neither a trip count nor a condition, and would never end");
  return {.body = BodyOf(node, 1 + states.size()),
          .most_trips = trips ? trips.integer() : std::numeric_limits<int64_t>::max(),
          .condition = condition,
          .states = states};
}

void RequireOneBatchSize(const Operands& operands) {
  for (const Operand operand : operands) {
    operand.RequireRank(1, kMaxRank);
    Require(operand.shape()[0] == operands.front().shape()[0], "the inputs differ in batch size");
  }
}

void AddScanInputs(const TypedNode& node, std::span<const Operand> inputs, ops::Scan& scan) {
  const Ints zeros(inputs.size());
  const Ints axes = node.GetOr("scan_input_axes", zeros);
  const Ints directions = node.GetOr(scan.batched ? "directions" : "scan_input_directions", zeros);
  Require(axes.size() == inputs.size() && directions.size() == inputs.size(),
          "expected an axis and a direction for each scan input");
  const int64_t batch_axes = scan.batched ? 1 : 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int64_t axis = NormalizeAxis(axes[i], inputs[i].rank() - batch_axes);
    const int64_t steps = inputs[i].shape()[batch_axes + axis];
    Require(i == 0 || steps == scan.steps, "the scan inputs differ in length");
    scan.steps = steps;
    scan.inputs.push_back({inputs[i], {axis, directions[i] != 0}});
  }
}

std::vector<ops::Scan::Order> StackOrders(const TypedNode& node, size_t count) {
  Ints axes = node.GetOr("scan_output_axes", Ints());
  Ints directions = node.GetOr("scan_output_directions", Ints());
  axes.resize(count);
  directions.resize(count);
  std::vector<ops::Scan::Order> orders;
  for (size_t i = 0; i < count; ++i) orders.push_back({axes[i], directions[i] != 0});
  return orders;
}

ops::Scan InferScan(const TypedNode& node, Operand sequence_lens, const Operands& operands) {
  if (sequence_lens) Unsupported("Scan with sequence_lens");
  const int64_t scanned = node.Int("num_scan_inputs");
  Require(scanned > 0 && scanned <= std::ssize(operands), "num_scan_inputs is ", scanned,
          ": expected 1 to ", operands.size());
  ops::Scan scan = {.body = BodyOf(node, operands.size() - scanned),
                    .states = Operands(operands.begin(), operands.end() - scanned),
                    .batched = node.opset() < 9};
  if (scan.batched) RequireOneBatchSize(operands);
  AddScanInputs(node, std::span(operands).last(scanned), scan);
  scan.stacks = StackOrders(node, scan.body.graph->outputs.size() - scan.states.size());
  return scan;
}

}  // namespace

void DefineControlFlow(OpRegistry& ops) {
  ops.Define("If")
      .Input("cond", kBools)
      .Output("outputs", kVariadic)
      .Attribute("then_branch", AttributeKind::kGraph, kRequired)
      .Attribute("else_branch", AttributeKind::kGraph, kRequired)
      .Rule(InferIf)
      .SizedByData();
  ops.Define("Loop")
      .Input("M", kOptional)
      .Input("cond", kOptional)
      .Input("v_initial", kOptional | kVariadic | kAnyValue)
      .Output("v_final_and_scan_outputs", kVariadic)
      .Attribute("body", AttributeKind::kGraph, kRequired)
      .Rule(InferLoop)
      .SizedByData();
  ops.Define("Scan", 8)
      .Input("sequence_lens", kOptional | Before(9))
      .Input("initial_state_and_scan_inputs", kVariadic | kTensorTypes)
      .Output("final_state_and_scan_outputs", kVariadic)
      .Attribute("body", AttributeKind::kGraph, kRequired)
      .Attribute("num_scan_inputs", AttributeKind::kInt, kRequired)
      .Attribute("directions", AttributeKind::kInts, Before(9))
      .Attribute("scan_input_axes", AttributeKind::kInts, Since(9))
      .Attribute("scan_input_directions", AttributeKind::kInts, Since(9))
      .Attribute("scan_output_axes", AttributeKind::kInts, Since(9))
      .Attribute("scan_output_directions", AttributeKind::kInts, Since(9))
      .Rule(InferScan)
      .SizedByData();
}

}  // namespace sluice
