// Builds a TypedGraph, node by node. Throws an Error that names the node at fault.

#pragma once

#include <span>
#include <vector>

#include "core/plan/environment.h"
#include "core/plan/typed_graph.h"

namespace sluice {

class Specializer final : public Emitter {
 public:
  Specializer(const Environment& environment, Team& team)
      : environment_(environment), team_(team) {}

  ValueId AddInput(TensorType type);
  ValueId AddConstant(Tensor tensor) override;

  // Adds a node of `graph`. `renamed` maps that graph's values to this one's, and gains the
  // node's outputs; it starts as all kAbsent, with the inputs filled in.
  void AddNode(const Graph& graph, const Node& node, std::vector<ValueId>& renamed);
  ValueId Rename(const Graph& graph, ValueId value, std::vector<ValueId>& renamed);

  const Operand& operand(ValueId value) const override { return graph_.values[value]; }

  TypedGraph Finish(std::vector<ValueId> outputs) &&;

 private:
  std::vector<ValueId> Emit(std::string_view op, std::vector<ValueId> inputs, Attributes attributes,
                            int outputs) override;
  std::vector<ValueId> Inline(std::shared_ptr<const Graph> graph,
                              std::span<const ValueId> inputs) override;

  std::vector<ValueId> Apply(const Node& node, std::vector<ValueId> inputs);
  std::vector<ValueId> ApplyWidened(const OpRow& row, const Node& node,
                                    std::vector<ValueId> inputs);
  std::vector<ValueId> Define(const OpRow& row, const Node& node, std::vector<ValueId> inputs);
  std::vector<ValueId> AddOperation(const OpRow& row, const Op& op, std::vector<ValueId> inputs);
  ValueId Cast(ValueId value, DType dtype);

  const Environment& environment_;
  Team& team_;
  TypedGraph graph_;
  const Node* origin_ = nullptr;
};

}  // namespace sluice
