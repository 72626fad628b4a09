// The inner loops of windows over 8-bit images whose channels are innermost.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/tensor/dtype.h"

namespace sluice {

// Output pixels along a line, which have the same taps on the image.
struct TapRun {
  std::span<const std::byte* const> taps;  // Those of the first pixel.
  int64_t pixels = 0;
  int64_t step = 0;  // In bytes, from one pixel's taps to the next's.
  int64_t channels = 0;
};

struct TapLoops {
  // Rows of sums and of weights are padded to a multiple of this.
  static constexpr int64_t kRowUnit = 16;

  // starts + the sum of each tap, times its row of `weights` unless those are null. The weights are
  // int16, each in the low half of an int32.
  void (*sum)(const TapRun&, const int32_t* starts, const int32_t* weights, int32_t* sums);

  void (*maximum)(const TapRun&, std::byte* output);
};

TapLoops FindTapLoops(DType dtype);

}  // namespace sluice
