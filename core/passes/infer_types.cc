#include "core/passes/infer_types.h"

#include <algorithm>

namespace sluice {
namespace {

using Types = std::vector<std::optional<DType>>;

Types OutputsOfGraph(const Graph& graph, const Types& inputs, const OpRegistry& ops);

// A Constant has one attribute, of any name.
std::optional<DType> TypeOfConstant(const Node& node) {
  for (const auto& [name, value] : node.attributes) {
    if (const auto* tensor = std::get_if<Tensor>(&value)) return tensor->dtype();
    if (name.starts_with("value_float")) return DType::kFloat32;
    if (name.starts_with("value_int")) return DType::kInt64;
  }
  return std::nullopt;
}

Types OutputsOfBody(const TypedNode& node, std::string_view attribute, Types arguments,
                    const Types& inputs, const OpRegistry& ops) {
  const Subgraph body = node.Body(attribute);
  arguments.resize(body.graph->inputs.size() - body.graph->captures);
  const auto captured = inputs.begin() + body.first_capture;
  arguments.insert(arguments.end(), captured, captured + body.graph->captures);
  return OutputsOfGraph(*body.graph, arguments, ops);
}

Types WithoutFirst(Types types) {
  if (!types.empty()) types.erase(types.begin());
  return types;
}

Types OutputsOfNode(const Node& node, const Types& inputs, const OpRegistry& ops) {
  const OpDefinition* definition = ops.Find(node.op);
  if (definition == nullptr) return {};
  if (node.op == "Constant") return {TypeOfConstant(node)};
  const TypedNode typed(*definition, node);
  if (node.op == "If") return OutputsOfBody(typed, "then_branch", {}, inputs, ops);
  if (node.op == "Scan")
    return OutputsOfBody(typed, "body", node.opset < 9 ? WithoutFirst(inputs) : inputs, inputs,
                         ops);
  if (node.op == "Loop") {
    Types arguments = WithoutFirst(WithoutFirst(inputs));
    arguments.insert(arguments.begin(), {DType::kInt64, DType::kBool});
    return WithoutFirst(OutputsOfBody(typed, "body", arguments, inputs, ops));
  }
  Types outputs;
  for (size_t i = 0; i < node.outputs.size(); ++i)
    outputs.push_back(definition->TypeOfOutput(node, i, inputs));
  return outputs;
}

Types OutputsOfGraph(const Graph& graph, const Types& inputs, const OpRegistry& ops) {
  Types types;
  for (const Value& value : graph.values)
    types.push_back(value.constant ? std::optional(value.constant->dtype()) : std::nullopt);
  for (size_t i = 0; i < inputs.size(); ++i) types[graph.inputs[i]] = inputs[i];
  for (const Node& node : graph.nodes) {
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
    const TensorSpec& declared = graph.output_specs[i];
    outputs.push_back(!inferred && declared.has_dtype ? declared.dtype : inferred);
  }
  return outputs;
}

}  // namespace

void InferOutputTypes(Graph& graph, const OpRegistry& ops) {
  if (std::ranges::all_of(graph.output_specs, &TensorSpec::has_dtype)) return;
  Types inputs;
  for (const TensorSpec& spec : graph.input_specs) inputs.emplace_back(spec.dtype);
  const Types outputs = OutputsOfGraph(graph, inputs, ops);
  for (size_t i = 0; i < outputs.size(); ++i) {
    TensorSpec& spec = graph.output_specs[i];
    if (spec.has_dtype || !outputs[i]) continue;
    spec.dtype = *outputs[i];
    spec.has_dtype = true;
  }
}

}  // namespace sluice
