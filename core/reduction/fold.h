// The vector loops of a reduction.

#pragma once

#include <cstddef>
#include <cstdint>

#include "core/tensor/dtype.h"

namespace sluice {

enum class Reducer : uint8_t { kSum, kMean, kProduct, kMin, kMax };

// `count` dense lines of `length` elements, `step` bytes apart.
struct Lines {
  const std::byte* data = nullptr;
  int64_t step = 0;
  int64_t count = 0;
  int64_t length = 0;
};

struct Folds {
  void (*along)(const Lines&, std::byte* results) = nullptr;   // One result for each line.
  void (*across)(const Lines&, std::byte* results) = nullptr;  // One for each place in a line.
};

// The type in which elements of `dtype` are folded.
DType AccumulatorType(Reducer reducer, DType dtype);

// A mean folds as a sum. Folding nothing gives the identity.
Folds FindFolds(Reducer reducer, DType accumulator);

}  // namespace sluice
