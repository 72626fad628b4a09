// Offers the planner the fusions that a graph allows. They change its results by rounding at most.

#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "core/planner/typed_graph.h"

namespace sluice {

// Serves the typed graphs of one stage of a model. It looks for patterns in the first, and again
// only if new shapes expand to other ops, as a size of 1 may. Thread-safe.
class Fuser {
 public:
  void Fuse(TypedGraph& graph, const Environment& environment) const;

  // How many times it has looked.
  int64_t searches() const;

 private:
  struct Findings;

  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<const Findings>> recent_;
  mutable int64_t searches_ = 0;
};

}  // namespace sluice
