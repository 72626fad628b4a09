// Ops that run as the function body by which the ONNX standard defines them.

#include "core/formats/onnx_reader.h"
#include "kernels/stock/families.h"

namespace sluice {
namespace {

void InlineBody(Expander& op) {
  op.ReturnBody(std::make_shared<const Graph>(StandardFunctionBody(op)), 0);
}

}  // namespace

void AddStandardFunctions(Registry& registry) {
  const auto add = [&](OpRow row) {
    row.composite = InlineBody;
    registry.Add(std::move(row));
  };
  for (const std::string_view name : {"Celu", "MeanVarianceNormalization", "Mish", "Selu",
                                      "Softsign", "Swish", "ThresholdedRelu"}) {
    add({.name = name, .types = kFloats, .widens = true});
  }
  for (const std::string_view name : {"BlackmanWindow", "HammingWindow", "HannWindow"}) {
    add({.name = name, .types = {DType::kInt32, DType::kInt64}, .value_inputs = {0}});
  }
  add({.name = "AffineGrid", .inputs = {2}, .types = kFloats, .value_inputs = {1}});
  add({.name = "Attention", .inputs = {3, 7}, .types = kFloats, .computed_by = "MatMul"});
  add({.name = "CausalConvWithState", .inputs = {2, 4}, .types = kFloats, .computed_by = "Conv"});
  add({.name = "CenterCropPad", .inputs = {2}, .value_inputs = {1}});
  add({.name = "GroupNormalization", .inputs = {3}, .types = kFloats});
  add({.name = "LinearAttention", .inputs = {3, 6}, .types = kFloats, .computed_by = "MatMul"});
  add({.name = "NegativeLogLikelihoodLoss", .inputs = {2, 3}, .types = kFloats});
  add({.name = "RMSNormalization", .inputs = {2}, .types = kFloats});
  add({.name = "RotaryEmbedding", .inputs = {3, 4}, .types = kFloats});
  add({.name = "Shrink", .types = kNumbers});
  add({.name = "SoftmaxCrossEntropyLoss", .inputs = {2, 3}, .types = kFloats});
}

}  // namespace sluice
