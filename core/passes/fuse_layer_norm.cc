// (x - mean) / sqrt(variance + epsilon) * scale + bias, as exporters spell it before opset 17.

#include "core/passes/matcher.h"
#include "core/passes/passes.h"

namespace sluice {
namespace {

// The value whose rows this one has the means of; or kAbsent.
ValueId MeanOf(const Matcher& graph, ValueId value) {
  const Operation* mean = graph.Producer(value, "ReduceMean");
  if (mean == nullptr || graph.shape(value).empty()) return kAbsent;
  Shape kept = graph.shape(mean->inputs[0]);
  kept.back() = 1;
  return kept == graph.shape(value) ? mean->inputs[0] : kAbsent;
}

// The x of x - mean(x); or kAbsent.
ValueId CentredFrom(const Matcher& graph, ValueId value) {
  const Operation* difference = graph.Producer(value, "Sub");
  if (difference == nullptr || MeanOf(graph, difference->inputs[1]) != difference->inputs[0])
    return kAbsent;
  return difference->inputs[0];
}

bool IsVariance(const Matcher& graph, ValueId value, ValueId x) {
  const ValueId squares = MeanOf(graph, value);
  const Operation* square = squares == kAbsent ? nullptr : graph.Producer(squares, "Mul");
  return square != nullptr && square->inputs[0] == square->inputs[1] &&
         CentredFrom(graph, square->inputs[0]) == x;
}

struct Standardized {
  ValueId x;
  float epsilon;
};

std::optional<Standardized> MatchStandardized(const Matcher& graph, ValueId value) {
  const Operation* quotient = graph.SoleProducer(value, "Div");
  if (quotient == nullptr) return std::nullopt;
  const ValueId x = CentredFrom(graph, quotient->inputs[0]);
  const Operation* root = graph.Producer(quotient->inputs[1], "Sqrt");
  const Operation* sum = root == nullptr ? nullptr : graph.Producer(root->inputs[0], "Add");
  if (x == kAbsent || sum == nullptr || graph.type(x).dtype != DType::kFloat32 ||
      graph.shape(x) != graph.shape(value)) {
    return std::nullopt;
  }
  for (const auto& [variance, addend] : EitherWay(*sum)) {
    const std::optional<double> epsilon = graph.Number(addend);
    if (epsilon && IsVariance(graph, variance, x))
      return Standardized{x, static_cast<float>(*epsilon)};
  }
  return std::nullopt;
}

}  // namespace

void FuseLayerNorm(TypedGraph& graph, const Registry& registry) {
  Matcher matcher(graph);
  const OpRow& row = *registry.Find("LayerNormalization");
  for (Operation& last : graph.operations) {
    const bool scales = last.row->name == "Mul";
    if (!scales && last.row->name != "Add") continue;
    for (const auto& [value, parameter] : EitherWay(last)) {
      if (matcher.shape(value).empty() ||
          matcher.shape(parameter) != Shape{matcher.shape(value).back()})
        continue;
      if (const auto found = scales ? MatchStandardized(matcher, value) : std::nullopt) {
        matcher.Replace(last, row, {found->x, parameter}, Attributes{{"epsilon", found->epsilon}});
        break;
      }
      const Operation* norm = matcher.SoleProducer(value, row.name);
      if (!scales && norm != nullptr && norm->inputs.size() == 2 &&
          matcher.shape(norm->inputs[1]).size() == 1) {
        matcher.Replace(last, row, {norm->inputs[0], norm->inputs[1], parameter},
                        norm->node->attributes);
        break;
      }
    }
  }
  graph.RemoveUnused();
}

}  // namespace sluice
