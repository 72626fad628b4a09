#include "core/executor/plan_cache.h"

namespace sluice {
namespace {

// Shapes beyond this many hardly ever come again.
constexpr size_t kMostShapes = 1024;

}  // namespace

std::shared_ptr<const Plan> PlanCache::Find(std::string_view key, int width) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    entries_.splice(entries_.begin(), entries_, found->second);
    for (const auto& [plan_width, plan] : found->second->by_width) {
      if (plan_width != width) continue;
      ++stats_.hits;
      return plan;
    }
  }
  ++stats_.misses;
  return nullptr;
}

std::optional<Cost> PlanCache::FindCost(std::string_view key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return std::nullopt;
  return found->second->cost;
}

void PlanCache::Insert(std::string_view key, int width, const Cost& cost,
                       std::shared_ptr<const Plan> plan) {
  std::list<Entry> evicted;  // Freed after the lock is.
  const std::scoped_lock lock(mutex_);
  if (!by_key_.contains(key)) {
    entries_.push_front({std::string(key), cost});
    by_key_.emplace(entries_.front().key, entries_.begin());
  }
  entries_.splice(entries_.begin(), entries_, by_key_.at(key));
  Entry& entry = entries_.front();
  for (const auto& [other_width, other] : entry.by_width) {
    if (other_width == width) return;  // Another thread made the same plan meanwhile.
  }
  const int64_t bytes = plan->own_bytes + std::ssize(key);
  entry.by_width.emplace_back(width, std::move(plan));
  entry.bytes += bytes;
  stats_.plan_bytes += bytes;

  // The newest stays whatever its size, and with it the packed weights.
  while ((stats_.plan_bytes > ceiling_ || entries_.size() > kMostShapes) && entries_.size() > 1) {
    stats_.plan_bytes -= entries_.back().bytes;
    ++stats_.evictions;
    by_key_.erase(entries_.back().key);
    evicted.splice(evicted.begin(), entries_, std::prev(entries_.end()));
  }
}

void PlanCache::Clear() {
  const std::scoped_lock lock(mutex_);
  by_key_.clear();
  entries_.clear();
  stats_.plan_bytes = 0;
}

CacheStats PlanCache::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

}  // namespace sluice
