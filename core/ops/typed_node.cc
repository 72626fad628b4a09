#include "core/ops/typed_node.h"

#include <algorithm>

#include "core/graph/onnx_types.h"
#include "core/ops/definition.h"
#include "core/ops/graph_writer.h"

namespace sluice {
namespace {

Operand Bind(const Node& node, const OpDefinition::InputSpec& input, const TypedValue* value) {
  const DTypeSet types = input.traits.types.value_or(kAllTypes);
  if (value != nullptr && !types.contains(value->type.dtype))
    Unsupported(node.op, " of ", value->type.dtype, "; its input ", input.name, " takes ", types);
  return Operand(value, input.name);
}

}  // namespace

TypedNode::TypedNode(const OpDefinition& definition, const Node& node,
                     std::span<const TypedValue* const> inputs, GraphWriter* writer)
    : definition_(&definition), node_(&node), writer_(writer) {
  if (!inputs.empty()) inputs = inputs.first(inputs.size() - node.captures);
  operands_.reserve(std::max(inputs.size(), definition.inputs().size()));
  auto next = inputs.begin();
  for (const OpDefinition::InputSpec& input : definition.inputs()) {
    if (input.traits.is(kVariadic)) {
      while (next != inputs.end()) operands_.push_back(Bind(node, input, *next++));
      break;
    }
    const bool given = next != inputs.end() && definition.Covers(input.traits, node.opset);
    operands_.push_back(Bind(node, input, given ? *next++ : nullptr));
  }
}

bool TypedNode::Wants(std::string_view output) const {
  const auto& declared = definition_->outputs();
  const auto index =
      std::ranges::find(declared, output, &OpDefinition::OutputSpec::name) - declared.begin();
  return index < outputs() && node_->outputs[index] != kAbsent;
}

Operand TypedNode::Constant(Tensor tensor) const { return writer_->AddConstant(std::move(tensor)); }

bool TypedNode::Has(std::string_view attribute) const { return FindGiven(attribute) != nullptr; }

Ints TypedNode::IntsOf(Operand input, std::string_view attribute) const {
  return input ? input.ints() : GetOr(attribute, Ints());
}

DType TypedNode::Type(std::string_view attribute, DType fallback, DTypeSet allowed) const {
  const auto code = GetOr<int64_t>(attribute, 0);
  if (code == 0) return fallback;
  const std::optional<DType> dtype = DTypeFromOnnx(code);
  if (!dtype || !allowed.contains(*dtype)) Unsupported("element type ", OnnxTypeName(code));
  return *dtype;
}

int TypedNode::Choice(std::string_view attribute,
                      std::initializer_list<std::string_view> choices) const {
  const Attribute* found = FindGiven(attribute);
  if (found == nullptr || std::get<std::string>(*found).empty()) {
    const Attribute* fallback = definition_->DefaultOf(attribute, opset());
    if (fallback != nullptr) found = fallback;
  }
  if (found == nullptr) return 0;
  const auto& text = std::get<std::string>(*found);
  const auto* choice = std::ranges::find(choices, text);
  if (choice != choices.end()) return static_cast<int>(choice - choices.begin());
  Invalid("the attribute '", attribute, "' is '", text, "': expected one of ",
          absl::StrJoin(choices, ", "));
}

Subgraph TypedNode::Body(std::string_view attribute) const {
  int first = static_cast<int>(node_->inputs.size()) - node_->captures;
  for (const auto& [name, value] : node_->attributes) {
    if (name == attribute) break;
    if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&value))
      first += (*body)->captures;
  }
  return {attribute, Get<std::shared_ptr<const Graph>>(attribute).get(), first};
}

const Attribute* TypedNode::FindGiven(std::string_view attribute) const {
  for (const auto& [name, value] : node_->attributes) {
    if (name == attribute) return &value;
  }
  return nullptr;
}

const Attribute* TypedNode::Find(std::string_view attribute) const {
  const Attribute* given = FindGiven(attribute);
  return given != nullptr ? given : definition_->DefaultOf(attribute, opset());
}

const Attribute& TypedNode::ValueOf(std::string_view attribute) const {
  const Attribute* found = Find(attribute);
  Require(found != nullptr, "the attribute '", attribute, "' is missing");
  return *found;
}

}  // namespace sluice
