// Softmax, and the normalisations over a layer, a batch, an instance or neighbouring channels.

#include "core/ops/standard/normalizations.h"

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/ops/standard/standardize.h"

namespace sluice {
namespace {

// Before opset 13 it spanned every axis from `axis` on.
Results FlattenOldSoftmax(const TypedNode& node, Operand x) {
  if (node.opset() >= 13 || node.Axis(x) == x.rank() - 1) return {};
  return Reshape(Apply(node.op(), {Apply("Flatten", {x}, {{"axis", node.Axis(x)}})}), x.shape());
}

ops::Softmax InferSoftmax(const TypedNode& node, Operand x) {
  return {{x.type()}, x, node.Axis(x), node.op() == "LogSoftmax"};
}

Operand SoftmaxByReductions(const TypedNode& node, Operand x) {
  const Ints axis = {node.Axis(x)};
  const Operand shifted = x - Reduce("ReduceMax", x, axis);
  const Operand powers = Apply("Exp", {shifted});
  if (node.op() == "Softmax") return powers / Reduce("ReduceSum", powers, axis);

  // The largest give 1 each. They are summed apart, or they would absorb the smallest terms.
  const Operand zero = Scalar(x, 0);
  const Operand is_largest = Apply("Equal", {shifted, zero});
  const Operand ones = Reduce("ReduceSum", Cast(is_largest, x.dtype()), axis);
  const Operand rest = Reduce("ReduceSum", Where(is_largest, zero, powers), axis);
  return shifted - Apply("Log1p", {ones + -1 + rest});
}

ops::LayerNorm InferLayerNorm(const TypedNode& node, Operand x, Operand scale, Operand bias) {
  for (const Operand parameter : {scale, bias}) {
    if (!parameter) continue;
    parameter.RequireTypeOf(x);
    parameter.RequireBroadcastsTo(x.shape());
  }
  ops::LayerNorm norm = {{x.type()}, x, scale, bias, node.Axis(x), node.Float("epsilon")};
  if (node.Wants("Mean") || node.Wants("InvStdDev")) {
    TensorType statistics = {node.Type("stash_type", DType::kFloat32), x.shape()};
    std::fill(statistics.shape.begin() + norm.axis, statistics.shape.end(), 1);
    norm.outputs.resize(3, statistics);
  }
  return norm;
}

Results LayerNormByReductions(const TypedNode& node, Operand x, Operand scale, Operand bias) {
  const DType wide = Widened(x.dtype());
  const DType stash = node.Type("stash_type", DType::kFloat32);
  const Standardized standard =
      Standardize(Cast(x, wide), AxesFrom(node.Axis(x), x.rank()), node.Float("epsilon"));
  const Operand scaled = standard.value * Cast(scale, wide);
  return {Cast(bias ? scaled + Cast(bias, wide) : scaled, x.dtype()), Cast(standard.mean, stash),
          Cast(standard.inverse_deviation, stash)};
}

// A parameter with one value for each channel, shaped to broadcast against the image.
Operand PerChannel(Operand parameter, Operand image) {
  image.RequireRank(2, kMaxRank);
  parameter.RequireShape({image.shape()[1]});
  return AlongAxis(Cast(parameter, image.dtype()), 1, image.rank());
}

Results BatchNorm(const TypedNode& node, Operand given, Operand scale, Operand bias, Operand mean,
                  Operand variance) {
  if (node.GetOr<int64_t>("spatial", 1) == 0) Unsupported("BatchNormalization with spatial = 0");
  given.RequireRank(2, kMaxRank);
  const Operand x = Cast(given, Widened(given.dtype()));
  const double epsilon = node.Float("epsilon");
  if (!node.Flag("training_mode")) {
    const Operand deviation = Apply("Sqrt", {PerChannel(variance, x) + epsilon});
    return Cast(
        (x - PerChannel(mean, x)) * (PerChannel(scale, x) / deviation) + PerChannel(bias, x),
        given.dtype());
  }
  Ints axes = AxesFrom(1, x.rank());
  axes[0] = 0;
  const Standardized standard = Standardize(x, axes, epsilon);
  const double momentum = node.Float("momentum");
  const auto running = [&](Operand before, Operand now) {
    return Cast(Reshape(PerChannel(before, x) * momentum + now * (1 - momentum), before.shape()),
                before.dtype());
  };
  return {Cast(standard.value * PerChannel(scale, x) + PerChannel(bias, x), given.dtype()),
          running(mean, standard.mean), running(variance, standard.variance)};
}

Operand InstanceNorm(const TypedNode& node, Operand x, Operand scale, Operand bias) {
  const Operand factor = PerChannel(scale, x);
  return Standardize(x, AxesFrom(2, x.rank()), node.Float("epsilon")).value * factor +
         PerChannel(bias, x);
}

Operand LpNorm(const TypedNode& node, Operand x) {
  const int64_t p = node.Int("p");
  Require(p == 1 || p == 2, "p is ", p, ": expected 1 or 2");
  const Operand norm = Reduce(p == 1 ? "ReduceL1" : "ReduceL2", x, {node.Axis(x)});
  const Operand zero = Scalar(norm, 0);
  return Where(Apply("Equal", {norm, zero}), zero, x / norm);
}

// The sum over neighbouring channels is a pool along that axis.
Operand LocalResponseNorm(const TypedNode& node, Operand x) {
  x.RequireRank(3, kMaxRank);
  const int64_t size = node.Int("size");
  Require(size > 0, "size is ", size, ": expected 1 or more");
  if (x.size() == 0) return x;
  const Operand squares = Transpose(
      Reshape(x * x, {x.shape()[0], x.shape()[1], Product(x.shape(), 2, x.rank())}), {0, 2, 1});
  const Operand mean = Apply("AveragePool", {squares},
                             {{"kernel_shape", Ints{size}},
                              {"pads", Ints{(size - 1) / 2, size / 2}},
                              {"count_include_pad", 1}});
  const Operand base =
      Reshape(Transpose(mean, {0, 2, 1}), x.shape()) * node.Float("alpha") + node.Float("bias");
  return x / Apply("Pow", {base, Scalar(x, node.Float("beta"))});
}

}  // namespace

void DefineNormalizations(OpRegistry& ops) {
  for (const std::string_view name : {"Softmax", "LogSoftmax"}) {
    ops.Define(name)
        .Input("input", kFloats)
        .Output("output")
        .Attribute("axis", 1, Before(13))
        .Attribute("axis", -1, Since(13))
        .Rewrite(FlattenOldSoftmax)
        .Rule(InferSoftmax)
        .Expand(SoftmaxByReductions)
        .InFloat32();
  }
  constexpr TypeSource kStashed = {.attribute = "stash_type"};
  ops.Define("LayerNormalization", 17)
      .Input("X", kFloats)
      .Input("Scale")
      .Input("B", kOptional)
      .Output("Y")
      .Output("Mean", kStashed, kOptional)
      .Output("InvStdDev", kStashed, kOptional)
      .Attribute("axis", -1)
      .Attribute("epsilon", 1e-5F)
      .Attribute("stash_type", 1)
      .Rule(InferLayerNorm)
      .Expand(LayerNormByReductions);
  ops.Define("BatchNormalization")
      .Input("X", kFloats)
      .Input("scale")
      .Input("B")
      .Input("input_mean")
      .Input("input_var")
      .Output("Y")
      .Output("running_mean", TypeSource{.input = "input_mean"}, kOptional)
      .Output("running_var", TypeSource{.input = "input_var"}, kOptional)
      .Output("saved_mean", kOptional | Before(14))
      .Output("saved_var", kOptional | Before(14))
      .Attribute("epsilon", 1e-5F)
      .Attribute("is_test", 0, Before(7))
      .Attribute("momentum", 0.9F)
      .Attribute("spatial", 1, Before(9))
      .Attribute("training_mode", 0, Since(14))
      .Expand(BatchNorm);
  ops.Define("InstanceNormalization")
      .Input("input", kFloats)
      .Input("scale")
      .Input("B")
      .Output("output")
      .Attribute("epsilon", 1e-5F)
      .Expand(InstanceNorm)
      .InFloat32();
  ops.Define("LpNormalization")
      .Input("input", kFloats)
      .Output("output")
      .Attribute("axis", -1)
      .Attribute("p", 2)
      .Expand(LpNorm)
      .InFloat32();
  ops.Define("LRN")
      .Input("X", kFloats)
      .Output("Y")
      .Attribute("alpha", 1e-4F)
      .Attribute("beta", 0.75F)
      .Attribute("bias", 1.0F)
      .Attribute("size", AttributeKind::kInt, kRequired)
      .Expand(LocalResponseNorm)
      .InFloat32();
}

}  // namespace sluice
