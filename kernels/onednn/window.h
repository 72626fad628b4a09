// A Window in oneDNN's terms.

#pragma once

#include "absl/status/status.h"
#include "kernels/geometry/window.h"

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

inline absl::Status CheckWindow(const Window& window) {
  if (window.axes.size() > 3)
    return absl::UnimplementedError("it takes at most three spatial axes");
  for (const WindowAxis& axis : window.axes) {
    if (axis.pad_before < 0 || axis.pad_after < 0)
      return absl::UnimplementedError("the padding is negative");
    // oneDNN generates code for each tap, even those that can only fall on padding.
    if (axis.kernel > 2 * axis.input + 16)
      return absl::UnimplementedError("the window is far larger than the image");
    const auto misses = [&](int64_t at) { return axis.Taps(at).first == axis.Taps(at).second; };
    if (misses(0) || misses(axis.output - 1) || axis.dilation > axis.input) {
      return absl::UnimplementedError("a window lies wholly in the padding");
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice
