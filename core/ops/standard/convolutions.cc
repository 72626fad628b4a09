// Conv, ConvTranspose and Col2Im.

#include "core/ops/standard/convolutions.h"

#include "core/ops/standard/families.h"

namespace sluice {
namespace {

std::span<const int64_t> SpatialSizes(Operand x) { return std::span(x.shape()).subspan(2); }

// What a convolution and its transpose ask alike of their operands. Returns the number of groups.
int64_t CheckGroups(const TypedNode& node, Operand image, Operand weights, bool transposed) {
  image.RequireRank(3, kMaxRank - 2);
  weights.RequireRank(image.rank());
  const Shape& w = weights.shape();
  const int64_t channels = image.shape()[1];
  const int64_t groups = node.Int("group");
  Require(groups > 0 && groups <= std::max<int64_t>(w[0], 1) && w[0] % groups == 0 &&
              channels == (transposed ? w[0] : w[1] * groups),
          "the weights ", Dims{w}, " do not suit ", channels, " input channels in ", groups,
          " groups");
  const Ints kernel(w.begin() + 2, w.end());
  Require(node.GetOr("kernel_shape", kernel) == kernel, "kernel_shape disagrees with the weights ",
          Dims{w});
  return groups;
}

void RequireOneType(Operand image, Operand weights, Operand bias) {
  weights.RequireTypeOf(image);
  if (bias) bias.RequireTypeOf(image);
}

ops::Conv InferConv(const TypedNode& node, Operand image, Operand weights, Operand bias) {
  RequireOneType(image, weights, bias);
  return ShapeConv(node, image, weights, bias);
}

ops::ConvTranspose InferConvTranspose(const TypedNode& node, Operand image, Operand weights,
                                      Operand bias) {
  RequireOneType(image, weights, bias);
  const int64_t groups = CheckGroups(node, image, weights, /*transposed=*/true);
  const int64_t channels = weights.shape()[1] * groups;
  if (bias) bias.RequireShape({channels});
  Window window = ParseTransposedWindow(node, SpatialSizes(image), SpatialSizes(weights));
  Shape shape = window.Each(&WindowAxis::input);
  shape.insert(shape.begin(), {image.shape()[0], channels});
  return {.outputs = {{image.dtype(), std::move(shape)}},
          .image = image,
          .weights = weights,
          .window = std::move(window),
          .groups = groups,
          .epilogue = {.bias = bias},
          .flops = 2 * static_cast<double>(image.size()) *
                   static_cast<double>(Product(weights.shape(), 1, weights.rank()))};
}

ops::Col2Im InferCol2Im(const TypedNode& node, Operand blocks, Operand image_shape,
                        Operand block_shape) {
  blocks.RequireRank(3);
  const Ints image = image_shape.ints();
  const Ints block = block_shape.ints();
  Require(!image.empty(), "image_shape is empty");
  Window window = ParseWindow(node, image, block);
  const Shape& given = blocks.shape();
  const int64_t taps = Product(block);
  Require(given[1] % taps == 0 && given[2] == Product(window.OutputShape(1, 1)), "the input ",
          Dims{given}, " does not hold the blocks ", Dims{block}, " of an image ", Dims{image});
  Shape shape = image;
  shape.insert(shape.begin(), {given[0], given[1] / taps});
  return {{{blocks.dtype(), std::move(shape)}}, blocks, std::move(window)};
}

}  // namespace

ops::Conv ShapeConv(const TypedNode& node, Operand image, Operand weights, Operand bias) {
  const int64_t groups = CheckGroups(node, image, weights, /*transposed=*/false);
  const int64_t channels = weights.shape()[0];
  if (bias) bias.RequireShape({channels});
  Window window = ParseWindow(node, SpatialSizes(image), SpatialSizes(weights));
  const int64_t pixels = Product(window.OutputShape(image.shape()[0], 1));
  return {.outputs = {{image.dtype(), window.OutputShape(image.shape()[0], channels)}},
          .image = image,
          .weights = weights,
          .window = std::move(window),
          .groups = groups,
          .epilogue = {.bias = bias},
          .flops = 2 * static_cast<double>(pixels) * static_cast<double>(weights.size())};
}

OpDefinition& WithConvAttributes(OpDefinition& definition) {
  return definition.Attribute("auto_pad", "NOTSET")
      .Attribute("dilations", AttributeKind::kInts)
      .Attribute("group", 1)
      .Attribute("kernel_shape", AttributeKind::kInts)
      .Attribute("pads", AttributeKind::kInts)
      .Attribute("strides", AttributeKind::kInts);
}

void DefineConvolutions(OpRegistry& ops) {
  WithConvAttributes(ops.Define("Conv"))
      .Input("X", kFloats | DTypeSet{DType::kInt32})  // int32 serves the quantised ones.
      .Input("W")
      .Input("B", kOptional)
      .Output("Y")
      .Rule(InferConv);
  WithConvAttributes(ops.Define("ConvTranspose"))
      .Input("X", kFloats)
      .Input("W")
      .Input("B", kOptional)
      .Output("Y")
      .Attribute("output_padding", AttributeKind::kInts)
      .Attribute("output_shape", AttributeKind::kInts)
      .Rule(InferConvTranspose);
  ops.Define("Col2Im", 18)
      .Input("input", kNumbers)
      .Input("image_shape", kReadsValues)
      .Input("block_shape", kReadsValues)
      .Output("output")
      .Attribute("dilations", AttributeKind::kInts)
      .Attribute("pads", AttributeKind::kInts)
      .Attribute("strides", AttributeKind::kInts)
      .Rule(InferCol2Im);
}

}  // namespace sluice
