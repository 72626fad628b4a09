// MatMul, Softmax, MatMul. Exporters scale and mask in many ways, so whatever elementwise formula
// stands on either side of the Softmax comes along.

#include "core/elementwise/formula_loop.h"
#include "core/passes/matcher.h"
#include "core/passes/passes.h"
#include "kernels/geometry/fused.h"
#include "kernels/geometry/normalization.h"

namespace sluice {
namespace {

// An operation, and the elementwise one that follows it, if any.
struct Link {
  const Operation* source = nullptr;
  const Operation* follower = nullptr;
};

Link FindLink(const Matcher& graph, ValueId value, std::string_view op) {
  if (const Operation* source = graph.SoleProducer(value, op)) return {source};
  const Operation* follower = graph.SoleProducer(value);
  if (follower == nullptr || std::any_cast<Formula>(&follower->analysis.parameters) == nullptr)
    return {};
  for (const ValueId input : follower->inputs) {
    const Operation* source = graph.SoleProducer(input, op);
    if (source != nullptr && graph.shape(input) == graph.shape(value)) return {source, follower};
  }
  return {};
}

// All that is done to the source's own result. Adds its other inputs to `extras`.
Formula FormulaAfter(const Matcher& graph, const Link& link, std::vector<ValueId>& extras) {
  std::vector<DType> dtypes = {DType::kFloat32};
  const auto add_input = [&](ValueId value) {
    extras.push_back(value);
    dtypes.push_back(graph.type(value).dtype);
    return static_cast<int>(dtypes.size()) - 1;
  };
  std::vector<int> addends;
  for (const int input : {Epilogue::kBias, Epilogue::kResidual}) {
    if (link.source->Has(input)) addends.push_back(add_input(link.source->inputs[input]));
  }
  std::vector<int> terms;
  for (const ValueId input :
       link.follower != nullptr ? link.follower->inputs : std::vector<ValueId>()) {
    terms.push_back(input == link.source->outputs[0] ? 0 : add_input(input));
  }

  Formula formula(dtypes);
  int sum = 0;
  for (const int addend : addends) sum = formula.Apply("Add", {sum, addend});
  std::ranges::replace(terms, 0, sum);
  if (link.follower != nullptr)
    formula.Append(std::any_cast<const Formula&>(link.follower->analysis.parameters), terms);
  return formula;
}

// Of float32 matrices that both vary: constant ones are better packed once.
bool IsPlainProduct(const Matcher& graph, const Operation& matmul) {
  const auto& sizes = std::any_cast<const MatMulShape&>(matmul.analysis.parameters);
  return matmul.analysis.epilogue && !matmul.analysis.epilogue->clamp &&
         graph.shape(matmul.inputs[0]).size() >= 2 && !graph.IsConstant(matmul.inputs[1]) &&
         sizes.k > 0 && sizes.n > 0;
}

void TryToFuse(Matcher& graph, Operation& last, const OpRow& row) {
  if (!IsPlainProduct(graph, last) || last.Has(Epilogue::kBias) || last.Has(Epilogue::kResidual))
    return;
  const Link weights = FindLink(graph, last.inputs[0], "Softmax");
  if (weights.source == nullptr) return;
  const Link scores = FindLink(graph, weights.source->inputs[0], "MatMul");
  if (scores.source == nullptr || !IsPlainProduct(graph, *scores.source)) return;

  const auto& first = std::any_cast<const MatMulShape&>(scores.source->analysis.parameters);
  const auto& second = std::any_cast<const MatMulShape&>(last.analysis.parameters);
  const int64_t axis = std::any_cast<const SoftmaxShape&>(weights.source->analysis.parameters).axis;
  if (first.batch != second.batch || axis != std::ssize(first.batch) + 1) return;

  std::vector<ValueId> inputs = {scores.source->inputs[0], scores.source->inputs[1],
                                 last.inputs[1]};
  Formula before = FormulaAfter(graph, scores, inputs);
  Formula after = FormulaAfter(graph, weights, inputs);
  if (before.terms().size() > FormulaLoop::kMaxTerms) return;
  Analysis analysis = {
      .outputs = last.analysis.outputs,
      .cost = scores.source->analysis.cost + weights.source->analysis.cost + last.analysis.cost,
      .flops = scores.source->analysis.flops + last.analysis.flops,
      .parameters = Attention{first, second, std::move(before), std::move(after)}};
  graph.Replace(last, row, std::move(inputs), std::move(analysis));
}

}  // namespace

void FuseAttention(TypedGraph& graph, const Registry& registry) {
  Matcher matcher(graph);
  for (Operation& last : graph.operations) {
    if (last.row->name == "MatMul") TryToFuse(matcher, last, registry.Fused(Attention::kName));
  }
  graph.RemoveUnused();
}

}  // namespace sluice
