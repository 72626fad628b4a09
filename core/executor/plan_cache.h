// Keeps the plans used most recently, up to a ceiling in bytes, and under the same ceiling the
// executors for overridden weights. Thread-safe.

#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/planner/plan.h"

namespace sluice {

class Executor;

class PlanCache {
 public:
  explicit PlanCache(int64_t ceiling) : ceiling_(ceiling) {}

  // Null if there is none. `key` describes everything but the width. A plan that was made for
  // this very run counts as a miss.
  std::shared_ptr<const Plan> Find(std::string_view key, int width, bool just_made);

  // The cost that was stored with any plan for `key`.
  std::optional<Cost> FindCost(std::string_view key) const;

  // It takes the place of one that cannot be observed.
  void Insert(std::string_view key, int width, const Cost& cost, std::shared_ptr<const Plan> plan);

  // Their keys differ from every plan's.
  std::shared_ptr<const Executor> FindExecutor(std::string_view key);
  void Insert(std::string_view key, int64_t bytes, std::shared_ptr<const Executor> executor);

  void CountPlanning(std::chrono::duration<double, std::milli> time);
  void Clear();
  CacheStats stats() const;

 private:
  struct Entry {
    std::string key;
    Cost cost;
    std::vector<std::pair<int, std::shared_ptr<const Plan>>> by_width;
    std::shared_ptr<const Executor> executor;
    int64_t bytes = 0;
  };

  // These make it the most recent. The first gives null if there is none.
  Entry* Touch(std::string_view key);
  Entry& TouchOrAdd(std::string_view key);

  // Adds to the bytes of the most recent entry, and returns those that must go.
  std::list<Entry> Grow(int64_t bytes);

  const int64_t ceiling_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // The most recent first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key_;
  CacheStats stats_;
};

}  // namespace sluice
