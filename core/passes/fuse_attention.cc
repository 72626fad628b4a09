// MatMul, Softmax, MatMul. Exporters scale and mask in many ways, so whatever elementwise formula
// stands on either side of the Softmax comes along.

#include <algorithm>
#include <ranges>

#include "core/elementwise/formula_loop.h"
#include "core/ops/elementwise.h"
#include "core/ops/restride.h"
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

// The keys or the values, before steps that would copy all of a cache.
struct Origin {
  Operand source;
  Vertex reader = kNoVertex;
  Operand factor;
  std::vector<Vertex> steps;
};

Origin BeforeScaling(const Regrouping& graph, Vertex reader, Operand keys) {
  const Vertex vertex = graph.SourceFor(reader, keys);
  const auto* product = graph.As<Elementwise>(vertex);
  if (product != nullptr && product->formula.sole_function() == "Mul" &&
      product->inputs.size() == 2 && product->inputs[0].shape() == keys.shape() &&
      !product->inputs[0].is_constant() && product->inputs[1].size() == 1) {
    return {product->inputs[0], vertex, product->inputs[1], {vertex}};
  }
  return {keys, reader};
}

// Follows views back to the one that merges two axes into the heads.
std::optional<Origin> BeforeRepeating(const Regrouping& graph, Origin origin, bool transposed) {
  const Layout wanted = [&] {
    if (!transposed) return Contiguous(origin.source.dtype(), origin.source.shape());
    return WithInnermost(origin.source.dtype(), origin.source.shape(), origin.source.rank() - 2);
  }();
  std::vector<const Restride*> views;
  while (origin.source.rank() <= std::ssize(wanted.shape)) {
    const Vertex vertex = graph.SourceFor(origin.reader, origin.source);
    if (views.emplace_back(graph.As<Restride>(vertex)) == nullptr) return std::nullopt;
    origin.source = views.back()->source;
    origin.reader = origin.steps.emplace_back(vertex);
  }
  if (wanted.shape.size() < 3) return std::nullopt;
  Shape merged = origin.source.shape();
  merged.end()[-4] *= merged.end()[-3];
  merged.erase(merged.end() - 3);
  if (transposed) std::swap(merged.end()[-2], merged.end()[-1]);
  if (merged != wanted.shape) return std::nullopt;

  Layout layout = Contiguous(wanted.dtype, origin.source.shape());
  for (const Restride* op : std::views::reverse(views)) {
    std::optional<View> view = op->view(layout);
    if (!view || view->offset != 0) return std::nullopt;
    layout = std::move(view->layout);
  }
  return SameOffsets(layout, wanted) ? std::optional(std::move(origin)) : std::nullopt;
}

// Returns the size of a group, having moved both back if that is above 1.
int64_t UndoRepeating(const Regrouping& graph, const Shape& batch, Origin& keys, Origin& values) {
  for (const Origin* each : {&keys, &values}) {
    const Shape& shape = each->source.shape();
    if (!std::ranges::equal(batch, std::span(shape).first(shape.size() - 2))) return 1;
  }
  std::optional<Origin> shared_values = BeforeRepeating(graph, values, /*transposed=*/false);
  if (!shared_values) return 1;
  std::optional<Origin> shared_keys = BeforeRepeating(graph, keys, /*transposed=*/true);
  const int64_t group = shared_values->source.shape().end()[-3];
  if (!shared_keys || group <= 1 || shared_keys->source.shape().end()[-3] != group) return 1;
  keys = *std::move(shared_keys);
  values = *std::move(shared_values);
  return group;
}

// All that is done to the source's own result, starting with a factor and its epilogue.
ops::ScoreChange ChangeAfter(const Regrouping& graph, const Link& link, Operand factor,
                             const Epilogue& epilogue) {
  const Operand scores = graph.value(link.source);
  const auto* follower = graph.As<Elementwise>(link.follower);
  Operands extras;
  for (const Operand extra : {factor, epilogue.bias, epilogue.residual}) {
    if (extra) extras.push_back(extra);
  }
  const int own_extras = static_cast<int>(extras.size());
  if (follower != nullptr)
    std::ranges::remove_copy(follower->inputs, back_inserter(extras), scores);

  std::vector<DType> dtypes = {DType::kFloat32};
  for (const Operand extra : extras) dtypes.push_back(Widened(extra.dtype()));
  Formula formula(dtypes);
  int sum = 0;
  int next = 1;
  if (factor) sum = formula.Apply("Mul", {sum, next++});
  while (next <= own_extras) sum = formula.Apply("Add", {sum, next++});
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

  Origin keys = BeforeScaling(graph, scores.source, first->b);
  Origin values = {second->b, last};
  const int64_t group = UndoRepeating(graph, first->sizes.batch, keys, values);
  ops::AttentionBlock attention = {second->outputs,
                                   first->a,
                                   keys.source,
                                   values.source,
                                   first->sizes,
                                   second->sizes,
                                   ChangeAfter(graph, scores, keys.factor, first->epilogue),
                                   ChangeAfter(graph, weights, {}, {}),
                                   first->flops + second->flops,
                                   std::nullopt,
                                   group};
  Operands inputs = {attention.queries, attention.keys, attention.values};
  for (const ops::ScoreChange* change : {&attention.before, &attention.after}) {
    if (change->formula.terms().size() > FormulaLoop::kMaxTerms) return;
    inputs.insert(inputs.end(), change->extras.begin(), change->extras.end());
  }
  std::vector members = {scores.source, scores.follower, weights.source, weights.follower, last};
  std::erase(members, kNoVertex);
  for (const Origin* each : {&keys, &values})
    members.insert(members.end(), each->steps.begin(), each->steps.end());
  std::ranges::sort(members);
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
