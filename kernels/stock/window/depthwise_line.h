// The usual depthwise convolutions and those with narrow groups, a line at a time, with a row of
// the filter in registers.

#pragma once

#include <array>

#include "core/ops/clamp.h"
#include "core/ops/standard/window.h"

namespace sluice {

inline constexpr int64_t kMostDepthwiseTaps = 7;  // Along each axis.

// Whether a depthwise convolution suits it: a filter 3, 5 or 7 wide with steps of 1 or 2, and
// channels for one whole vector of any width.
inline bool GoesByLines(const Window& window, int64_t channels) {
  const auto is_plain = [](const WindowAxis& axis) {
    return axis.kernel <= kMostDepthwiseTaps && axis.dilation == 1;
  };
  if (window.axes.size() != 2 || !std::ranges::all_of(window.axes, is_plain)) return false;
  const WindowAxis& across = window.axes[1];
  return across.kernel >= 3 && across.kernel % 2 == 1 && across.stride <= 2 && channels >= 16;
}

// Whether it suits a convolution whose groups have `members` inputs and as many outputs each. A
// vector then holds whole groups, and each step pairs the outputs with another of their inputs.
bool GoesByLinesInGroups(const Window& window, int64_t channels, int64_t members);

// By the row of the filter. Null for one that is in the padding, or that the filter lacks.
using InputLines = std::array<const float*, kMostDepthwiseTaps>;

// One line of output, of a window for which either of those holds. Channels are innermost.
struct DepthwiseLine {
  InputLines lines;
  WindowAxis axis;
  int64_t channels = 0;
  const float* weights = nullptr;  // [rows, members, columns, channels]
  const float* bias = nullptr;     // May be null.
  Clamp clamp;
  float* output = nullptr;
  int64_t members = 1;
};

void ConvolveLine(const DepthwiseLine& line);

// The input lines under output `line`, each from find(index). Both count through all the images.
InputLines LinesUnder(const WindowAxis& down, int64_t line, auto find) {
  const int64_t at = line % down.output;
  const auto [first, last] = down.Taps(at);
  InputLines lines = {};
  for (int64_t tap = first; tap < last; ++tap)
    lines[tap] = find(line / down.output * down.input + down.Position(at, tap));
  return lines;
}

}  // namespace sluice
