// The parameters of two layers of object detectors.

#pragma once

#include <array>

#include "core/ops/parameters.h"
#include "core/ops/standard/window.h"

namespace sluice::ops {

// What each tap of a DeformConv sees. Its weights then make a pointwise convolution of that.
struct DeformedTaps {
  Outputs outputs;  // [images, groups * taps * channels of a group, output pixels...]
  Operand image;    // [images, channels, pixels...]
  Operand offsets;  // [images, offset groups * taps * axes, output pixels...]
  Operand mask;     // [images, offset groups * taps, output pixels...], or left out.
  Window window;
  int64_t groups = 1;
  int64_t offset_groups = 1;
};

struct MaxRoiPool {
  Outputs outputs;
  Operand image;    // [images, channels, height, width]
  Operand regions;  // [regions, 5]: the image, left, top, right and bottom.
  std::array<int64_t, 2> bins = {1, 1};
  float spatial_scale = 1;
};

}  // namespace sluice::ops
