// The parameters of ops that interpolate an image at places that the data chooses.

#pragma once

#include <array>

#include "core/ops/parameters.h"

namespace sluice::ops {

struct GridSample {
  enum class Mode : uint8_t { kNearest, kLinear, kCubic };
  enum class Padding : uint8_t { kZeros, kBorder, kReflection };

  int64_t images() const { return image.shape()[0]; }
  int64_t channels() const { return image.shape()[1]; }
  int64_t pixels() const { return Product(image.shape(), 2, image.rank()); }
  int64_t points() const { return Product(grid.shape(), 1, grid.rank() - 1); }

  Outputs outputs;
  Operand image;  // [images, channels, pixels...]
  Operand grid;   // [images, points..., coordinates], of any floating type.
  Mode mode = Mode::kLinear;
  Padding padding = Padding::kZeros;
  bool aligns_corners = false;
};

struct RoiAlign {
  int64_t regions() const { return boxes.shape()[0]; }
  int64_t region_size() const { return image.shape()[1] * bins[0] * bins[1]; }

  Outputs outputs;
  Operand image;          // [images, channels, height, width]
  Operand boxes;          // [regions, 4]: left, top, right and bottom.
  Operand batch_indices;  // The image of each region.
  std::array<int64_t, 2> bins = {1, 1};
  int64_t sampling_ratio = 0;  // Samples along one axis of a bin; 0 for one to each pixel.
  double spatial_scale = 1;
  bool half_pixel = false;
  bool takes_max = false;
};

}  // namespace sluice::ops
