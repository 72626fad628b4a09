// Other spellings of LayerNormalization and RMSNormalization.

#include "core/ops/compose.h"
#include "core/ops/microsoft/families.h"

namespace sluice::microsoft {
namespace {

Operand InverseRootMeanSquare(Operand x, int64_t axis, float epsilon) {
  const Operand mean_square = Reduce("ReduceMean", x * x, AxesFrom(axis, x.rank()));
  return Apply("Reciprocal", {Apply("Sqrt", {mean_square + epsilon})});
}

Results Simplified(const TypedNode& node, Operand x, Operand scale) {
  const Operand y = Apply("RMSNormalization", {x, scale}, node.attributes());
  if (!node.Wants("inv_std_var")) return y;
  return {y, InverseRootMeanSquare(x, node.Axis(x), node.Float("epsilon"))};
}

Operand SumOf(Operand x, Operand skip, Operand bias) {
  x.RequireRank(2, 3);
  skip.RequireBroadcastsTo(x.shape());
  if (!bias) return x + skip;
  bias.RequireShape({x.shape().back()});
  return x + bias + skip;  // The order in which a matmul before it can add them.
}

bool WantsStatistics(const TypedNode& node) {
  return node.Wants("mean") || node.Wants("inv_std_var");
}

Results Skip(const TypedNode& node, Operand x, Operand skip, Operand gamma, Operand beta,
             Operand bias) {
  const Operand sum = SumOf(x, skip, bias);
  Operands results =
      ApplyForAll("LayerNormalization", {sum, gamma, beta}, WantsStatistics(node) ? 3 : 1,
                  {{"epsilon", node.Float("epsilon")}});
  results.resize(3);
  results.push_back(sum);
  return results;
}

Results SkipSimplified(const TypedNode& node, Operand x, Operand skip, Operand gamma,
                       Operand bias) {
  const float epsilon = node.Float("epsilon");
  const Operand sum = SumOf(x, skip, bias);
  const Operand y = Apply("RMSNormalization", {sum, gamma}, {{"epsilon", epsilon}});
  if (!WantsStatistics(node)) return {y, {}, {}, sum};
  const Operand inverse = InverseRootMeanSquare(sum, sum.rank() - 1, epsilon);
  return {y, ZerosOf(inverse, inverse.shape()), inverse, sum};
}

OpDefinition& DefineSkip(OpRegistry& ops, std::string_view name) {
  return ops.Define(name)
      .Input("input", kFloats)
      .Input("skip")
      .Input("gamma")
      .Output("output")
      .Output("mean", DType::kFloat32, kOptional)
      .Output("inv_std_var", DType::kFloat32, kOptional)
      .Output("input_skip_bias_sum", kOptional)
      .Attribute("epsilon", 1e-12F)
      .InFloat32();
}

}  // namespace

void DefineNormalizations(OpRegistry& ops) {
  // ONNX Runtime put this one in the standard's domain.
  ops.Define("SimplifiedLayerNormalization")
      .Input("X", kFloats)
      .Input("scale", kFloats)
      .Output("Y", TypeSource{.input = "scale"})
      .Output("inv_std_var", DType::kFloat32, kOptional)
      .Attribute("axis", -1)
      .Attribute("epsilon", 1e-5F)
      .Attribute("stash_type", 1)
      .Expand(Simplified)
      .InFloat32();
  DefineSkip(ops, "com.microsoft.SkipLayerNormalization")
      .Input("beta", kOptional)
      .Input("bias", kOptional)
      .Expand(Skip);
  DefineSkip(ops, "com.microsoft.SkipSimplifiedLayerNormalization")
      .Input("bias", kOptional)
      .Expand(SkipSimplified);
}

}  // namespace sluice::microsoft
