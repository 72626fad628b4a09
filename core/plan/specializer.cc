#include "core/plan/specializer.h"

#include <algorithm>

#include "core/elementwise/copy.h"
#include "core/graph/onnx_types.h"
#include "core/plan/evaluate.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

// Far above any real model, yet it stops a tiny file from unrolling without end.
constexpr size_t kMaxValues = 4'000'000;

Cost CostOfTouching(const Op& op, const Analysis& analysis) {
  int64_t bytes = 0;
  for (const TensorType& output : analysis.outputs) bytes += BytesOf(output.dtype, output.shape);
  int64_t read = 0;
  for (int input = 0; input < op.inputs(); ++input) {
    if (op.has(input)) read += std::min(BytesOf(op.dtype(input), op.shape(input)), 16 * bytes);
  }
  return {.bytes = static_cast<double>(bytes + read)};
}

}  // namespace

ValueId Specializer::AddInput(TensorType type) {
  graph_.values.push_back({std::move(type)});
  return graph_.inputs.emplace_back(static_cast<ValueId>(graph_.values.size()) - 1);
}

ValueId Specializer::AddConstant(Tensor tensor) {
  graph_.values.push_back({{tensor.dtype(), tensor.shape()}, std::move(tensor)});
  return static_cast<ValueId>(graph_.values.size()) - 1;
}

ValueId Specializer::Rename(const Graph& graph, ValueId value, std::vector<ValueId>& renamed) {
  if (value == kAbsent) return kAbsent;
  if (const std::optional<Tensor>& constant = graph.values[value].constant;
      renamed[value] == kAbsent && constant) {
    renamed[value] = AddConstant(*constant);
  }
  return renamed[value];
}

void Specializer::AddNode(const Graph& graph, const Node& node, std::vector<ValueId>& renamed) {
  std::vector<ValueId> inputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) inputs.push_back(Rename(graph, input, renamed));

  const Node* const enclosing = origin_;
  if (enclosing == nullptr) origin_ = &node;
  InContext([&] { return Describe(node); },
            [&] {
              const std::vector<ValueId> results = Apply(node, std::move(inputs));
              for (size_t i = 0; i < node.outputs.size(); ++i) {
                if (node.outputs[i] == kAbsent) continue;
                if (i >= results.size() || results[i] == kAbsent)
                  Unsupported("output ", i, " of ", node.op);
                renamed[node.outputs[i]] = results[i];
              }
            });
  origin_ = enclosing;
}

TypedGraph Specializer::Finish(std::vector<ValueId> outputs) && {
  graph_.outputs = std::move(outputs);
  graph_.RemoveUnused();
  return std::move(graph_);
}

std::vector<ValueId> Specializer::Emit(std::string_view op, std::vector<ValueId> inputs,
                                       Attributes attributes, int outputs) {
  const Node& node = graph_.emitted_nodes.emplace_back(Node{.op = std::string(op),
                                                            .attributes = std::move(attributes),
                                                            .outputs = std::vector(outputs, 0)});
  return Apply(node, std::move(inputs));
}

std::vector<ValueId> Specializer::Inline(std::shared_ptr<const Graph> graph,
                                         std::span<const ValueId> inputs) {
  const Graph& body = *graph_.inlined_bodies.emplace_back(std::move(graph));
  std::vector<ValueId> renamed(body.values.size(), kAbsent);
  for (size_t i = 0; i < std::min(inputs.size(), body.inputs.size()); ++i) {
    renamed[body.inputs[i]] = inputs[i];
  }
  for (const Node& node : body.nodes) AddNode(body, node, renamed);
  std::vector<ValueId> results;
  results.reserve(body.outputs.size());
  for (const ValueId output : body.outputs) results.push_back(Rename(body, output, renamed));
  return results;
}

std::vector<ValueId> Specializer::Apply(const Node& node, std::vector<ValueId> inputs) {
  const OpRow* row = environment_.registry->Find(node.op);
  if (row == nullptr) Unsupported("the op ", node.op);
  if (graph_.values.size() > kMaxValues) Unsupported("a plan of over ", kMaxValues, " values");
  const Op op = graph_.OpFor(node, inputs);
  CheckAgainstRow(op, *row);
  if (row->widens && kHalves.contains(op.dtype(row->typed_input))) {
    return ApplyWidened(*row, node, std::move(inputs));
  }
  return Define(*row, node, std::move(inputs));
}

std::vector<ValueId> Specializer::ApplyWidened(const OpRow& row, const Node& node,
                                               std::vector<ValueId> inputs) {
  const DType half = operand(inputs[row.typed_input]).type.dtype;
  for (ValueId& input : inputs) {
    if (input != kAbsent && operand(input).type.dtype == half) input = Cast(input, DType::kFloat32);
  }
  std::vector<ValueId> results = Define(row, node, std::move(inputs));
  for (ValueId& result : results) {
    if (result != kAbsent && operand(result).type.dtype == DType::kFloat32)
      result = Cast(result, half);
  }
  return results;
}

ValueId Specializer::Cast(ValueId value, DType dtype) {
  const Operand& source = operand(value);
  if (!source.constant) return Emit("Cast", {value}, {{"to", OnnxCode(dtype)}}, 1)[0];

  // Through the cache, or each plan would hold the weights anew.
  const Layout layout = Contiguous(dtype, source.type.shape);
  const Packing packing = {std::string(Name(dtype)), BytesOf(layout),
                           [&](const Tensor& weight, std::byte* target, Team& team) {
                             CopyInto(weight, Borrow(layout, target), team);
                           }};
  auto cast = std::const_pointer_cast<std::byte>(
      environment_.weights.Packed(*source.constant, packing, team_));
  return AddConstant(TensorAccess::Make(layout, cast.get(), cast));
}

std::vector<ValueId> Specializer::Define(const OpRow& row, const Node& node,
                                         std::vector<ValueId> inputs) {
  Expander op(graph_.OpFor(node, inputs), *this, inputs);
  if (row.rewrite && row.rewrite(op)) return std::move(op.results());
  if (row.rule) return AddOperation(row, op, std::move(inputs));
  if (!row.composite) Unsupported(row.name, " inside the body of a function");
  row.composite(op);
  return std::move(op.results());
}

std::vector<ValueId> Specializer::AddOperation(const OpRow& row, const Op& op,
                                               std::vector<ValueId> inputs) {
  Operation operation = {.row = &row,
                         .node = &op.node(),
                         .origin = origin_,
                         .inputs = std::move(inputs),
                         .analysis = row.rule(op)};
  Analysis& analysis = operation.analysis;
  for (const TensorType& output : analysis.outputs) {
    CheckShape(output.shape);
    // For a view too: it takes no memory, but whatever reads it would take for ever.
    CheckAllocation(BytesOf(output.dtype, output.shape));
  }

  std::vector<ValueId> results;
  const auto is_known = [&](ValueId input) { return input == kAbsent || operand(input).constant; };
  if (!row.random && std::ranges::all_of(operation.inputs, is_known)) {
    const Task task(op, analysis, team_.width());
    for (Tensor& result : Evaluate(row, task, environment_.weights, team_)) {
      results.push_back(AddConstant(std::move(result)));
    }
    return results;
  }

  if (analysis.cost.nanoseconds() == 0 && !analysis.view)
    analysis.cost = CostOfTouching(op, analysis);
  for (const TensorType& output : analysis.outputs) {
    results.push_back(static_cast<ValueId>(graph_.values.size()));
    graph_.values.push_back({output});
  }
  operation.outputs = results;
  graph_.operations.push_back(std::move(operation));
  return results;
}

}  // namespace sluice
