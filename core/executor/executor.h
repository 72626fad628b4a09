// A graph made ready to run: folded, and cut into stages. request.h runs it. Thread-safe.

#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/executor/plan_cache.h"
#include "core/executor/stages.h"
#include "core/passes/fuser.h"

namespace sluice {

class Executor {
 public:
  class Request;

  struct Setup {
    const Environment& environment;
    PlanCache& cache;

    // What it folds joins the model's weights for good. Otherwise it counts in own_bytes().
    bool lasts = true;
  };

  // Every node of `graph` has passed its definition's check. Folds its constants on `team`, and
  // throws Error.
  Executor(Graph graph, const Setup& setup, Team& team, GraphRole role = GraphRole::kModel);

  bool has_one_stage() const { return stages_.size() == 1; }

  // Whether its plan can be made without the inputs' data.
  bool plans_from_layouts() const { return has_one_stage() && stages_[0].keys.empty(); }

  // An estimate, without the weights that it shares.
  int64_t own_bytes() const;

  // How many times its own stages have looked for patterns.
  int64_t pattern_searches() const;

 private:
  void FindLifetimes();
  void FindExtendedInputs();
  void AddSubgraphs(const Node& node, const Setup& setup, Team& team);

  Graph graph_;
  GraphRole role_;
  const Environment& environment_;
  PlanCache& cache_;
  std::vector<Stage> stages_;
  uint64_t first_stage_id_ = 0;  // No other executor's stages have these, even once this is gone.
  std::vector<Fuser> fusers_;    // For each stage, as is the next.
  std::vector<std::vector<ValueId>> freed_after_;
  std::vector<int> forwarded_;  // The outputs that no stage delivers.

  // For each output, the input that it extends and that nothing else reads, or kAbsent.
  std::vector<ValueId> extended_;

  std::map<std::pair<const Node*, const Graph*>, std::unique_ptr<Executor>> subgraphs_;
};

}  // namespace sluice
