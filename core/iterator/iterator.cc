#include "core/iterator/iterator.h"

#include <cstdlib>

#include "core/tensor/layout.h"

namespace sluice {
namespace {

// Long enough both ways for the prefetchers, and small enough for the second-level cache.
constexpr TileSize kTransposedTile = {64, 256};

// The loop along which some operand is dense although it leaps along the innermost; or 0.
size_t FindCrosswiseLoop(const LoopNest& loops, std::span<const Layout> operands) {
  for (size_t i = 1; i < operands.size(); ++i) {
    const int64_t element = SizeOf(operands[i].dtype);
    for (size_t loop = 1; loop < loops.size(); ++loop) {
      const int64_t step = std::abs(loops[loop].steps[i]);
      if (step != 0 && step <= 2 * element && step < std::abs(loops[0].steps[i])) return loop;
    }
  }
  return 0;
}

// Splits `size` into parts of at most `limit`, as evenly as whole vectors allow.
int64_t TileSide(int64_t size, int64_t limit) {
  if (size <= limit) return size;
  return std::min(limit, RoundUp(CeilDiv(size, CeilDiv(size, limit)), 64));
}

}  // namespace

Iterator::Iterator(std::span<const Layout> operands, int64_t tile_elements)
    : loops_(MakeLoopNest(operands, AxisOrder(operands[0]))) {
  const bool empty = CountIterations(loops_) == 0;
  if (empty) loops_.clear();
  if (loops_.empty()) {
    Loop& only = loops_.emplace_back();
    for (const Layout& operand : operands) only.steps.push_back(SizeOf(operand.dtype));
  }
  if (loops_.size() == 1) loops_.push_back({.steps = Offsets(operands.size())});

  if (const size_t crosswise = FindCrosswiseLoop(loops_, operands); crosswise != 0) {
    const auto found = loops_.begin() + static_cast<ptrdiff_t>(crosswise);
    std::rotate(loops_.begin() + 1, found, found + 1);
    transposes_ = true;
  }
  columns_ = loops_[0];
  rows_ = loops_[1];
  if (transposes_) {
    tile_elements = kTransposedTile.rows * kTransposedTile.columns;
    tile_.columns =
        TileSide(columns_.size, tile_elements / std::min(rows_.size, kTransposedTile.rows));
  } else {
    tile_.columns = TileSide(columns_.size, tile_elements);
  }
  tile_.rows = TileSide(rows_.size, tile_elements / tile_.columns);

  loops_[0] = InTilesOf(columns_, tile_.columns);
  loops_[1] = InTilesOf(rows_, tile_.rows);
  tiles_ = empty ? 0 : CountIterations(loops_);
}

}  // namespace sluice
