#include <algorithm>

#include "core/elementwise/formula_loop.h"
#include "core/ops/elementwise.h"
#include "core/passes/patterns.h"

namespace sluice {
namespace {

// More would not keep their tiles in the first-level cache.
constexpr size_t kMaxInputs = 12;

// The follower, computing the producer's result `joint` itself; unless that grows too large.
std::optional<Elementwise> Joined(const Elementwise& producer, Operand joint,
                                  const Elementwise& follower) {
  Operands inputs;
  std::vector<DType> dtypes;
  const auto terms_for = [&](const Operands& operands) {
    std::vector<int> terms;
    for (const Operand operand : operands) {
      const auto term = static_cast<int>(std::ranges::find(inputs, operand) - inputs.begin());
      terms.push_back(operand == joint ? -1 : term);
      if (terms.back() < std::ssize(inputs)) continue;
      inputs.push_back(operand);
      dtypes.push_back(operand.dtype());
    }
    return terms;
  };
  const std::vector<int> producer_terms = terms_for(producer.inputs);
  std::vector<int> follower_terms = terms_for(follower.inputs);

  Formula formula(dtypes);
  std::ranges::replace(follower_terms, -1, formula.Append(producer.formula, producer_terms));
  formula.Append(follower.formula, follower_terms);
  if (formula.terms().size() > FormulaLoop::kMaxTerms || inputs.size() > kMaxInputs)
    return std::nullopt;
  return Elementwise{follower.outputs, std::move(inputs), std::move(formula)};
}

void JoinItsReader(Regrouping& graph, Vertex vertex) {
  const auto* producer = graph.As<Elementwise>(vertex);
  if (producer == nullptr) return;
  const Vertex reader = graph.SoleReader(vertex);
  const auto* follower = graph.As<Elementwise>(reader);
  // A smaller producer would be computed again for each element that it is broadcast to.
  if (follower == nullptr || graph.value(vertex).size() != graph.value(reader).size()) return;
  std::optional<Elementwise> chain = Joined(*producer, graph.value(vertex), *follower);
  if (!chain) return;
  Operands inputs = chain->inputs;
  graph.Group({vertex, reader}, {.origin = graph[reader].origin,
                                 .shown_as = graph[reader].shown_as,
                                 .parameters = Parameters::Of(*std::move(chain)),
                                 .inputs = std::move(inputs)});
}

}  // namespace

// From the last to the first, so that the readers of a value have met before it joins them. The
// stretches between quantised values form first, and so remain where their whole does not pay.
void MatchChains(const Outline& graph, std::vector<Match>& matches) {
  const auto is_formula = [&](Vertex vertex) { return graph.IsFormula(vertex); };
  const auto quantizes = [&](Vertex vertex) { return graph.Is(vertex, "QuantizeLinear"); };
  const auto join = [&](Vertex vertex) {
    matches.emplace_back([vertex](Regrouping& typed) { JoinItsReader(typed, vertex); });
  };
  std::vector<Vertex> links;
  for (Vertex vertex = graph.computations(); vertex-- > 0;) {
    if (is_formula(vertex) && std::ranges::all_of(graph.readers(vertex), is_formula))
      links.push_back(vertex);
  }
  if (std::ranges::any_of(links, quantizes)) {
    for (const Vertex vertex : links) {
      if (!quantizes(vertex)) join(vertex);
    }
  }
  std::ranges::for_each(links, join);
}

}  // namespace sluice
