// Keeps the plans used most recently, up to a ceiling in bytes. Thread-safe.

#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/planner/plan.h"

namespace sluice {

class PlanCache {
 public:
  explicit PlanCache(int64_t ceiling) : ceiling_(ceiling) {}

  // Null if there is none. `key` describes everything but the width.
  std::shared_ptr<const Plan> Find(std::string_view key, int width);

  // The cost that was stored with any plan for `key`.
  std::optional<Cost> FindCost(std::string_view key) const;

  void Insert(std::string_view key, int width, const Cost& cost, std::shared_ptr<const Plan> plan);
  void Clear();
  CacheStats stats() const;

 private:
  struct Entry {
    std::string key;
    Cost cost;
    std::vector<std::pair<int, std::shared_ptr<const Plan>>> by_width;
    int64_t bytes = 0;
  };

  const int64_t ceiling_;
  mutable std::mutex mutex_;
  std::list<Entry> entries_;  // The most recent first.
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key_;
  CacheStats stats_;
};

}  // namespace sluice
