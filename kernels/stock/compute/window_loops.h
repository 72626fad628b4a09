// Pooling and depthwise convolution of float32 images whose channels are innermost.

#pragma once

#include <optional>

#include "core/registry/kernel.h"
#include "kernels/geometry/window.h"

namespace sluice {

// Of one channel each, roughly.
inline constexpr double kTapsPerCycle = 4;
inline constexpr double kTapsPerCycleIn3x3 = 7.5;

struct Images {
  int64_t count = 0;
  int64_t channels = 0;
  const float* input = nullptr;
  float* output = nullptr;
};

struct DepthwiseOperands {
  const float* weights = nullptr;  // [taps, channels]
  const float* bias = nullptr;
  const float* residual = nullptr;
  std::optional<Clamp> clamp;
};

void Pool(const Pooling& pooling, const Images& images, Team& team);
void DepthwiseConvolve(const Window& window, const Images& images,
                       const DepthwiseOperands& operands, Team& team);

// Constant weights, as DepthwiseOperands wants them.
std::shared_ptr<const std::byte> PackByTap(KernelBuilder& builder, int input);

// How many taps of one output pixel lie on the image or its padding. With ceil_mode, not all do.
int64_t TapsWithinPadding(const Window& window, int64_t pixel);

}  // namespace sluice
