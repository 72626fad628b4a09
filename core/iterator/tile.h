// Moves a two-dimensional tile of elements between any two sets of strides.

#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice {

// In bytes.
struct TileSteps {
  int64_t row = 0;
  int64_t column = 0;
};

struct TileSize {
  int64_t rows = 1;
  int64_t columns = 1;
};

// Vectorised when the target's rows are dense and the source is dense, broadcast, reversed,
// every second element, or transposed. The two must not overlap.
void CopyTile(int64_t element_size, TileSize size, const std::byte* source, TileSteps source_steps,
              std::byte* target, TileSteps target_steps);

// Memory of the calling thread's own, aligned to 64 bytes and valid until the thread's next call.
std::byte* TileBuffer(int64_t bytes);

}  // namespace sluice
