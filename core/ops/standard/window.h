// The sliding window of a convolution or a pool, which every back end reads the same way.

#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/tensor/layout.h"

namespace sluice {

class TypedNode;

// One spatial axis.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;

  int64_t extent() const { return (kernel - 1) * dilation + 1; }
  int64_t padded() const { return pad_before + input + pad_after; }

  // The input position under a tap, which may lie in the padding.
  int64_t Position(int64_t at, int64_t tap) const {
    return at * stride + tap * dilation - pad_before;
  }

  // The taps [first, last) of output `at` that lie on the input.
  std::pair<int64_t, int64_t> Taps(int64_t at) const {
    const int64_t start = Position(at, 0);
    if (start >= 0 && start + extent() <= input) return {0, kernel};
    const int64_t first = std::min(kernel, CeilDiv(std::max<int64_t>(-start, 0), dilation));
    return {first,
            std::clamp(CeilDiv(std::max<int64_t>(input - start, 0), dilation), first, kernel)};
  }
};

struct Window {
  std::vector<WindowAxis> axes;

  // One field of each axis: window.Each(&WindowAxis::stride).
  std::vector<int64_t> Each(int64_t WindowAxis::* field) const;

  Shape OutputShape(int64_t batch, int64_t channels) const;
};

// These read strides, dilations, pads, auto_pad and, where the op has them, ceil_mode,
// output_padding and output_shape.
Window ParseWindow(const TypedNode& node, std::span<const int64_t> input,
                   std::span<const int64_t> kernel);

// For ConvTranspose. It returns the window of the convolution that it undoes, whose `input` is
// this op's output; a pad may be negative.
Window ParseTransposedWindow(const TypedNode& node, std::span<const int64_t> input,
                             std::span<const int64_t> kernel);

// Splits the first axis of a convolution's weights, with the groups in front.
Layout InGroups(Layout weights, int64_t groups);

enum class PoolKind : uint8_t { kMax, kAverage, kAverageWithPadding };

}  // namespace sluice
