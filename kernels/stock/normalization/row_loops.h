// Loops over dense rows of float32. The output may be the input.

#pragma once

#include <cstdint>

namespace sluice {

inline constexpr double kSoftmaxCycles = 1.3;  // For one element.

void SoftmaxRows(const float* input, float* output, int64_t rows, int64_t length);
void LogSoftmaxRows(const float* input, float* output, int64_t rows, int64_t length);

// values * scale + mask.
struct Logits {
  const float* values = nullptr;
  float scale = 1;
  const float* mask = nullptr;  // May be null.
  int64_t mask_step = 0;        // From one row to the next.
};

void ScaledSoftmaxRows(const Logits& logits, float* output, int64_t rows, int64_t length);

struct LayerNormOperands {
  const float* input = nullptr;
  const float* scale = nullptr;
  const float* bias = nullptr;  // May be null.
  float* output = nullptr;
};

void LayerNormRow(const LayerNormOperands& operands, int64_t length, float epsilon);

}  // namespace sluice
