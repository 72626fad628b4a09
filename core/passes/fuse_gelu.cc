// x/2 (1 + erf(x/√2)), and x/2 (1 + tanh(√(2/π) (x + 0.044715 x³))), with factors in any order.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/ops/elementwise.h"
#include "core/passes/patterns.h"

namespace sluice {
namespace {

struct Factors {
  double coefficient = 1;
  std::vector<Vertex> values;

  // Exporters write the constants with seven digits or more.
  bool Scale(double expected) const { return std::abs(coefficient / expected - 1) < 1e-6; }
  bool Are(double expected, const std::vector<Vertex>& others) const {
    return Scale(expected) && values == others;
  }
};

// Extreme constants might cancel here, and overflow in the graph.
std::optional<double> ModerateNumber(const Outline& graph, Vertex vertex) {
  const std::optional<double> number = graph.Number(vertex);
  return number > 0.01 && number < 100 ? number : std::nullopt;
}

bool IsProduct(const Outline& graph, Vertex vertex) {
  return graph.Is(vertex, "Mul") ||
         (graph.Is(vertex, "Div") && ModerateNumber(graph, graph.inputs(vertex)[1]));
}

// It stops at x, which the formula reads more than once.
void Collect(const Outline& graph, Vertex product, int depth, Factors& factors) {
  for (size_t i = 0; i < 2; ++i) {
    const Vertex factor = graph.inputs(product)[i];
    if (const std::optional<double> number = ModerateNumber(graph, factor)) {
      factors.coefficient *= i == 1 && graph.Is(product, "Div") ? 1 / *number : *number;
    } else if (depth > 0 && graph.IsReadOnce(factor) && IsProduct(graph, factor)) {
      Collect(graph, factor, depth - 1, factors);
    } else {
      factors.values.push_back(factor);
    }
  }
}

Factors FactorsOf(const Outline& graph, Vertex vertex) {
  Factors factors;
  if (IsProduct(graph, vertex)) Collect(graph, vertex, 3, factors);
  return factors;
}

bool IsTanhArgument(const Outline& graph, Vertex vertex, Vertex x) {
  const Factors scaled = FactorsOf(graph, vertex);
  return scaled.values.size() == 1 &&
         scaled.Scale(std::numbers::sqrt2 * std::numbers::inv_sqrtpi) &&
         graph.Is(scaled.values[0], "Add") &&
         std::ranges::any_of(graph.EitherWay(scaled.values[0]), [&](const auto& terms) {
           return terms.first == x && FactorsOf(graph, terms.second).Are(0.044715, {x, x, x});
         });
}

// The elementwise function whose gate this is; or empty.
std::string_view FunctionOfGate(const Outline& graph, Vertex gate, Vertex x) {
  if (!graph.Is(gate, "Add")) return "";
  for (const auto& [one, curve] : graph.EitherWay(gate)) {
    if (graph.Number(one) != 1) continue;
    if (graph.Is(curve, "Erf") &&
        FactorsOf(graph, graph.inputs(curve)[0]).Are(std::numbers::sqrt2 / 2, {x})) {
      return "Gelu";
    }
    if (graph.Is(curve, "Tanh") && IsTanhArgument(graph, graph.inputs(curve)[0], x))
      return "GeluTanh";
  }
  return "";
}

void Group(Regrouping& graph, const std::vector<Vertex>& members, std::string_view function,
           Operand x) {
  if (!graph.AreSingle(members) || graph.value(members.back()).shape() != x.shape()) return;
  graph.Group(members, {.op = "Gelu",
                        .origin = graph[members.back()].origin,
                        .shown_as = "Gelu",
                        .parameters = Parameters::Of(Elementwise::Of(function, {x})),
                        .inputs = {x}});
}

}  // namespace

void MatchGelus(const Outline& graph, std::vector<Match>& matches) {
  for (Vertex last = 0; last < graph.computations(); ++last) {
    const Factors factors = FactorsOf(graph, last);
    if (factors.values.size() != 2 || factors.coefficient != 0.5) continue;
    for (size_t i = 0; i < 2; ++i) {
      const Vertex x = factors.values[i];
      const std::string_view function = FunctionOfGate(graph, factors.values[1 - i], x);
      if (function.empty()) continue;
      if (std::vector<Vertex> members = graph.Between({x}, last); !members.empty()) {
        matches.emplace_back([members = std::move(members), function, x](Regrouping& typed) {
          Group(typed, members, function, typed.value(x));
        });
      }
    }
  }
}

}  // namespace sluice
