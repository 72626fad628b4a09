// GridSample and RoiAlign, and AffineGrid, which makes grids for the first.

#include "core/ops/standard/sampling.h"

#include "core/ops/compose.h"
#include "core/ops/standard/families.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

ops::GridSample InferGridSample(const TypedNode& node, Operand image, Operand grid) {
  image.RequireRank(3, 8);
  grid.RequireRank(image.rank());
  Require(grid.shape()[0] == image.shape()[0] && grid.shape().back() == image.rank() - 2,
          "the grid ", Dims{grid.shape()}, " does not suit the image ", Dims{image.shape()});
  Shape shape(grid.shape().begin(), grid.shape().end() - 1);
  shape.insert(shape.begin() + 1, image.shape()[1]);

  // Opset 20 renamed two of the modes, and files have either name on either side of it.
  using Mode = ops::GridSample::Mode;
  constexpr std::array kModes = {Mode::kNearest, Mode::kLinear, Mode::kLinear, Mode::kCubic,
                                 Mode::kCubic};
  return {
      .outputs = {{image.dtype(), std::move(shape)}},
      .image = image,
      .grid = grid,
      .mode = kModes[node.Choice("mode", {"nearest", "linear", "bilinear", "cubic", "bicubic"})],
      .padding = static_cast<ops::GridSample::Padding>(
          node.Choice("padding_mode", {"zeros", "border", "reflection"})),
      .aligns_corners = node.Flag("align_corners")};
}

ops::RoiAlign InferRoiAlign(const TypedNode& node, Operand image, Operand boxes,
                            Operand batch_indices) {
  image.RequireRank(4);
  boxes.RequireTypeOf(image);
  batch_indices.RequireType({DType::kInt64});
  const int64_t regions = batch_indices.size();
  boxes.RequireShape({regions, 4});
  const std::array bins = {node.Int("output_height"), node.Int("output_width")};
  const Shape shape = {regions, image.shape()[1], bins[0], bins[1]};
  CheckShape(shape);
  return {.outputs = {{image.dtype(), shape}},
          .image = image,
          .boxes = boxes,
          .batch_indices = batch_indices,
          .bins = bins,
          .sampling_ratio = node.Int("sampling_ratio"),
          .spatial_scale = node.Float("spatial_scale"),
          .half_pixel = node.Choice("coordinate_transformation_mode",
                                    {"output_half_pixel", "half_pixel"}) == 1,
          .takes_max = node.Choice("mode", {"avg", "max"}) == 1};
}

// Where each pixel of an axis lies, from -1 to 1.
Tensor PixelCentres(int64_t pixels, bool aligns_corners) {
  CheckAllocation(pixels * 16);
  const auto steps =
      static_cast<double>(std::max<int64_t>(aligns_corners ? pixels - 1 : pixels, 1));
  std::vector<double> centres;
  for (int64_t i = 0; i < pixels; ++i)
    centres.push_back((2 * static_cast<double>(i) + (aligns_corners ? 0 : 1)) / steps - 1);
  return VectorOf(centres);
}

// A sum of one broadcast term for each axis, so that no plan holds a whole grid.
Operand AffineGrid(const TypedNode& node, Operand theta, Operand size) {
  const Shape image = size.ints();
  Require(image.size() == 4 || image.size() == 5, "the size ", Dims{image},
          " is not that of images with 2 or 3 axes");
  CheckShape(image);
  const int64_t axes = std::ssize(image) - 2;
  theta.RequireShape({image[0], axes, axes + 1});

  Shape column_shape(image.size(), 1);
  column_shape.front() = image[0];
  column_shape.back() = axes;
  const auto column = [&](int64_t i) { return Reshape(Slice(theta, 2, i, i + 1), column_shape); };
  Operand grid = column(axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const Operand centres =
        node.Constant(PixelCentres(image[2 + axis], node.Flag("align_corners")));
    // A point's coordinates start with that of the last axis.
    grid = grid +
           column(axes - 1 - axis) * AlongAxis(Cast(centres, theta.dtype()), 1 + axis, axes + 2);
  }
  return grid;
}

}  // namespace

void DefineSampling(OpRegistry& ops) {
  ops.Define("GridSample", 16)
      .Input("X", kFloats)
      .Input("grid", kFloats)
      .Output("Y")
      .Attribute("align_corners", 0)
      .Attribute("mode", "bilinear", Before(20))
      .Attribute("mode", "linear", Since(20))
      .Attribute("padding_mode", "zeros")
      .Rule(InferGridSample);
  ops.Define("RoiAlign", 10)
      .Input("X", kFloats)
      .Input("rois")
      .Input("batch_indices")
      .Output("Y")
      .Attribute("coordinate_transformation_mode", "half_pixel", Since(16))
      .Attribute("mode", "avg")
      .Attribute("output_height", 1)
      .Attribute("output_width", 1)
      .Attribute("sampling_ratio", 0)
      .Attribute("spatial_scale", 1.0F)
      .Rule(InferRoiAlign);
  ops.Define("AffineGrid", 20)
      .Input("theta", kFloats)
      .Input("size", kReadsValues)
      .Output("grid")
      .Attribute("align_corners", 0)
      .Expand(AffineGrid)
      .InFloat32();
}

}  // namespace sluice
