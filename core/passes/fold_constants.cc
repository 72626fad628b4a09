#include <algorithm>

#include "core/passes/passes.h"
#include "core/plan/specializer.h"

namespace sluice {
namespace {

// `renamed` is all kAbsent, before and after.
void TryToFold(Graph& graph, const Node& node, std::vector<ValueId>& renamed,
               const Environment& environment, Team& team) {
  Specializer specializer(environment, team);
  // A node that fails stays, and reports its error only if a run reaches it.
  const bool defined = Catching([&] { specializer.AddNode(graph, node, renamed); }).ok();
  for (const ValueId input : node.inputs) {
    if (input != kAbsent) renamed[input] = kAbsent;
  }
  for (const ValueId output : node.outputs) {
    if (output == kAbsent) continue;
    const ValueId result = std::exchange(renamed[output], kAbsent);
    if (defined) graph.values[output].constant = specializer.operand(result).constant;
  }
}

}  // namespace

void FoldConstants(Graph& graph, const Environment& environment, Team& team) {
  const auto is_known = [&](ValueId value) {
    return value == kAbsent || graph.values[value].constant;
  };
  std::vector<ValueId> renamed(graph.values.size(), kAbsent);
  for (Node& node : graph.nodes) {
    if (!std::ranges::all_of(node.inputs, is_known)) continue;
    TryToFold(graph, node, renamed, environment, team);
    if (std::ranges::all_of(node.outputs, is_known)) {
      node.outputs.clear();
      continue;
    }
    for (const ValueId output : node.outputs) {
      if (output != kAbsent) graph.values[output].constant.reset();
    }
  }
  RemoveUnused(graph);
}

}  // namespace sluice
