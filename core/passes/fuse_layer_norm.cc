// (x - mean) / sqrt(variance + epsilon) * scale + bias, as exporters spell it before opset 17.

#include <algorithm>

#include "core/ops/standard/normalizations.h"
#include "core/passes/patterns.h"

namespace sluice {
namespace {

constexpr std::string_view kName = "LayerNormalization";

// The x of mean(x); or kNoVertex.
Vertex MeanOf(const Outline& graph, Vertex mean) {
  return graph.Is(mean, "ReduceMean") ? graph.inputs(mean)[0] : kNoVertex;
}

// The x of x - mean(x); or kNoVertex.
Vertex CentredFrom(const Outline& graph, Vertex difference) {
  if (!graph.Is(difference, "Sub")) return kNoVertex;
  const Outline::Vertices& terms = graph.inputs(difference);
  return MeanOf(graph, terms[1]) == terms[0] ? terms[0] : kNoVertex;
}

bool IsVariance(const Outline& graph, Vertex vertex, Vertex x) {
  const Vertex square = MeanOf(graph, vertex);
  return graph.Is(square, "Mul") && graph.inputs(square)[0] == graph.inputs(square)[1] &&
         CentredFrom(graph, graph.inputs(square)[0]) == x;
}

struct Standardized {
  Vertex x;
  float epsilon;
};

std::optional<Standardized> MatchStandardized(const Outline& graph, Vertex quotient) {
  if (!graph.Is(quotient, "Div")) return std::nullopt;
  const Vertex x = CentredFrom(graph, graph.inputs(quotient)[0]);
  const Vertex root = graph.inputs(quotient)[1];
  const Vertex sum = graph.Is(root, "Sqrt") ? graph.inputs(root)[0] : kNoVertex;
  if (x == kNoVertex || !graph.Is(sum, "Add")) return std::nullopt;
  for (const auto& [variance, addend] : graph.EitherWay(sum)) {
    const std::optional<double> epsilon = graph.Number(addend);
    if (epsilon && IsVariance(graph, variance, x))
      return Standardized{x, static_cast<float>(*epsilon)};
  }
  return std::nullopt;
}

bool IsOneRowOf(Operand parameter, Operand x) {
  return x.rank() > 0 && parameter.shape() == Shape{x.shape().back()};
}

void Group(Regrouping& graph, const std::vector<Vertex>& members, const ops::LayerNorm& norm) {
  Operands inputs = {norm.input, norm.scale};
  if (norm.bias) inputs.push_back(norm.bias);
  graph.Group(members, {.op = kName,
                        .origin = graph[members.back()].origin,
                        .shown_as = kName,
                        .parameters = Parameters::Of(norm),
                        .inputs = std::move(inputs)});
}

void GroupSpelled(Regrouping& graph, const std::vector<Vertex>& members, Standardized standardized,
                  Vertex scale) {
  const Operand x = graph.value(standardized.x);
  if (!IsOneRowOf(graph.value(scale), x) || graph.value(members.back()).shape() != x.shape())
    return;
  Shape means = x.shape();
  means.back() = 1;
  const auto fits = [&](Vertex member) {
    return graph.IsSingle(member) &&
           (!graph.outline().Is(member, "ReduceMean") || graph.value(member).shape() == means);
  };
  if (!std::ranges::all_of(members, fits)) return;
  Group(graph, members,
        {{x.type()}, x, graph.value(scale), {}, x.rank() - 1, standardized.epsilon});
}

void GroupWithBias(Regrouping& graph, Vertex norm, Vertex sum, Vertex bias) {
  const auto* unbiased = graph.As<ops::LayerNorm>(norm);
  if (unbiased == nullptr || unbiased->bias || !unbiased->is_plain() ||
      unbiased->scale.rank() != 1 || !IsOneRowOf(graph.value(bias), unbiased->input) ||
      !graph.IsSingle(sum)) {
    return;
  }
  ops::LayerNorm biased = *unbiased;
  biased.bias = graph.value(bias);
  Group(graph, {norm, sum}, biased);
}

}  // namespace

void MatchLayerNorms(const Outline& graph, std::vector<Match>& matches) {
  for (Vertex last = 0; last < graph.computations(); ++last) {
    bool is_norm = graph.Is(last, kName);
    for (size_t side = 0; side < 2 && !is_norm && graph.Is(last, "Mul"); ++side) {
      const auto [quotient, scale] = graph.EitherWay(last)[side];
      const std::optional<Standardized> found = MatchStandardized(graph, quotient);
      if (!found) continue;
      std::vector<Vertex> members = graph.Between({found->x, scale}, last);
      // The scale may be no member, as it would be in a square.
      if (members.empty() || std::ranges::count(members, quotient) == 0) continue;
      matches.emplace_back([members = std::move(members), found = *found, scale](
                               Regrouping& typed) { GroupSpelled(typed, members, found, scale); });
      is_norm = true;
    }
    if (!is_norm || !graph.IsReadOnce(last)) continue;
    const Vertex sum = graph.readers(last)[0];
    if (!graph.Is(sum, "Add")) continue;
    const Vertex bias = graph.inputs(sum)[graph.inputs(sum)[0] == last ? 1 : 0];
    matches.emplace_back([=](Regrouping& typed) { GroupWithBias(typed, last, sum, bias); });
  }
}

}  // namespace sluice
