#include "core/executor/plan_cache.h"

namespace sluice {
namespace {

// Of an entry and its plan, before any step.
int64_t OverheadOf(std::string_view key) { return 1024 + std::ssize(key); }

}  // namespace

PlanCache::Entry* PlanCache::Touch(std::string_view key) {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return &entries_.front();
}

PlanCache::Entry& PlanCache::TouchOrAdd(std::string_view key) {
  if (Entry* entry = Touch(key)) return *entry;
  entries_.push_front({std::string(key)});
  by_key_.emplace(entries_.front().key, entries_.begin());
  return entries_.front();
}

std::list<PlanCache::Entry> PlanCache::Grow(int64_t bytes) {
  entries_.front().bytes += bytes;
  stats_.plan_bytes += bytes;

  // The newest stays whatever its size, and with it the packed weights.
  std::list<Entry> evicted;
  while (stats_.plan_bytes > ceiling_ && entries_.size() > 1) {
    stats_.plan_bytes -= entries_.back().bytes;
    ++stats_.evictions;
    by_key_.erase(entries_.back().key);
    evicted.splice(evicted.begin(), entries_, std::prev(entries_.end()));
  }
  return evicted;
}

std::shared_ptr<const Plan> PlanCache::Find(std::string_view key, int width, bool just_made) {
  const std::scoped_lock lock(mutex_);
  if (const Entry* entry = Touch(key)) {
    for (const auto& [plan_width, plan] : entry->by_width) {
      if (plan_width != width) continue;
      ++(just_made ? stats_.misses : stats_.hits);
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
  Entry& entry = TouchOrAdd(key);
  for (auto& [other_width, other] : entry.by_width) {
    if (other_width != width) continue;
    if (other->can_be_observed()) return;  // Another thread made the same plan meanwhile.
    other.swap(plan);
    evicted = Grow(other->own_bytes - plan->own_bytes);
    return;
  }
  entry.cost = cost;
  evicted =
      Grow(OverheadOf(key) + entry.by_width.emplace_back(width, std::move(plan)).second->own_bytes);
}

std::shared_ptr<const Executor> PlanCache::FindExecutor(std::string_view key) {
  const std::scoped_lock lock(mutex_);
  const Entry* entry = Touch(key);
  return entry != nullptr ? entry->executor : nullptr;
}

void PlanCache::Insert(std::string_view key, int64_t bytes,
                       std::shared_ptr<const Executor> executor) {
  std::list<Entry> evicted;
  const std::scoped_lock lock(mutex_);
  Entry& entry = TouchOrAdd(key);
  if (entry.executor) return;
  entry.executor = std::move(executor);
  evicted = Grow(OverheadOf(key) + bytes);
}

void PlanCache::CountPlanning(std::chrono::duration<double, std::milli> time) {
  const std::scoped_lock lock(mutex_);
  stats_.planning_ms += time.count();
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
