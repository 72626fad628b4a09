#include "core/planner/arena.h"

#include <random>

#include "core/tensor/storage.h"
#include "gmock/gmock.h"

namespace sluice {
namespace {

int64_t LayOut(std::vector<Block>& blocks) {
  std::vector<Block*> pointers;
  for (Block& block : blocks) pointers.push_back(&block);
  return LayOutArena(pointers);
}

TEST(Arena, AChainTakesTurnsInTwoBlocks) {
  std::vector<Block> blocks;
  for (int step = 0; step < 10; ++step) blocks.push_back({1000, step, step + 1});
  EXPECT_EQ(LayOut(blocks), 2 * 1024);
}

TEST(Arena, NeighbouringGapsJoin) {
  std::vector<Block> blocks = {{1000, 0, 0}, {1000, 0, 0}, {1000, 0, 1}, {2000, 1, 1}};
  EXPECT_EQ(LayOut(blocks), 3 * 1024);
}

TEST(Arena, BlocksAliveTogetherAreAlignedAndApart) {
  std::mt19937 random(1);
  std::vector<Block> blocks;
  for (int born = 0; born < 300; ++born)
    blocks.push_back(
        {static_cast<int64_t>(random() % 5000), born, born + static_cast<int>(random() % 20)});
  const int64_t size = LayOut(blocks);
  for (const Block& a : blocks) {
    EXPECT_EQ(a.offset % kAlignment, 0);
    EXPECT_LE(a.offset + a.bytes, size);
    for (const Block& b : blocks) {
      if (a.born >= b.born || a.dies < b.born) continue;
      EXPECT_TRUE(a.offset + a.bytes <= b.offset || b.offset + b.bytes <= a.offset);
    }
  }
}

}  // namespace
}  // namespace sluice
