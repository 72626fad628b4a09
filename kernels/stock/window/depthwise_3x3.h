// The commonest depthwise convolution, with its weights in registers.

#pragma once

#include <array>

#include "core/ops/clamp.h"
#include "core/ops/standard/window.h"

namespace sluice {

// Whether a depthwise convolution suits it: steps of 1 or 2, at most one pixel of padding, and
// channels that fill whole vectors.
inline bool IsPlain3x3(const Window& window, int64_t channels) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.kernel == 3 && axis.dilation == 1 && axis.stride <= 2 && axis.input >= 3 &&
           axis.pad_before <= 1 && axis.pad_after <= 1;
  };
  return window.axes.size() == 2 && std::ranges::all_of(window.axes, is_plain) &&
         channels % 16 == 0;
}

// One line of output, of a window for which IsPlain3x3() holds. Channels are innermost.
struct DepthwiseLine {
  std::array<const float*, 3> lines;  // The first or the last may be null, in the padding.
  WindowAxis axis;
  int64_t channels = 0;
  const float* weights = nullptr;  // [taps, channels]
  const float* bias = nullptr;     // May be null.
  Clamp clamp;
  float* output = nullptr;
};

void Depthwise3x3(const DepthwiseLine& line);

// The input lines under output `line`, each from find(index). Both count through all the images.
std::array<const float*, 3> LinesUnder(const WindowAxis& down, int64_t line, auto find) {
  const int64_t at = line % down.output;
  const auto [first, last] = down.Taps(at);
  std::array<const float*, 3> lines = {};
  for (int64_t tap = first; tap < last; ++tap)
    lines[tap] = find(line / down.output * down.input + down.Position(at, tap));
  return lines;
}

}  // namespace sluice
