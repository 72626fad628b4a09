#include "core/ops/definition.h"

#include <algorithm>
#include <array>

#include "core/graph/onnx_types.h"

namespace sluice {
namespace {

constexpr auto kKindNames = std::to_array<std::string_view>(
    {"an integer", "a float", "a string", "a list of integers", "a list of floats",
     "a list of strings", "a tensor", "a graph"});

// The input or output that a node of `opset` lists at `index`.
template <class Spec>
const Spec* At(const OpDefinition& op, const std::vector<Spec>& specs, size_t index, int opset) {
  for (const Spec& spec : specs) {
    if (op.Covers(spec.traits, opset) && (spec.traits.is(kVariadic) || index-- == 0)) return &spec;
  }
  return nullptr;
}

}  // namespace

OpDefinition::OpDefinition(std::string name, int first_opset)
    : name_(std::move(name)), first_opset_(first_opset) {}

OpDefinition& OpDefinition::Input(std::string_view name, Traits traits) {
  inputs_.push_back({name, traits});
  return *this;
}

OpDefinition& OpDefinition::Output(std::string_view name, Traits traits) {
  return Output(name, TypeSource(), traits);
}

OpDefinition& OpDefinition::Output(std::string_view name, DType dtype, Traits traits) {
  return Output(name, TypeSource{.dtype = dtype}, traits);
}

OpDefinition& OpDefinition::Output(std::string_view name, TypeSource type, Traits traits) {
  outputs_.push_back({name, type, traits});
  return *this;
}

OpDefinition& OpDefinition::Attribute(std::string_view name, sluice::Attribute fallback,
                                      Traits traits) {
  const auto kind = static_cast<AttributeKind>(fallback.index());
  attributes_.push_back({name, kind, std::move(fallback), traits});
  return *this;
}

OpDefinition& OpDefinition::Attribute(std::string_view name, AttributeKind kind, Traits traits) {
  attributes_.push_back({name, kind, std::nullopt, traits});
  return *this;
}

OpDefinition& OpDefinition::InFloat32() {
  behaviour_.expands_in_float32 = true;
  return *this;
}

OpDefinition& OpDefinition::SizedByData() {
  behaviour_.sized_by_data = true;
  return *this;
}

OpDefinition& OpDefinition::Extends(std::string_view input, std::string_view output) {
  std::ranges::find(outputs_, output, &OutputSpec::name)->extends = input;
  return *this;
}

OpDefinition& OpDefinition::Random() {
  behaviour_.random = true;
  return *this;
}

OpDefinition& OpDefinition::ComputedBy(std::string_view op) {
  behaviour_.computed_by = op;
  return *this;
}

OpDefinition& OpDefinition::AnyAttributes() {
  behaviour_.any_attributes = true;
  return *this;
}

size_t OpDefinition::main_input() const {
  const auto typed = std::ranges::find_if(
      inputs_, [](const InputSpec& input) { return input.traits.types.has_value(); });
  return typed == inputs_.end() ? 0 : typed - inputs_.begin();
}

bool OpDefinition::Covers(const Traits& traits, int opset) const {
  opset = std::max(opset, first_opset_);
  return opset >= traits.since && opset < traits.before;
}

const OpDefinition::InputSpec* OpDefinition::InputAt(size_t index, int opset) const {
  return At(*this, inputs_, index, opset);
}

const OpDefinition::AttributeSpec* OpDefinition::FindAttribute(std::string_view name,
                                                               int opset) const {
  for (const AttributeSpec& attribute : attributes_) {
    if (attribute.name == name && Covers(attribute.traits, opset)) return &attribute;
  }
  return nullptr;
}

const Attribute* OpDefinition::DefaultOf(std::string_view attribute, int opset) const {
  const AttributeSpec* declared = FindAttribute(attribute, opset);
  return declared != nullptr && declared->fallback ? &*declared->fallback : nullptr;
}

size_t OpDefinition::PlaceOfInput(const Node& node, std::string_view name) const {
  size_t place = 0;
  for (; place < node.inputs.size(); ++place) {
    const InputSpec* input = InputAt(place, node.opset);
    if (input != nullptr && input->name == name && node.inputs[place] != kAbsent) break;
  }
  return place;
}

ValueId OpDefinition::ExtendedBy(const Node& node, size_t output) const {
  const OutputSpec* spec = At(*this, outputs_, output, node.opset);
  if (spec == nullptr || spec->extends.empty()) return kAbsent;
  const size_t place = PlaceOfInput(node, spec->extends);
  return place < node.inputs.size() ? node.inputs[place] : kAbsent;
}

std::optional<DType> OpDefinition::TypeOfOutput(
    const Node& node, size_t index, std::span<const std::optional<DType>> inputs) const {
  const OutputSpec* output = At(*this, outputs_, index, node.opset);
  if (output == nullptr || output->type.unknown) return std::nullopt;
  const TypeSource& source = output->type;
  if (source.of_attributes != nullptr) return source.of_attributes({*this, node});
  const auto given =
      std::ranges::find(node.attributes, source.attribute, &Attributes::value_type::first);
  if (const sluice::Attribute* value = given != node.attributes.end()
                                           ? &given->second
                                           : DefaultOf(source.attribute, node.opset)) {
    if (const auto* tensor = std::get_if<Tensor>(value)) return tensor->dtype();
    if (const auto* code = std::get_if<int64_t>(value); code != nullptr && *code != 0)
      return DTypeFromOnnx(*code);
  }
  if (const size_t place = PlaceOfInput(node, source.input); place < inputs.size())
    return inputs[place];
  if (source.dtype || inputs_.empty()) return source.dtype;
  const size_t place = PlaceOfInput(node, inputs_[main_input()].name);
  return place < inputs.size() ? inputs[place] : std::nullopt;
}

void OpDefinition::Check(const Node& node) const {
  CheckOperands(node);
  if (!behaviour_.any_attributes) CheckAttributes(node);
  if (behaviour_.prepare && !node.prepared) node.prepared = behaviour_.prepare({*this, node});
}

void OpDefinition::CheckOperands(const Node& node) const {
  const auto given = std::span(node.inputs).first(node.inputs.size() - node.captures);
  size_t index = 0;
  bool variadic = false;
  for (const InputSpec& input : inputs_) {
    if (!Covers(input.traits, node.opset)) continue;
    Require(input.traits.is(kOptional) || (index < given.size() && given[index] != kAbsent),
            "the input ", input.name, " is missing");
    variadic = input.traits.is(kVariadic);
    for (size_t each = index; variadic && each < given.size(); ++each)
      Require(given[each] != kAbsent, "input ", each, " is missing");
    ++index;
  }
  Require(variadic || std::ranges::all_of(given.subspan(std::min(index, given.size())),
                                          [](ValueId input) { return input == kAbsent; }),
          "it has ", given.size(), " inputs: expected at most ", index);

  if (!outputs_.empty() && outputs_.back().traits.is(kVariadic)) return;
  for (size_t extra = outputs_.size(); extra < node.outputs.size(); ++extra) {
    Require(node.outputs[extra] == kAbsent, "it has ", node.outputs.size(),
            " outputs: expected at most ", outputs_.size());
  }
}

void OpDefinition::CheckAttributes(const Node& node) const {
  for (const auto& [name, value] : node.attributes) {
    if (name.starts_with("__")) continue;  // ONNX leaves these to tools.
    const AttributeSpec* declared = FindAttribute(name, node.opset);
    if (declared == nullptr) {
      std::vector<std::string_view> known;
      for (const AttributeSpec& attribute : attributes_) {
        if (Covers(attribute.traits, node.opset)) known.push_back(attribute.name);
      }
      Invalid("the attribute '", name, "' is unknown: in opset ", node.opset, ", ", name_, " has ",
              known.empty() ? "none" : absl::StrJoin(known, ", "));
    }
    const auto kind = static_cast<size_t>(declared->kind);
    Require(value.index() == kind, "the attribute '", name, "' has the wrong type: it is ",
            kKindNames[value.index()], ", expected ", kKindNames[kind]);
  }
  for (const AttributeSpec& attribute : attributes_) {
    Require(
        !attribute.traits.is(kRequired) || !Covers(attribute.traits, node.opset) ||
            std::ranges::count(node.attributes, attribute.name, &Attributes::value_type::first) > 0,
        "the attribute '", attribute.name, "' is missing");
  }
}

}  // namespace sluice
