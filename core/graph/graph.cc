#include "core/graph/graph.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"

namespace sluice {

std::string Describe(const Node& node) {
  return absl::StrCat("node '", node.name, "' (", node.op, ")");
}

void RemoveUnused(Graph& graph) {
  std::vector<bool> used(graph.values.size());
  const auto is_used = [&](ValueId value) { return value != kAbsent && used[value]; };
  for (const ValueId output : graph.outputs) used[output] = true;
  for (Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, is_used)) {
      node.outputs.clear();
      continue;
    }
    for (const ValueId input : node.inputs) {
      if (input != kAbsent) used[input] = true;
    }
  }
  std::erase_if(graph.nodes, [](const Node& node) { return node.outputs.empty(); });
  for (size_t value = 0; value < used.size(); ++value) {
    if (!used[value]) graph.values[value].constant.reset();
  }
}

}  // namespace sluice
