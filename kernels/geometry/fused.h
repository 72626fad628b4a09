// The operations that passes make of several nodes, as their kernels read them.

#pragma once

#include <optional>
#include <string_view>

#include "core/elementwise/formula.h"
#include "core/registry/kernel.h"
#include "kernels/geometry/matmul.h"
#include "kernels/geometry/window.h"

namespace sluice {

// after(Softmax(before(Q K))) V, in float32.
//
// The first input of each formula is the matrix that it changes. Their other inputs, such as a
// scale and a mask, follow V among the operation's.
struct Attention {
  static constexpr std::string_view kName = "Attention";
  enum Input : uint8_t { kQueries, kKeys, kValues, kFirstExtra };

  MatMulShape scores;
  MatMulShape result;
  Formula before;
  Formula after;
};

// A depthwise 3x3 convolution, between pointwise ones that widen and narrow the image. Without
// kWidenWeights it starts at the depthwise one.
struct Bottleneck {
  static constexpr std::string_view kName = "Bottleneck";
  // The first four are those of the last convolution's Epilogue.
  enum Input : uint8_t {
    kImage,
    kNarrowWeights,
    kNarrowBias,
    kResidual,
    kDepthwiseWeights,
    kDepthwiseBias,
    kWidenWeights,
    kWidenBias
  };

  Window window;
  std::optional<Clamp> widen_clamp;
  std::optional<Clamp> depthwise_clamp;
};

}  // namespace sluice
