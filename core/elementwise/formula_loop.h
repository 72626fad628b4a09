// Computes a formula over strided operands, in one pass over memory.
//
// The functions themselves see only dense arrays. An operand whose tile is not dense is gathered
// into a small buffer first, and the terms between inputs and result never leave such buffers.
// So one compiled loop for each function and type serves every layout and every chain.
//
// The exception is a lone Add, Sub or Mul of operands that skip elements, which reads both where
// they lie: gathering them in turns would halve what memory delivers.

#pragma once

#include <span>
#include <vector>

#include "core/elementwise/formula.h"
#include "core/iterator/iterator.h"
#include "core/threading/team.h"

namespace sluice {

class FormulaLoop {
 public:
  static constexpr int kMaxTerms = 48;

  // `layouts` has the output and then the inputs, broadcast to its shape.
  FormulaLoop(const Formula& formula, std::span<const Layout> layouts);

  // A copy, with a cast if the types differ.
  FormulaLoop(const Layout& source, const Layout& target);

  Cost cost() const { return tile_cost_ * static_cast<double>(iterator_.tiles()); }
  bool is_stepped() const { return stepped_; }

  // The output may be an input with the same layout; otherwise the two must not overlap.
  // Allocates nothing once the thread has its buffers. Thread-safe.
  void Run(std::span<const void* const> inputs, void* output, Team& team) const;
  void Run(const void* input, void* output, Team& team) const { Run({&input, 1}, output, team); }

 private:
  // Where a term's tile lies. Terms of the formula have the same numbers here.
  struct Slot {
    int64_t element_size = 0;
    int operand = -1;     // Its place in `layouts`, for an input or the result.
    int64_t buffer = -1;  // Its offset in the thread's buffer, unless it is used where it lies.
    int64_t row_step = 0;
  };

  struct Instruction {
    TypedFunction function;
    int arity = 0;
    std::array<int, kMaxArity> arguments = {};
    std::array<int64_t, kMaxArity + 1> sizes = {};
  };

  void PlaceSlots(const Formula& formula);
  bool CanStep() const;
  void RunStepped(int64_t begin, int64_t end, std::span<const void* const> inputs,
                  void* output) const;
  void RunTiles(int64_t begin, int64_t end, std::span<const void* const> inputs,
                void* output) const;
  void Compute(const std::array<std::byte*, kMaxTerms>& tiles, int64_t row, int64_t count) const;
  void ComputeRows(const std::array<std::byte*, kMaxTerms>& tiles, TileSize size) const;

  Iterator iterator_;
  int inputs_;
  bool joins_rows_ = false;  // Rows are too short for a call each, so a tile is made one array.
  bool stepped_ = false;
  std::vector<Slot> slots_;
  std::vector<Instruction> instructions_;
  int64_t buffer_bytes_ = 0;
  Cost tile_cost_;
};

}  // namespace sluice
