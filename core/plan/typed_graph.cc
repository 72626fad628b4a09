#include "core/plan/typed_graph.h"

#include <algorithm>
#include <ranges>

namespace sluice {

void Operation::Absorb(const Operation& other) {
  const auto note = [&](const Node* covered) {
    if (covered != origin && std::ranges::count(fused, covered) == 0) fused.push_back(covered);
  };
  note(other.origin);
  std::ranges::for_each(other.fused, note);
}

Op TypedGraph::OpFor(const Node& node, std::span<const ValueId> operands) const {
  std::vector<const Operand*> known;
  known.reserve(operands.size());
  for (const ValueId value : operands) known.push_back(value == kAbsent ? nullptr : &values[value]);
  return {node, std::move(known)};
}

std::vector<int> TypedGraph::CountReaders() const {
  std::vector<int> readers(values.size());
  for (const ValueId output : outputs) ++readers[output];
  for (const Operation& operation : operations) {
    for (const ValueId input : operation.inputs) {
      if (input != kAbsent) ++readers[input];
    }
  }
  return readers;
}

std::vector<int> TypedGraph::FindProducers() const {
  std::vector<int> producers(values.size(), -1);
  for (int index = 0; index < std::ssize(operations); ++index) {
    for (const ValueId output : operations[index].outputs) producers[output] = index;
  }
  return producers;
}

void TypedGraph::RemoveUnused() {
  std::vector<bool> used(values.size());
  for (const ValueId output : outputs) used[output] = true;
  for (Operation& operation : std::views::reverse(operations)) {
    if (std::ranges::none_of(operation.outputs, [&](ValueId output) { return used[output]; })) {
      operation.outputs.clear();
      continue;
    }
    for (const ValueId input : operation.inputs) {
      if (input != kAbsent) used[input] = true;
    }
  }
  std::erase_if(operations, [](const Operation& operation) { return operation.outputs.empty(); });
  for (size_t value = 0; value < used.size(); ++value) {
    if (!used[value]) values[value].constant.reset();
  }
}

Cost TypedGraph::TotalCost() const {
  Cost total;
  for (const Operation& operation : operations) total = total + operation.analysis.cost;
  return total;
}

}  // namespace sluice
