// Files that are small for the download's sake say "widen the weights, then compute in float32".
// Folding that would give up what they saved.

#include <algorithm>

#include "core/ops/compact.h"
#include "core/ops/standard/quantization.h"
#include "core/passes/loading.h"
#include "core/passes/stored_weights.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

class Compactor {
 public:
  Compactor(Graph& graph, const Environment& environment)
      : graph_(graph), environment_(environment), weights_(graph, environment) {}

  void RecastProduct(Node& product) {
    const Conversion stored = LargeWeights(product.inputs[1]);
    if (!stored || Attributes(product).GetOr<int64_t>("group", 1) != 1) return;
    if (product.op != "Conv" && Constant(stored.source).rank() != 2) return;
    if (stored.scale != kAbsent && !weights_.VariesByColumnAtMost(stored, product)) return;
    const ValueId bias = InputOf(product, 2);
    product.inputs = {product.inputs[0], stored.source, stored.scale, stored.zero_point};
    if (bias != kAbsent) product.inputs.push_back(bias);
    product.recast_as = "Compact" + product.op;
  }

  void RecastLookup(Node& gather) {
    const Conversion stored = LargeWeights(gather.inputs[0]);
    if (!stored || Constant(stored.source).rank() != 2 || Attributes(gather).Int("axis") != 0)
      return;
    Shape steps = {1, 1};
    if (stored.axis) {
      if (*stored.axis < -2 || *stored.axis > 1) return;
      const int64_t axis = NormalizeAxis(*stored.axis, 2);
      steps[axis] = Constant(stored.source).shape()[axis];
      if (Constant(stored.scale).size() != steps[axis]) return;
    }
    gather.inputs = {gather.inputs[1], stored.source, Shaped(stored.scale, steps),
                     Shaped(stored.zero_point, steps)};
    gather.recast_as = "CompactGather";
  }

 private:
  const Tensor& Constant(ValueId value) const { return *weights_.conversions().Constant(value); }

  TypedNode Attributes(const Node& node) const {
    return {environment_.ops->DefinitionOf(node), node};
  }

  Conversion LargeWeights(ValueId value) {
    const Conversion stored = weights_.Behind(value);
    const Tensor* weights = weights_.conversions().Constant(stored.source);
    if (weights == nullptr || BytesOf(weights->dtype(), weights->shape()) < kLeastCompactBytes)
      return {};
    const bool suits = stored.zero_point != kAbsent
                           ? Constant(stored.zero_point).dtype() == weights->dtype()
                           : stored.scale == kAbsent || kBytes.contains(weights->dtype());
    return suits ? stored : Conversion();
  }

  ValueId Shaped(ValueId vector, const Shape& shape) {
    if (vector == kAbsent) return kAbsent;
    const Tensor& values = Constant(vector);
    return AddValue(graph_,
                    {.constant = ViewOf(values, {Reshaped(values.layout(), shape).value()})});
  }

  Graph& graph_;
  const Environment& environment_;
  StoredWeights weights_;
};

}  // namespace

void KeepWeightsCompact(Graph& graph, const Environment& environment) {
  const auto widens = [](const Node& node) {
    return node.op == "Cast" || node.op == "DequantizeLinear";
  };
  if (std::ranges::none_of(graph.nodes, widens)) return;
  Compactor compactor(graph, environment);
  for (Node& node : graph.nodes) {
    if (!node.recast_as.empty()) continue;
    if (node.op == "Conv" || node.op == "MatMul" || node.op == "Gemm") {
      compactor.RecastProduct(node);
    } else if (node.op == "Gather") {
      compactor.RecastLookup(node);
    }
  }
  RemoveUnused(graph);
}

}  // namespace sluice
