// The innermost loops of a product of bytes: unsigned ones on the left, signed on the right.
//
// With VNNI one instruction sums four products. Without it they are widened to int16 first, since
// the instruction that multiplies bytes there saturates.

#pragma once

#include <span>

#include "kernels/stock/quantized/rounding_loops.h"

namespace sluice {

// Sums of (a - left_zero) * (b - right_zero), rescaled. Rows and taps are as in GemmBlock, and the
// panels as in byte_panels.h.
struct ByteGemmBlock {
  std::span<const std::byte* const> rows;
  std::span<const int64_t> taps;
  int64_t depth = 0;
  bool has_slack = false;  // A whole run may be read at the end of any tap.
  Steps left;              // Signed bytes are shifted as they are read.
  const std::byte* panels = nullptr;
  int64_t columns = 0;
  int64_t column = 0;                    // Among the factors, and the two arrays below.
  int64_t place = 0;                     // In the output.
  const int32_t* right_zeros = nullptr;  // Of the signed form. Null if all are 0.
  const int32_t* bias = nullptr;         // May be null.
  const Rescaling& rescaling;
  decltype(RoundingLoops::rescale) rescale;
};

struct ByteGemmLoops {
  void (*multiply)(const ByteGemmBlock&) = nullptr;
  int64_t lanes = 0;        // A panel's width is a multiple of this,
  int64_t panel_width = 0;  // and only the last is narrower than this.
  int64_t run = 0;          // How many bytes along the depth stay together: 4 with VNNI, else 2.
};

ByteGemmLoops FindByteGemmLoops();

}  // namespace sluice
