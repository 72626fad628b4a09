// Covers any number of operands of one shape with tiles, in the order that suits memory.
//
// Axes are ordered by the first operand and merged where possible. A tile's columns run along the
// innermost axis. Its rows run along the next or, when an operand is dense along another axis,
// along that one, so that both orders use whole cache lines.
//
//   const Iterator iterator({{target, source}}, /*tile_elements=*/2048);
//   team.ParallelFor(iterator.tiles(), cost, [&](int64_t begin, int64_t end) {
//     iterator.ForEachTile(begin, end, [&](TileSize size, std::span<const int64_t> offsets) {...});
//   });

#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/iterator/loop_nest.h"
#include "core/iterator/tile.h"

namespace sluice {

class Iterator {
 public:
  // Tiles hold about `tile_elements`, or more when they are transposed.
  Iterator(std::span<const Layout> operands, int64_t tile_elements);

  int64_t tiles() const { return tiles_; }
  TileSize largest_tile() const { return tile_; }
  bool transposes() const { return transposes_; }
  TileSteps steps(size_t operand) const { return {rows_.steps[operand], columns_.steps[operand]}; }

  // Calls body(size, offsets) for tiles `begin` to `end`, with each operand's offset in bytes.
  template <class Body>
  void ForEachTile(int64_t begin, int64_t end, const Body& body) const {
    Odometer at(loops_, columns_.steps.size(), begin);
    for (int64_t tile = begin; tile < end; ++tile, at.Advance()) {
      body(TileSize{std::min(tile_.rows, rows_.size - at.index(1) * tile_.rows),
                    std::min(tile_.columns, columns_.size - at.index(0) * tile_.columns)},
           at.offsets());
    }
  }

 private:
  Loop columns_;
  Loop rows_;
  LoopNest loops_;  // From tile to tile.
  TileSize tile_;
  int64_t tiles_ = 0;
  bool transposes_ = false;
};

}  // namespace sluice
