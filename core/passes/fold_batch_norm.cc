#include <algorithm>
#include <cmath>

#include "core/elementwise/copy.h"
#include "core/elementwise/formula_loop.h"
#include "core/passes/loading.h"
#include "core/passes/wiring.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

// y = x * scale + shift, for each channel.
struct Affine {
  std::vector<float> scale;
  std::vector<float> shift;
};

const Tensor* FloatConstant(const Graph& graph, ValueId value, WeightStore& store) {
  if (value == kAbsent) return nullptr;
  const std::optional<Tensor>& constant = graph.values[value].constant;
  if (!constant || constant->dtype() != DType::kFloat32) return nullptr;
  store.KeepReadable(*constant);
  return &*constant;
}

// What the norm does to the convolution's result without its bias. Empty unless the parameters
// are constant, and finite, so that moving them cannot turn an infinity into a NaN.
std::optional<Affine> AffineOf(const Graph& graph, const Node& conv, const Node& norm,
                               int64_t channels, const Environment& environment) {
  std::vector<std::vector<double>> rows;  // scale, offset, mean, variance, and the conv's bias.
  std::vector<ValueId> parameters(norm.inputs.begin() + 1, norm.inputs.end());
  if (conv.inputs.size() == 3 && conv.inputs[2] != kAbsent) parameters.push_back(conv.inputs[2]);
  for (const ValueId parameter : parameters) {
    const Tensor* values = FloatConstant(graph, parameter, environment.weights);
    if (values == nullptr || values->shape() != Shape{channels}) return std::nullopt;
    rows.push_back(ValuesAs<double>(*values));
  }
  rows.resize(5, std::vector<double>(channels));

  const TypedNode attributes(*environment.ops->Find(norm.op), norm);
  if (attributes.Flag("training_mode") || attributes.GetOr<int64_t>("spatial", 1) == 0)
    return std::nullopt;
  Affine affine;
  for (int64_t c = 0; c < channels; ++c) {
    const double scale = rows[0][c] / std::sqrt(rows[3][c] + attributes.Float("epsilon"));
    affine.scale.push_back(static_cast<float>(scale));
    affine.shift.push_back(static_cast<float>((rows[4][c] - rows[2][c]) * scale + rows[1][c]));
    if (!std::isfinite(affine.scale[c]) || !std::isfinite(affine.shift[c])) return std::nullopt;
  }
  return affine;
}

Tensor Scaled(const Tensor& weights, const std::vector<float>& scale, Team& team) {
  Layout per_channel = {DType::kFloat32, weights.shape(), Strides(weights.rank())};
  per_channel.strides[0] = 1;
  Tensor result = NewTensor(DType::kFloat32, weights.shape());
  FormulaLoop(FormulaOf("Mul", {DType::kFloat32, DType::kFloat32}),
              std::array{result.layout(), weights.layout(), per_channel})
      .Run(std::array<const void*, 2>{weights.data(), scale.data()}, result.data(), team);
  return result;
}

}  // namespace

void FoldBatchNorm(Graph& graph, const Environment& environment, Team& team) {
  const Wiring wiring(graph);
  for (Node& norm : graph.nodes) {
    if (norm.op != "BatchNormalization" || norm.inputs.size() != 5 || norm.outputs.size() != 1)
      continue;
    Node* conv = wiring.MadeBy(norm.inputs[0], "Conv");
    if (conv == nullptr || wiring.SoleReader(norm.inputs[0]) == nullptr) continue;
    const ValueId old_weights = conv->inputs[1];
    const Tensor* weights = FloatConstant(graph, old_weights, environment.weights);
    if (weights == nullptr || weights->rank() == 0) continue;
    const std::optional<Affine> affine =
        AffineOf(graph, *conv, norm, weights->shape()[0], environment);
    if (!affine) continue;

    const Tensor scaled = Scaled(*weights, affine->scale, team);
    if (!std::ranges::all_of(scaled.values<float>(),
                             [](float weight) { return std::isfinite(weight); }))
      continue;

    conv->inputs = {conv->inputs[0], AddValue(graph, {.constant = scaled}),
                    AddValue(graph, {.constant = VectorOf(affine->shift)})};
    conv->outputs = std::exchange(norm.outputs, {});
    if (wiring.SoleReader(old_weights) != nullptr) graph.values[old_weights].constant.reset();
  }
  RemoveUnused(graph);
}

}  // namespace sluice
