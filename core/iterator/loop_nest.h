// Nested loops over operands that share a shape but not strides.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/tensor/tensor.h"

namespace sluice {

// A number of bytes for each operand.
using Offsets = absl::InlinedVector<int64_t, 4>;

struct Loop {
  int64_t size = 1;
  Offsets steps;
};

// Innermost first.
using LoopNest = std::vector<Loop>;

// One loop for each axis of `order` (outermost first), less those of size 1, and with neighbours
// merged wherever every operand steps evenly across both.
LoopNest MakeLoopNest(std::span<const Layout> operands, std::span<const int64_t> order);

// The loop from one tile of `loop` to the next.
Loop InTilesOf(Loop loop, int64_t tile);

int64_t CountIterations(std::span<const Loop> loops);

// Walks a nest in order, from any iteration.
//
//   Odometer at(loops, operands, begin);
//   for (int64_t i = begin; i < end; ++i, at.Advance()) Use(base + at.offset(0));
class Odometer {
 public:
  Odometer(std::span<const Loop> loops, size_t operands, int64_t start)
      : loops_(loops), indices_(loops.size()), offsets_(operands) {
    for (size_t i = 0; start > 0 && i < loops.size(); ++i) {
      Move(i, start % loops[i].size);
      start /= loops[i].size;
    }
  }

  int64_t index(size_t loop) const { return indices_[loop]; }
  int64_t offset(size_t operand) const { return offsets_[operand]; }
  std::span<const int64_t> offsets() const { return offsets_; }

  void Advance() {
    for (size_t i = 0; i < loops_.size(); ++i) {
      if (indices_[i] + 1 < loops_[i].size) return Move(i, 1);
      Move(i, -indices_[i]);
    }
  }

 private:
  void Move(size_t loop, int64_t distance) {
    indices_[loop] += distance;
    for (size_t i = 0; i < offsets_.size(); ++i) offsets_[i] += distance * loops_[loop].steps[i];
  }

  std::span<const Loop> loops_;
  absl::InlinedVector<int64_t, 8> indices_;
  absl::InlinedVector<int64_t, 32> offsets_;
};

}  // namespace sluice
