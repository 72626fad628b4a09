#include "core/passes/infer_types.h"

#include <algorithm>

namespace sluice {
namespace {

using Types = std::vector<std::optional<DType>>;

Types OutputsOfGraph(Graph& graph, const Types& inputs, const OpRegistry& ops);

// A Constant has one attribute, of any name.
std::optional<DType> TypeOfConstant(const Node& node) {
  for (const auto& [name, value] : node.attributes) {
    if (const auto* tensor = std::get_if<Tensor>(&value)) return tensor->dtype();
    if (name.starts_with("value_float")) return DType::kFloat32;
    if (name.starts_with("value_int")) return DType::kInt64;
    if (name.starts_with("value_string")) return DType::kString;
  }
  return std::nullopt;
}

// Bodies are shared, so the node gets a copy with the types filled in.
Types OutputsOfBody(Node& node, std::string_view attribute, Types arguments, const Types& inputs,
                    const OpRegistry& ops) {
  const Subgraph body = TypedNode(*ops.Find(node.op), node).Body(attribute);
  const auto copy = std::make_shared<Graph>(*body.graph);
  arguments.resize(copy->inputs.size() - copy->captures);
  const auto captured = inputs.begin() + body.first_capture;
  arguments.insert(arguments.end(), captured, captured + copy->captures);
  std::ranges::find(node.attributes, attribute, &Attributes::value_type::first)->second =
      std::shared_ptr<const Graph>(copy);
  return OutputsOfGraph(*copy, arguments, ops);
}

Types WithoutFirst(Types types) {
  if (!types.empty()) types.erase(types.begin());
  return types;
}

Types OutputsOfNode(Node& node, const Types& inputs, const OpRegistry& ops) {
  const OpDefinition* definition = ops.Find(node.op);
  if (definition == nullptr) return {};
  if (node.op == "Constant") return {TypeOfConstant(node)};
  if (node.op == "If") {
    OutputsOfBody(node, "else_branch", {}, inputs, ops);
    return OutputsOfBody(node, "then_branch", {}, inputs, ops);
  }
  if (node.op == "Scan")
    return OutputsOfBody(node, "body", node.opset < 9 ? WithoutFirst(inputs) : inputs, inputs, ops);
  if (node.op == "Loop") {
    Types arguments = WithoutFirst(WithoutFirst(inputs));
    arguments.insert(arguments.begin(), {DType::kInt64, DType::kBool});
    return WithoutFirst(OutputsOfBody(node, "body", arguments, inputs, ops));
  }
  Types outputs;
  for (size_t i = 0; i < node.outputs.size(); ++i)
    outputs.push_back(definition->TypeOfOutput(node, i, inputs));
  return outputs;
}

Types OutputsOfGraph(Graph& graph, const Types& inputs, const OpRegistry& ops) {
  Types types;
  for (const Value& value : graph.values)
    types.push_back(value.constant ? std::optional(value.constant->dtype()) : std::nullopt);
  for (size_t i = 0; i < inputs.size(); ++i) types[graph.inputs[i]] = inputs[i];
  for (Node& node : graph.nodes) {
    Types operands;
    for (const ValueId input : node.inputs)
      operands.push_back(input == kAbsent ? std::nullopt : types[input]);
    const Types results = OutputsOfNode(node, operands, ops);
    for (size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i) {
      if (node.outputs[i] != kAbsent) types[node.outputs[i]] = results[i];
    }
  }
  Types outputs;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::optional<DType> inferred = types[graph.outputs[i]];
    TensorSpec& spec = graph.output_specs[i];
    outputs.push_back(!inferred && spec.has_dtype ? spec.dtype : inferred);
    if (spec.has_dtype || !inferred) continue;
    spec.dtype = *inferred;
    spec.has_dtype = true;
  }
  return outputs;
}

}  // namespace

void InferOutputTypes(Graph& graph, const OpRegistry& ops) {
  Types inputs;
  for (const TensorSpec& spec : graph.input_specs) inputs.emplace_back(spec.dtype);
  OutputsOfGraph(graph, inputs, ops);
}

}  // namespace sluice
