// Normalisations by the statistics of a group of elements.

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/normalizations.h"
#include "core/ops/standard/standardize.h"

namespace sluice {
namespace {

// A node may ask for more precision in its statistics. It is never given less.
Operand InStashType(const TypedNode& node, Operand x) {
  return node.Type("stash_type", x.dtype()) == DType::kFloat64 ? Cast(x, DType::kFloat64) : x;
}

Operand GroupNormalization(const TypedNode& node, Operand x, Operand scale, Operand bias) {
  x.RequireRank(2, kMaxRank);
  const int64_t channels = x.shape()[1];
  const int64_t groups = node.Int("num_groups");
  Require(groups > 0 && channels % groups == 0, channels, " channels do not divide into ", groups,
          " groups");
  const int64_t members = channels / groups;
  const int64_t factors = node.opset() < 21 ? 1 : members;  // Opset 18 has one for a whole group.
  const auto by_group = [&](Operand vector) {
    if (vector.size() != groups * factors) vector.RequireShape({groups * factors});
    return Reshape(vector, {groups, factors, 1});
  };

  const Operand grouped =
      Reshape(x, {x.shape()[0], groups, members, Product(x.shape(), 2, x.rank())});
  const Operand standard =
      Standardize(InStashType(node, grouped), {2, 3}, node.Float("epsilon")).value;
  const Operand scaled = Cast(standard, x.dtype()) * by_group(scale);
  return Reshape(scaled + by_group(bias), x.shape());
}

ops::RmsNorm InferRmsNorm(const TypedNode& node, Operand x, Operand scale) {
  scale.RequireBroadcastsTo(x.shape());
  const Outputs outputs = {{scale.dtype(), x.shape()}};
  return {
      outputs, ops::LayerNorm{outputs, x, scale, {}, node.Axis(x), node.Float("epsilon")},
      node.Type("stash_type", x.dtype()) == DType::kFloat64 || scale.dtype() == DType::kFloat64};
}

Operand RmsNormalization(const TypedNode& node, Operand input, Operand scale) {
  const Operand x = InStashType(node, input);
  const Operand mean_square = Reduce("ReduceMean", x * x, AxesFrom(node.Axis(x), x.rank()));
  const Operand root = Apply("Sqrt", {mean_square + node.Float("epsilon")});
  return Cast(x * Apply("Reciprocal", {root}), scale.dtype()) * scale;
}

// Unlike the others, it adds its epsilon after taking the root.
Operand MeanVarianceNormalization(const TypedNode& node, Operand x) {
  Ints axes = node.Get<Ints>("axes");
  if (axes.empty()) axes = Iota(x.rank());
  const Operand centred = x - Reduce("ReduceMean", x, axes);
  const Operand deviation = Apply("Sqrt", {Reduce("ReduceMean", centred * centred, axes)});
  return centred / (deviation + node.GetOr("epsilon", 1e-9F));
}

}  // namespace

void DefineGroupNormalizations(OpRegistry& ops) {
  ops.Define("GroupNormalization", 18)
      .Input("X", kFloats)
      .Input("scale")
      .Input("bias")
      .Output("Y")
      .Attribute("epsilon", 1e-5F)
      .Attribute("num_groups", AttributeKind::kInt, kRequired)
      .Attribute("stash_type", 1, Since(21))
      .Expand(GroupNormalization)
      .InFloat32();
  ops.Define("RMSNormalization", 23)
      .Input("X", kFloats)
      .Input("scale", kFloats)
      .Output("Y", TypeSource{.input = "scale"})
      .Attribute("axis", -1)
      .Attribute("epsilon", 1e-5F)
      .Attribute("stash_type", 1)
      .Rule(InferRmsNorm)
      .Expand(RmsNormalization)
      .InFloat32();
  ops.Define("MeanVarianceNormalization", 9)
      .Input("X", kFloats)
      .Output("Y")
      .Attribute("axes", Ints{0, 2, 3})
      .Attribute("epsilon", 1e-9F, Since(29))
      .Expand(MeanVarianceNormalization)
      .InFloat32();
}

}  // namespace sluice
