// torch.chunk and torch.unbind export as a sequence that is read at fixed places. As slices, the
// parts stay in the plan of the nodes around them.

#include <algorithm>

#include "core/passes/loading.h"
#include "core/passes/wiring.h"

namespace sluice {

void BypassSequences(Graph& graph) {
  if (std::ranges::count(graph.nodes, "SequenceAt", &Node::op) == 0) return;
  const Wiring wiring(graph);
  for (Node& node : graph.nodes) {
    if (node.op != "SequenceAt" || !graph.values[node.inputs[1]].constant) continue;
    const Node* split = wiring.MadeBy(node.inputs[0], "SplitToSequence");
    if (split == nullptr) continue;
    node.inputs = {split->inputs[0], node.inputs[1], InputOf(*split, 1)};
    node.attributes = split->attributes;
    node.recast_as = "PartOfSplit";
  }
  RemoveUnused(graph);
}

}  // namespace sluice
