#include <algorithm>

#include "core/passes/loading.h"
#include "core/planner/specializer.h"

namespace sluice {
namespace {

bool TryToFold(Graph& graph, const Node& node, const Environment& environment, Team& team) {
  Specializer specializer(graph, environment, team);
  // A node that fails stays, and reports its error only if a run reaches it.
  if (!Catching([&] { specializer.AddNode(node); }).ok()) return false;
  const auto is_known = [&](ValueId output) {
    return output == kAbsent || specializer.Find(output).is_constant();
  };
  if (!std::ranges::all_of(node.outputs, is_known)) return false;
  for (const ValueId output : node.outputs) {
    if (output != kAbsent)
      graph.values[output].constant = specializer.Find(output).value().constant;
  }
  return true;
}

}  // namespace

void FoldConstants(Graph& graph, const Environment& environment, Team& team,
                   std::string_view spared_op) {
  const auto is_known = [&](ValueId value) {
    return value == kAbsent || graph.values[value].constant;
  };
  for (Node& node : graph.nodes) {
    if (node.op == spared_op) continue;
    if (std::ranges::all_of(node.inputs, is_known) && TryToFold(graph, node, environment, team))
      node.outputs.clear();
  }
  RemoveUnused(graph);
}

}  // namespace sluice
