#include <algorithm>

#include "core/ops/compact.h"
#include "core/passes/loading.h"
#include "core/planner/specializer.h"
#include "core/threading/checkpoint.h"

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

// Of a node whose inputs are constants.
bool Widens(const Graph& graph, const Node& node) {
  if (node.op != "Cast") return node.op.ends_with("DequantizeLinear");
  const Tensor& source = graph.values[node.inputs[0]].constant.value();
  return kHalves.contains(source.dtype()) && 2 * source.size() >= kLeastCompactBytes;
}

}  // namespace

void FoldConstants(Graph& graph, const Environment& environment, Team& team, bool spares_widening) {
  const auto is_known = [&](ValueId value) {
    return value == kAbsent || graph.values[value].constant;
  };
  for (Node& node : graph.nodes) {
    if (!std::ranges::all_of(node.inputs, is_known) || (spares_widening && Widens(graph, node)))
      continue;
    if (TryToFold(graph, node, environment, team)) node.outputs.clear();
    OrThrow(Checkpoint());
  }
  RemoveUnused(graph);
}

}  // namespace sluice
