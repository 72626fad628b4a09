// Builds a TypedGraph, node by node. Throws an Error that names the node at fault.

#pragma once

#include <memory_resource>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/ops/graph_writer.h"
#include "core/planner/fold_memo.h"
#include "core/planner/typed_graph.h"

namespace sluice {

class Specializer final : public GraphWriter {
 public:
  // Its nodes and values are those of `model`.
  Specializer(const Graph& model, const Environment& environment, Team& team)
      : model_(model), environment_(environment), team_(team) {}

  // Each says what a value of the model is. Its own constants need neither.
  void BindInput(ValueId value, TensorType type);
  void BindConstant(ValueId value, Tensor tensor);

  // These bind the outputs.
  void AddNode(const Node& node);
  void AddNodes(std::span<const Node> nodes);

  // What a value of the model has become.
  Operand Find(ValueId value);

  TypedGraph Finish(std::span<const ValueId> outputs) &&;

 private:
  Operand AddConstant(Tensor tensor) override;
  Operands Emit(std::string_view op, const Operands& inputs, Attributes attributes,
                int outputs) override;
  Operand Derive(std::string_view name, const Operands& sources,
                 absl::FunctionRef<Operand()> compute) override;

  FoldMemo::Known Peek(ValueId value) const;
  TypedValue& AddValue(TensorType type);
  Operand AddConstant(Tensor tensor, bool fixed);
  TypedNode WithOperands(const OpDefinition& definition, const Node& node, const Operands& inputs);
  Operands Apply(const OpDefinition& definition, const Node& node, const Operands& inputs);
  Operands ExpandInFloat32(const OpDefinition& definition, const Node& node,
                           const Operands& inputs);
  Operands Fold(const Computation& computation);
  Operands Append(Computation computation);

  const Graph& model_;
  const Environment& environment_;
  Team& team_;
  TypedGraph graph_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<ValueId, Operand> bound_{&memory_};
  const Node* origin_ = nullptr;
  bool deriving_ = false;  // What is derived on the way to something else is not kept.
};

}  // namespace sluice
