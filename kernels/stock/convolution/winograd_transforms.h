// The transforms of Winograd's F(4x4, 3x3), which gets 16 outputs from 36 products instead of 144.
// Each turns a tile into 36 planes or back; a plane holds one value for each channel.

#pragma once

#include <cstdint>

#include "core/ops/clamp.h"

namespace sluice {

inline constexpr int64_t kWinogradOutputs = 4;  // Along each side of a tile.
inline constexpr int64_t kWinogradInputs = 6;
inline constexpr int64_t kWinogradPlanes = kWinogradInputs * kWinogradInputs;

// A tile of a channels-last image. It may reach past the image's edges.
struct ImageTile {
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 0;
  int64_t top = 0;
  int64_t left = 0;
};

template <class Float>
struct Planes {
  Float* first = nullptr;
  int64_t step = 0;
};

struct TileEpilogue {
  const float* bias = nullptr;      // May be null.
  const float* residual = nullptr;  // An image; may be null, or be the output.
  Clamp clamp;
};

// Channels and `count` are multiples of the lanes in a vector. `taps` is [3, 3, count].
void TransformWeights(const float* taps, int64_t count, Planes<float> planes);
void TransformInput(const ImageTile& tile, const float* image, Planes<float> planes);

// Returns whether every sum was finite.
bool TransformOutput(const ImageTile& tile, Planes<const float> planes,
                     const TileEpilogue& epilogue, float* image);

}  // namespace sluice
