// Lays out blocks in one arena so that those alive at the same time do not overlap.

#pragma once

#include <cstdint>
#include <span>

namespace sluice {

struct Block {
  int64_t bytes = 0;
  int born = 0;
  int dies = 0;  // The last time at which it is alive.
  int64_t offset = 0;
};

// Sets the offsets, and returns the size of the arena. `blocks` are in order of birth.
int64_t LayOutArena(std::span<Block* const> blocks);

}  // namespace sluice
