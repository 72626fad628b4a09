// x Sigmoid(x), and x Clip(x / 6 + 1/2, 0, 1), which is how x HardSigmoid(x) expands.

#include <algorithm>
#include <cmath>

#include "core/ops/elementwise.h"
#include "core/passes/patterns.h"

namespace sluice {
namespace {

bool IsNumber(Operand x, double expected) {
  return x.is_constant() && x.size() == 1 && std::abs(x.number() - expected) <= 1e-6 * expected;
}

bool IsRamp(const Outline& graph, Vertex gate, Vertex x) {
  if (!graph.Is(gate, "Clip")) return false;
  const Vertex sum = graph.inputs(gate)[0];
  if (!graph.Is(sum, "Add")) return false;
  const Vertex product = graph.inputs(sum)[0];
  return graph.Is(product, "Mul") && graph.inputs(product)[0] == x;
}

// An expansion's constants are not the model's own, so the outline lacks their values.
bool HasTheUsualSlope(const Regrouping& graph, const std::vector<Vertex>& ramp) {
  return ramp.size() == 4 && IsNumber(graph[ramp[0]].inputs[1], 1.0 / 6) &&
         IsNumber(graph[ramp[1]].inputs[1], 0.5) && IsNumber(graph[ramp[2]].inputs[1], 0) &&
         IsNumber(graph[ramp[2]].inputs[2], 1);
}

void Group(Regrouping& graph, const std::vector<Vertex>& members, bool hard, Operand x) {
  if (!graph.AreSingle(members) || graph.value(members.back()).shape() != x.shape()) return;
  if (hard && !HasTheUsualSlope(graph, members)) return;
  const std::string_view function = hard ? "HardSwish" : "Swish";
  graph.Group(members, {.op = function,
                        .origin = graph[members.back()].origin,
                        .shown_as = function,
                        .parameters = Parameters::Of(Elementwise::Of(function, {x})),
                        .inputs = {x}});
}

}  // namespace

void MatchSwishes(const Outline& graph, std::vector<Match>& matches) {
  for (Vertex last = 0; last < graph.computations(); ++last) {
    if (!graph.Is(last, "Mul") || graph.dtype(last) != DType::kFloat32) continue;
    for (const auto& [x, gate] : graph.EitherWay(last)) {
      const bool hard = IsRamp(graph, gate, x);
      const bool soft = graph.Is(gate, "Sigmoid") && graph.inputs(gate)[0] == x;
      if (!hard && !soft) continue;
      std::vector<Vertex> members = graph.Between({x}, last);
      if (members.empty()) continue;
      matches.emplace_back([members = std::move(members), hard, x](Regrouping& typed) {
        Group(typed, members, hard, typed.value(x));
      });
    }
  }
}

}  // namespace sluice
