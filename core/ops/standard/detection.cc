// DeformConv and MaxRoiPool.

#include "core/ops/standard/detection.h"

#include "core/ops/compose.h"
#include "core/ops/standard/convolutions.h"
#include "core/ops/standard/families.h"

namespace sluice {
namespace {

// A sample lies between 2 to the power of this many pixels.
constexpr int64_t kMostDeformedAxes = 6;

// The product of `factors`, which is refused if no tensor could be that large.
int64_t CheckedProduct(const Shape& factors) {
  CheckShape(factors);
  return Product(factors);
}

ops::DeformedTaps InferDeformedTaps(const TypedNode& node, Operand image, Operand offsets,
                                    Operand mask) {
  const Ints& kernel = node.Get<Ints>("kernel_shape");
  Window window = ParseWindow(node, std::span(image.shape()).subspan(2), kernel);
  const int64_t channels = image.shape()[1];
  const int64_t offset_groups = node.Int("offset_group");
  Require(offset_groups > 0 && channels % offset_groups == 0, "offset_group is ", offset_groups,
          ": expected a divisor of the ", channels, " input channels");
  const auto for_each_tap = [&](int64_t planes, int64_t values = 1) {
    return window.OutputShape(image.shape()[0], CheckedProduct({planes, Product(kernel), values}));
  };
  offsets.RequireTypeOf(image);
  offsets.RequireShape(for_each_tap(offset_groups, std::ssize(kernel)));
  if (mask) {
    mask.RequireTypeOf(image);
    mask.RequireShape(for_each_tap(offset_groups));
  }
  return {.outputs = {{image.dtype(), for_each_tap(channels)}},
          .image = image,
          .offsets = offsets,
          .mask = mask,
          .window = std::move(window),
          .groups = node.Int("group"),
          .offset_groups = offset_groups};
}

// From [filters, channels, kernel...] to [filters, taps * channels, 1...].
Operand AsPointwise(Operand weights) {
  const Shape& shape = weights.shape();
  const int64_t taps = Product(shape, 2, shape.size());
  Shape pointwise(shape.size(), 1);
  pointwise[0] = shape[0];
  pointwise[1] = taps * shape[1];
  return Derive("pointwise", {weights}, [&] {
    return Reshape(Transpose(Reshape(weights, {shape[0], shape[1], taps}), {0, 2, 1}), pointwise);
  });
}

Operand DeformConv(const TypedNode& node, Operand image, Operand weights, Operand offsets,
                   Operand bias, Operand mask) {
  image.RequireRank(3, 2 + kMostDeformedAxes);
  const ops::Conv conv = ShapeConv(node, image, weights, bias);
  Attributes attributes = node.attributes();
  if (!node.Has("kernel_shape"))
    attributes.emplace_back("kernel_shape", conv.window.Each(&WindowAxis::kernel));
  const Operand taps = Apply("DeformedTaps", {image, offsets, mask}, std::move(attributes));
  return Apply("Conv", {taps, AsPointwise(weights), bias}, {{"group", conv.groups}});
}

OpDefinition& WithDeformAttributes(OpDefinition& op) {
  return op.Attribute("dilations", AttributeKind::kInts)
      .Attribute("group", 1)
      .Attribute("kernel_shape", AttributeKind::kInts)
      .Attribute("offset_group", 1)
      .Attribute("pads", AttributeKind::kInts)
      .Attribute("strides", AttributeKind::kInts);
}

ops::MaxRoiPool InferMaxRoiPool(const TypedNode& node, Operand image, Operand regions) {
  image.RequireRank(4);
  regions.RequireTypeOf(image);
  regions.RequireRank(2);
  regions.RequireShape({regions.shape()[0], 5});
  const Ints& bins = node.Get<Ints>("pooled_shape");
  Require(bins.size() == 2 && bins[0] > 0 && bins[1] > 0, "pooled_shape is ", Dims{bins},
          ": expected a positive height and width");
  Shape shape = {regions.shape()[0], image.shape()[1], bins[0], bins[1]};
  CheckShape(shape);
  return {.outputs = {{image.dtype(), std::move(shape)}},
          .image = image,
          .regions = regions,
          .bins = {bins[0], bins[1]},
          .spatial_scale = node.Float("spatial_scale")};
}

}  // namespace

void DefineDetection(OpRegistry& ops) {
  WithDeformAttributes(ops.Define("DeformConv", 19))
      .Input("X", kFloats)
      .Input("W")
      .Input("offset")
      .Input("B", kOptional)
      .Input("mask", kOptional)
      .Output("Y")
      .Expand(DeformConv)
      .InFloat32()
      .ComputedBy("Conv");
  WithDeformAttributes(ops.DefinePrivate("DeformedTaps"))
      .Input("X")
      .Input("offset")
      .Input("mask", kOptional)
      .Output("taps")
      .Rule(InferDeformedTaps);
  ops.Define("MaxRoiPool")
      .Input("X", kFloats)
      .Input("rois")
      .Output("Y")
      .Attribute("pooled_shape", AttributeKind::kInts, kRequired)
      .Attribute("spatial_scale", 1.0F)
      .Rule(InferMaxRoiPool);
}

}  // namespace sluice
