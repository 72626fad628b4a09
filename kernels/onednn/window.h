// A Window in oneDNN's terms.

#pragma once

#include <string_view>

#include "core/ops/operand.h"
#include "core/ops/standard/window.h"

namespace sluice {

struct OneDnnWindow {
  explicit OneDnnWindow(const Window& window) {
    for (const WindowAxis& axis : window.axes) {
      kernel.push_back(axis.kernel);
      strides.push_back(axis.stride);
      gaps.push_back(axis.dilation - 1);
      pads_before.push_back(axis.pad_before);
      // oneDNN always rounds down, so ceil_mode becomes more padding.
      const int64_t overhang = axis.Position(axis.output - 1, axis.kernel - 1) + 1 - axis.input;
      pads_after.push_back(std::max(axis.pad_after, overhang));
    }
  }

  Ints kernel;
  Ints strides;
  Ints gaps;
  Ints pads_before;
  Ints pads_after;
};

// Empty if oneDNN may be asked.
inline std::string_view WhyNotWindow(const Window& window) {
  if (window.axes.size() > 3) return "it takes at most three spatial axes";
  for (const WindowAxis& axis : window.axes) {
    if (axis.pad_before < 0 || axis.pad_after < 0) return "the padding is negative";
    // oneDNN generates code for each tap, even those that can only fall on padding.
    if (axis.kernel > 2 * axis.input + 16) return "the window is far larger than the image";
    // Its code has strides as 32-bit constants, and failing to generate code spoils the thread.
    if (axis.stride > axis.padded() + 16) return "the stride is far larger than the image";
    const auto misses = [&](int64_t at) { return axis.Taps(at).first == axis.Taps(at).second; };
    if (misses(0) || misses(axis.output - 1) || axis.dilation > axis.input) {
      return "a window lies wholly in the padding";
    }
  }
  return "";
}

}  // namespace sluice
