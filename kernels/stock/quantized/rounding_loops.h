// The loops that end in bytes. They round half to even, and saturate.

#pragma once

#include <cstddef>
#include <cstdint>

#include "core/ops/clamp.h"
#include "core/tensor/dtype.h"

namespace sluice {

// A stored value stands for (value - zero) * scale.
struct Steps {
  DType dtype = DType::kUint8;
  float scale = 1;
  int32_t zero = 0;
};

// The floats near this are the whole numbers, and their low bits say how far from it they are.
inline constexpr float kWholeOrigin = 0x1.8p23F;

// How integer sums become a kernel's output: clamp(sum * factor + addend + residual), in steps of
// the result.
struct Rescaling {
  static constexpr int64_t kSlack = 32;  // Loops read so many sums and factors past the last.

  const float* factors = nullptr;  // One for each column, like the addends.
  const float* addends = nullptr;
  float origin = 0;                 // What the addends are offset by: 0 or kWholeOrigin.
  const float* residual = nullptr;  // Lies as the output, and may be null.
  Clamp clamp;
  Steps result;  // Also float32, or int32 for the sums as they are.
  std::byte* output = nullptr;
  int64_t row_step = 0;  // In elements.
};

struct SumsTile {
  const int32_t* sums = nullptr;
  int64_t row_step = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t column = 0;  // Among the factors.
  int64_t place = 0;   // In the output.
};

struct Addend {
  const std::byte* values;
  Steps steps;
};

struct RoundingLoops {
  void (*rescale)(const Rescaling&, const SumsTile&);

  // A NaN gives the stored value 0.
  void (*quantize)(const float* x, int64_t count, Steps steps, std::byte* output);

  // Widened to hold 0. Both ends are NaN if any element is.
  Clamp (*find_range)(const float* x, int64_t count);

  // All three are of one type. `clamp` counts in steps of the result.
  void (*add)(Addend a, Addend b, int64_t count, Clamp clamp, Steps result, std::byte* output);
};

RoundingLoops FindRoundingLoops();

}  // namespace sluice
