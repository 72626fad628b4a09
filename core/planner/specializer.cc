#include "core/planner/specializer.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "core/ops/compose.h"
#include "core/ops/restride.h"
#include "core/planner/evaluate.h"
#include "core/planner/placement.h"
#include "core/tensor/storage.h"
#include "core/threading/checkpoint.h"

namespace sluice {
namespace {

// Far above any real model, yet it stops a tiny file from unrolling without end.
constexpr size_t kMaxValues = 4'000'000;

bool IsHalf(Operand x) { return x && kHalves.contains(x.dtype()); }

}  // namespace

TypedValue& Specializer::AddValue(TensorType type) {
  return graph_.values.emplace_back(TypedValue{.type = std::move(type),
                                               .id = static_cast<ValueId>(graph_.values.size()),
                                               .writer = this,
                                               .weights = &environment_.weights});
}

Operand Specializer::AddConstant(Tensor tensor, bool fixed) {
  TypedValue& value = AddValue({tensor.dtype(), tensor.shape()});
  value.constant = std::move(tensor);
  value.is_fixed = fixed;
  return Operand(&value);
}

Operand Specializer::AddConstant(Tensor tensor) { return AddConstant(std::move(tensor), false); }

void Specializer::BindInput(ValueId value, TensorType type) {
  bound_[value] = Operand(&AddValue(std::move(type)));
  graph_.inputs.push_back(bound_[value].id());
}

void Specializer::BindConstant(ValueId value, Tensor tensor) {
  bound_[value] = AddConstant(std::move(tensor));
}

Operand Specializer::Find(ValueId value) {
  if (value == kAbsent) return {};
  Operand& bound = bound_[value];
  if (!bound) bound = AddConstant(model_.values[value].constant.value(), /*fixed=*/true);
  return bound;
}

void Specializer::AddNode(const Node& node) {
  Operands inputs;
  inputs.reserve(node.inputs.size());
  for (const ValueId input : node.inputs) inputs.push_back(Find(input));
  origin_ = &node;
  InContext([&] { return Describe(node); },
            [&] {
              const Operands results = Apply(environment_.ops->DefinitionOf(node), node, inputs);
              for (size_t i = 0; i < node.outputs.size(); ++i) {
                if (node.outputs[i] == kAbsent) continue;
                if (i >= results.size() || !results[i]) Unsupported("output ", i, " of ", node.op);
                bound_[node.outputs[i]] = results[i];
              }
            });
}

FoldMemo::Known Specializer::Peek(ValueId value) const {
  if (const auto found = bound_.find(value); found != bound_.end()) {
    const TypedValue& typed = found->second.value();
    return {typed.type.dtype, typed.type.shape, typed.constant};
  }
  const std::optional<Tensor>& constant = model_.values[value].constant;
  return {constant.value().dtype(), constant.value().shape(), constant};
}

void Specializer::AddNodes(std::span<const Node> nodes) {
  graph_.computations.reserve(nodes.size());
  bound_.reserve(2 * nodes.size());
  FoldMemo memo(environment_.weights, memory_);
  for (const Node& node : nodes) {
    Operand* const same = memo.Find(node, environment_.ops->DefinitionOf(node),
                                    [&](ValueId value) { return Peek(value); });
    if (same != nullptr && *same) {
      bound_[node.outputs[0]] = *same;
      continue;
    }
    AddNode(node);
    if (same == nullptr) continue;
    const Operand result = Find(node.outputs[0]);
    if (result && result.is_constant()) *same = result;
  }
}

TypedGraph Specializer::Finish(std::span<const ValueId> outputs) && {
  for (const ValueId output : outputs) graph_.outputs.push_back(Find(output).id());
  graph_.RemoveUnused();
  return std::move(graph_);
}

Operands Specializer::Emit(std::string_view op, const Operands& inputs, Attributes attributes,
                           int outputs) {
  Node node = {.op = std::string(op),
               .attributes = std::move(attributes),
               .outputs = std::vector<ValueId>(outputs)};
  node.inputs.reserve(inputs.size());
  for (const Operand input : inputs) node.inputs.push_back(input.id());
  const OpDefinition* definition = environment_.ops->Find(op);
  if (definition == nullptr) definition = environment_.ops->FindPrivate(op);
  if (definition == nullptr) Unsupported("the op ", op);
  definition->Check(node);
  return Apply(*definition, node, inputs);
}

Operand Specializer::Derive(std::string_view name, const Operands& sources,
                            absl::FunctionRef<Operand()> compute) {
  if (deriving_) return compute();
  WeightStore& store = environment_.weights;
  std::vector<Tensor> weights;
  for (const Operand source : sources) {
    if (!source.value().is_fixed || !store.Owns(*source.value().constant)) return compute();
    weights.push_back(*source.value().constant);
  }
  std::optional<Tensor> derived = store.FindDerived(name, weights);
  if (!derived) {
    deriving_ = true;
    derived = store.AddDerived(name, weights, compute().value().constant.value());
    deriving_ = false;
  }
  return AddConstant(*std::move(derived), /*fixed=*/true);
}

TypedNode Specializer::WithOperands(const OpDefinition& definition, const Node& node,
                                    const Operands& inputs) {
  absl::InlinedVector<const TypedValue*, 8> values;
  for (const Operand input : inputs) values.push_back(input ? &input.value() : nullptr);
  return {definition, node, values, this};
}

Operands Specializer::Apply(const OpDefinition& definition, const Node& node,
                            const Operands& inputs) {
  OrThrow(Checkpoint());
  if (graph_.values.size() > kMaxValues) Unsupported("a plan of over ", kMaxValues, " values");
  const OpDefinition::Behaviour& behaviour = definition.behaviour();
  if (behaviour.sized_by_data) Unsupported(node.op, " inside an expansion");
  const TypedNode typed = WithOperands(definition, node, inputs);
  if (behaviour.rewrite) {
    if (Results results = behaviour.rewrite(typed); !results.values.empty())
      return std::move(results.values);
  }
  if (behaviour.rule) {
    Computation computation = {.op = definition.name(),
                               .origin = origin_,
                               .parameters = behaviour.rule(typed),
                               .inputs = inputs};
    std::erase(computation.inputs, Operand());
    CheckSizes(computation.parameters.outputs());
    if (!computation.needs_no_kernel()) CollectOffers(computation, environment_);
    if (!behaviour.expand || computation.needs_no_kernel() ||
        std::ranges::any_of(computation.offers, &Offer::accepts)) {
      const bool folds =
          !behaviour.random && std::ranges::all_of(computation.inputs, &Operand::is_constant);
      return folds ? Fold(computation) : Append(std::move(computation));
    }
  }
  if (behaviour.expands_in_float32 && std::ranges::any_of(inputs, IsHalf))
    return ExpandInFloat32(definition, node, inputs);
  return behaviour.expand(typed).values;
}

Operands Specializer::ExpandInFloat32(const OpDefinition& definition, const Node& node,
                                      const Operands& inputs) {
  Operands wide;
  std::vector<std::optional<DType>> types;
  for (const Operand input : inputs) {
    wide.push_back(IsHalf(input) ? Cast(input, DType::kFloat32) : input);
    types.push_back(input ? std::optional(input.dtype()) : std::nullopt);
  }
  Operands results = definition.behaviour().expand(WithOperands(definition, node, wide)).values;
  for (size_t i = 0; i < results.size(); ++i) {
    const std::optional<DType> dtype = definition.TypeOfOutput(node, i, types);
    if (results[i] && dtype && kHalves.contains(*dtype)) results[i] = Cast(results[i], *dtype);
  }
  return results;
}

Operands Specializer::Fold(const Computation& computation) {
  // Another order of all of a weight's elements is as fixed as the weight.
  const auto* view = computation.parameters.As<Restride>();
  const bool fixed = view != nullptr && view->source.value().is_fixed &&
                     view->source.size() == Product(view->outputs[0].shape);
  Operands results;
  for (Tensor& result : Evaluate(computation, environment_, team_))
    results.push_back(AddConstant(std::move(result), fixed));
  return results;
}

Operands Specializer::Append(Computation computation) {
  Operands results;
  for (const TensorType& output : computation.parameters.outputs())
    computation.outputs.push_back(results.emplace_back(&AddValue(output)).id());
  graph_.computations.push_back(std::move(computation));
  return results;
}

}  // namespace sluice
