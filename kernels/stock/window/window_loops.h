// Pooling and depthwise convolution of float32 images whose channels are innermost.

#pragma once

#include <optional>

#include "core/elementwise/array_function.h"
#include "core/ops/clamp.h"
#include "core/ops/standard/window.h"
#include "core/threading/team.h"

namespace sluice {

// Of one channel each. Rough, for sharing them among threads.
inline constexpr double kTapsPerCycle = 4;

struct Images {
  int64_t count = 0;
  int64_t channels = 0;
  const float* input = nullptr;
  void* output = nullptr;
};

struct DepthwiseOperands {
  const float* weights = nullptr;  // [taps, channels]
  const float* bias = nullptr;
  const float* residual = nullptr;
  std::optional<Clamp> clamp;
  ArrayFunction activation;
  ArrayFunction narrow;  // If the output is bfloat16. Never beside a residual.
  int64_t members = 1;   // As in DepthwiseLine, which must then suit the window.
};

void Pool(const Window& window, PoolKind kind, const Images& images, Team& team);
void DepthwiseConvolve(const Window& window, const Images& images,
                       const DepthwiseOperands& operands, Team& team);

// The lines of input, along the last axis, that one line of output reads.
struct WindowLine {
  int64_t pixel;  // The first pixel of the line, within its image.
  int64_t tap;    // The tap that goes with the first along the last axis.
};

// `line` counts through the output's other axes.
void FindWindowLines(const Window& window, int64_t line, std::vector<WindowLine>& lines);

// How many taps of one output pixel lie on the image or its padding. With ceil_mode, not all do.
int64_t TapsWithinPadding(const Window& window, int64_t pixel);

}  // namespace sluice
