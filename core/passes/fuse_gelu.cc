// x/2 (1 + erf(x/√2)), and x/2 (1 + tanh(√(2/π) (x + 0.044715 x³))), with factors in any order.

#include <cmath>
#include <numbers>

#include "core/passes/matcher.h"
#include "core/passes/passes.h"

namespace sluice {
namespace {

struct Factors {
  double coefficient = 1;
  std::vector<ValueId> values;

  // Exporters write the constants with seven digits or more.
  bool Scale(double expected) const { return std::abs(coefficient / expected - 1) < 1e-6; }
  bool Are(double expected, const std::vector<ValueId>& others) const {
    return Scale(expected) && values == others;
  }
};

bool IsProduct(const Matcher& graph, const Operation& operation) {
  return operation.row->name == "Mul" ||
         (operation.row->name == "Div" && graph.Number(operation.inputs[1]));
}

// It stops at x, which the formula reads more than once.
void Collect(const Matcher& graph, const Operation& product, int depth, Factors& factors) {
  for (size_t i = 0; i < 2; ++i) {
    const ValueId value = product.inputs[i];
    const Operation* inner = graph.SoleProducer(value);
    // Extreme constants might cancel here, and overflow in the graph.
    if (const std::optional<double> number = graph.Number(value);
        number && *number > 0.01 && *number < 100) {
      factors.coefficient *= i == 1 && product.row->name == "Div" ? 1 / *number : *number;
    } else if (depth > 0 && inner != nullptr && IsProduct(graph, *inner)) {
      Collect(graph, *inner, depth - 1, factors);
    } else {
      factors.values.push_back(value);
    }
  }
}

Factors FactorsOf(const Matcher& graph, const Operation* product) {
  Factors factors;
  if (product != nullptr && IsProduct(graph, *product)) Collect(graph, *product, 3, factors);
  return factors;
}

Factors FactorsOf(const Matcher& graph, ValueId value) {
  return FactorsOf(graph, graph.SoleProducer(value));
}

bool IsTanhArgument(const Matcher& graph, ValueId value, ValueId x) {
  const Factors scaled = FactorsOf(graph, value);
  if (scaled.values.size() != 1 || !scaled.Scale(std::numbers::sqrt2 * std::numbers::inv_sqrtpi))
    return false;
  const Operation* sum = graph.SoleProducer(scaled.values[0], "Add");
  return sum != nullptr && std::ranges::any_of(EitherWay(*sum), [&](const auto& terms) {
           return terms.first == x && FactorsOf(graph, terms.second).Are(0.044715, {x, x, x});
         });
}

// The "approximate" attribute of the Gelu whose gate this is.
std::optional<std::string> KindOfGate(const Matcher& graph, ValueId gate, ValueId x) {
  const Operation* sum = graph.SoleProducer(gate, "Add");
  if (sum == nullptr) return std::nullopt;
  for (const auto& [one, curve] : EitherWay(*sum)) {
    if (graph.Number(one) != 1) continue;
    const Operation* erf = graph.SoleProducer(curve, "Erf");
    if (erf != nullptr && FactorsOf(graph, erf->inputs[0]).Are(std::numbers::sqrt2 / 2, {x}))
      return "none";
    const Operation* tanh = graph.SoleProducer(curve, "Tanh");
    if (tanh != nullptr && IsTanhArgument(graph, tanh->inputs[0], x)) return "tanh";
  }
  return std::nullopt;
}

}  // namespace

void FuseGelu(TypedGraph& graph, const Registry& registry) {
  Matcher matcher(graph);
  for (Operation& last : graph.operations) {
    const Factors factors = FactorsOf(matcher, &last);
    if (factors.values.size() != 2 || factors.coefficient != 0.5) continue;
    for (size_t i = 0; i < 2; ++i) {
      const ValueId x = factors.values[i];
      if (matcher.type(x).dtype != DType::kFloat32 ||
          matcher.shape(x) != matcher.shape(last.outputs[0]))
        continue;
      if (const std::optional<std::string> kind = KindOfGate(matcher, factors.values[1 - i], x)) {
        matcher.Replace(last, *registry.Find("Gelu"), {x}, Attributes{{"approximate", *kind}});
        break;
      }
    }
  }
  graph.RemoveUnused();
}

}  // namespace sluice
