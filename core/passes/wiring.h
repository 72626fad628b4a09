// Who makes and who reads each value of a graph as it was loaded. It points into the graph, and
// does not follow changes to it.

#pragma once

#include <string_view>
#include <vector>

#include "core/graph/graph.h"

namespace sluice {

class Wiring {
 public:
  explicit Wiring(Graph& graph) : makers_(graph.values.size()), readers_(graph.values.size()) {
    for (const ValueId output : graph.outputs) readers_[output].push_back(nullptr);
    for (Node& node : graph.nodes) {
      for (const ValueId input : node.inputs) {
        if (input != kAbsent) readers_[input].push_back(&node);
      }
      for (const ValueId output : node.outputs) {
        if (output != kAbsent) makers_[output] = &node;
      }
    }
  }

  Node* MakerOf(ValueId value) const { return value == kAbsent ? nullptr : makers_[value]; }

  // Null unless a node of that op, as the file has it, makes the value.
  Node* MadeBy(ValueId value, std::string_view op) const {
    Node* maker = MakerOf(value);
    return maker != nullptr && maker->op == op && maker->recast_as.empty() ? maker : nullptr;
  }

  // Once for each input, and null for an output of the graph.
  const std::vector<Node*>& readers(ValueId value) const { return readers_[value]; }

  Node* SoleReader(ValueId value) const {
    return value != kAbsent && readers_[value].size() == 1 ? readers_[value][0] : nullptr;
  }

 private:
  std::vector<Node*> makers_;
  std::vector<std::vector<Node*>> readers_;
};

// kAbsent if the node's list stops short of it.
inline ValueId InputOf(const Node& node, size_t index) {
  return index < node.inputs.size() ? node.inputs[index] : kAbsent;
}

inline ValueId AddValue(Graph& graph, Value value = {}) {
  graph.values.push_back(std::move(value));
  return static_cast<ValueId>(graph.values.size()) - 1;
}

}  // namespace sluice
