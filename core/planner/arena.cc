#include "core/planner/arena.h"

#include <map>
#include <memory_resource>
#include <set>

#include "core/tensor/storage.h"

namespace sluice {
namespace {

// The gaps in an arena that grows when none of them fits.
class Gaps {
 public:
  explicit Gaps(std::pmr::memory_resource& memory) : by_offset_(&memory), by_size_(&memory) {}

  int64_t end() const { return end_; }

  int64_t Take(int64_t bytes) {
    if (const auto best = by_size_.lower_bound({bytes, 0}); best != by_size_.end()) {
      const auto [size, offset] = *best;
      Remove(offset, size);
      if (size > bytes) Insert(offset + bytes, size - bytes);
      return offset;
    }
    const int64_t offset = JoinPreceding(end_);
    end_ = offset + bytes;
    CheckAllocation(end_);
    return offset;
  }

  void Give(int64_t offset, int64_t bytes) {
    int64_t end = offset + bytes;
    if (const auto next = by_offset_.find(end); next != by_offset_.end()) {
      end += next->second;
      Remove(next->first, next->second);
    }
    offset = JoinPreceding(offset);
    Insert(offset, end - offset);
  }

 private:
  // Takes the gap that ends at `offset`, if there is one, and returns where it began.
  int64_t JoinPreceding(int64_t offset) {
    const auto after = by_offset_.lower_bound(offset);
    if (after == by_offset_.begin()) return offset;
    const auto [start, size] = *std::prev(after);
    if (start + size != offset) return offset;
    Remove(start, size);
    return start;
  }

  void Insert(int64_t offset, int64_t size) {
    by_offset_.emplace(offset, size);
    by_size_.emplace(size, offset);
  }

  void Remove(int64_t offset, int64_t size) {
    by_offset_.erase(offset);
    by_size_.erase({size, offset});
  }

  std::pmr::map<int64_t, int64_t> by_offset_;
  std::pmr::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t end_ = 0;
};

int64_t Padded(const Block& block) { return RoundUp(block.bytes + 1, kAlignment); }

}  // namespace

int64_t LayOutArena(std::span<Block* const> blocks) {
  std::pmr::unsynchronized_pool_resource memory;
  Gaps gaps(memory);
  std::pmr::multimap<int, const Block*> alive(&memory);
  for (Block* block : blocks) {
    while (!alive.empty() && alive.begin()->first < block->born) {
      const Block& dead = *alive.extract(alive.begin()).mapped();
      gaps.Give(dead.offset, Padded(dead));
    }
    block->offset = gaps.Take(Padded(*block));
    alive.emplace(block->dies, block);
  }
  return gaps.end();
}

}  // namespace sluice
