// MatMul, Softmax, MatMul. Exporters scale and mask in many ways, so whatever elementwise formula
// stands on either side of the Softmax comes along.

#include <algorithm>

#include "core/elementwise/formula_loop.h"
#include "core/ops/elementwise.h"
#include "core/ops/standard/groups.h"
#include "core/ops/standard/normalizations.h"
#include "core/passes/patterns.h"

namespace sluice {
namespace {

// A computation, and the elementwise one that follows it, if any.
struct Link {
  Vertex source = kNoVertex;
  Vertex follower = kNoVertex;
};

// The `T` whose result, or a formula of it, is the operand `x` of `reader`.
template <class T>
Link FindLink(const Regrouping& graph, Vertex reader, Operand x) {
  const Vertex nearest = graph.SourceFor(reader, x);
  if (graph.As<T>(nearest) != nullptr) return {nearest};
  const auto* follower = graph.As<Elementwise>(nearest);
  if (follower == nullptr) return {};
  for (const Operand input : follower->inputs) {
    const Vertex source = graph.SourceFor(nearest, input);
    if (graph.As<T>(source) != nullptr && input.shape() == x.shape()) return {source, nearest};
  }
  return {};
}

// All that is done to the source's own result, starting with its epilogue.
ops::ScoreChange ChangeAfter(const Regrouping& graph, const Link& link, const Epilogue& epilogue) {
  const Operand scores = graph.value(link.source);
  const auto* follower = graph.As<Elementwise>(link.follower);
  Operands extras;
  for (const Operand addend : {epilogue.bias, epilogue.residual}) {
    if (addend) extras.push_back(addend);
  }
  const int addends = static_cast<int>(extras.size());
  if (follower != nullptr)
    std::ranges::remove_copy(follower->inputs, back_inserter(extras), scores);

  std::vector<DType> dtypes = {DType::kFloat32};
  for (const Operand extra : extras) dtypes.push_back(Widened(extra.dtype()));
  Formula formula(dtypes);
  int sum = 0;
  int next = 1;
  while (next <= addends) sum = formula.Apply("Add", {sum, next++});
  if (follower != nullptr) {
    std::vector<int> terms;
    for (const Operand input : follower->inputs)
      terms.push_back(formula.Cast(input == scores ? sum : next++, input.dtype()));
    formula.Cast(formula.Append(follower->formula, terms), DType::kFloat32);
  }
  return {std::move(formula), std::move(extras)};
}

// Of float matrices that both vary: constant ones are better packed once.
bool IsPlain(const ops::MatMul* product) {
  return product != nullptr && Widened(product->a.dtype()) == DType::kFloat32 &&
         !product->epilogue.clamp && product->epilogue.activation == nullptr &&
         product->a.rank() >= 2 && product->b.rank() >= 2 && !product->b.is_constant() &&
         product->sizes.k > 0 && product->sizes.n > 0;
}

void Group(Regrouping& graph, Vertex last) {
  const auto* second = graph.As<ops::MatMul>(last);
  if (!IsPlain(second)) return;
  const Link weights = FindLink<ops::Softmax>(graph, last, second->a);
  const auto* softmax = graph.As<ops::Softmax>(weights.source);
  if (softmax == nullptr || softmax->logarithm) return;
  const Link scores = FindLink<ops::MatMul>(graph, weights.source, softmax->input);
  const auto* first = graph.As<ops::MatMul>(scores.source);
  if (!IsPlain(first) || first->sizes.batch != second->sizes.batch ||
      softmax->axis != softmax->input.rank() - 1 ||
      Widened(softmax->input.dtype()) != DType::kFloat32) {
    return;
  }

  ops::AttentionBlock attention = {second->outputs,
                                   first->a,
                                   first->b,
                                   second->b,
                                   first->sizes,
                                   second->sizes,
                                   ChangeAfter(graph, scores, first->epilogue),
                                   ChangeAfter(graph, weights, {}),
                                   first->flops + second->flops};
  Operands inputs = {attention.queries, attention.keys, attention.values};
  for (const ops::ScoreChange* change : {&attention.before, &attention.after}) {
    if (change->formula.terms().size() > FormulaLoop::kMaxTerms) return;
    inputs.insert(inputs.end(), change->extras.begin(), change->extras.end());
  }
  std::vector members = {scores.source, scores.follower, weights.source, weights.follower, last};
  std::erase(members, kNoVertex);
  graph.Group(members, {.origin = graph[last].origin,
                        .shown_as = "Attention",
                        .parameters = Parameters::Of(std::move(attention)),
                        .inputs = std::move(inputs)});
}

}  // namespace

void MatchAttention(const Outline& graph, std::vector<Match>& matches) {
  enum Reach : uint8_t { kNothing, kScores, kWeights };
  std::vector<Reach> reached(graph.computations());
  const auto reach_of = [&](Vertex vertex) {
    return vertex < graph.computations() ? reached[vertex] : kNothing;
  };
  for (Vertex vertex = 0; vertex < graph.computations(); ++vertex) {
    if (graph.Is(vertex, "MatMul")) {
      reached[vertex] = kScores;
      if (reach_of(graph.inputs(vertex)[0]) == kWeights)
        matches.emplace_back([vertex](Regrouping& typed) { Group(typed, vertex); });
    } else if (graph.Is(vertex, "Softmax") && reach_of(graph.inputs(vertex)[0]) != kNothing) {
      reached[vertex] = kWeights;
    } else if (graph.IsFormula(vertex)) {
      for (const Vertex input : graph.inputs(vertex))
        reached[vertex] = std::max(reached[vertex], reach_of(input));
    }
  }
}

}  // namespace sluice
