// A graph for one set of input shapes: every value has a type, composites are expanded, and what
// depends on constants and shapes alone is folded.

#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "core/registry/registry.h"

namespace sluice {

struct Operation {
  const OpRow* row = nullptr;
  const Node* node = nullptr;    // Has the attributes.
  const Node* origin = nullptr;  // The model's node that it stands for.
  std::vector<const Node*> fused;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  Analysis analysis;
  std::string_view op;  // For reports, if a pass made it another op than its origin.

  bool Has(int input) const { return input < std::ssize(inputs) && inputs[input] != kAbsent; }
  void Absorb(const Operation& other);
};

struct TypedGraph {
  std::deque<Operand> values;
  std::vector<Operation> operations;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;

  // What the operations of expanded composites point into.
  std::deque<Node> emitted_nodes;
  std::vector<std::shared_ptr<const Graph>> inlined_bodies;

  Op OpFor(const Node& node, std::span<const ValueId> operands) const;
  Op OpFor(const Operation& operation) const { return OpFor(*operation.node, operation.inputs); }

  // For each value, how many operands and outputs of the graph name it.
  std::vector<int> CountReaders() const;

  // For each value, the index of the operation that computes it, or -1.
  std::vector<int> FindProducers() const;

  // Removes the operations and constants that no output depends on.
  void RemoveUnused();

  Cost TotalCost() const;
};

}  // namespace sluice
