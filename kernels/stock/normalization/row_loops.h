// Loops over dense rows of float32. The output may be the input.

#pragma once

#include <cstdint>
#include <limits>

namespace sluice {

inline constexpr double kSoftmaxCycles = 1.3;  // For one element.

void SoftmaxRows(const float* input, float* output, int64_t rows, int64_t length);
void LogSoftmaxRows(const float* input, float* output, int64_t rows, int64_t length);

// values * scale, within the cap, + mask. Each pointer but the first may be null.
struct Logits {
  const float* values = nullptr;
  int64_t row_step = 0;  // Of the output too.
  float scale = 1;
  float cap = 0;  // If positive, x becomes cap * tanh(x / cap).

  const float* mask = nullptr;
  const uint8_t* visible = nullptr;  // A mask of bools.
  int64_t mask_step = 0;

  // Of the first row, the places that get a weight. The others get 0.
  int64_t begin = 0;
  int64_t end = std::numeric_limits<int64_t>::max();
  int64_t shift = 0;  // How far both move with each row.

  const float* sinks = nullptr;  // For each row, one more logit, whose weight is dropped.
  int64_t sink_step = 0;

  bool hidden_row_is_zero = false;  // Otherwise it is NaN.
};

void ScaledSoftmaxRows(const Logits& logits, float* output, int64_t rows, int64_t length);

struct LayerNormOperands {
  const float* input = nullptr;
  const float* scale = nullptr;
  const float* bias = nullptr;  // May be null.
  float* output = nullptr;
  bool centres = true;  // Otherwise it is RMSNormalization.
};

void LayerNormRow(const LayerNormOperands& operands, int64_t length, float epsilon);

}  // namespace sluice
