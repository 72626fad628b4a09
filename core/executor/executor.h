// Runs a graph stage by stage, planning each for the shapes that it meets. Thread-safe.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/executor/plan_cache.h"
#include "core/executor/stages.h"
#include "core/passes/fuser.h"
#include "core/planner/plan.h"
#include "core/planner/typed_graph.h"

namespace sluice {

// Its functions throw Error. `inputs` are always in the order of the graph's.
class Executor {
 public:
  using Inputs = std::span<const Tensor* const>;

  class Request;

  // Every node of `graph` has passed its definition's check. Folds its constants on `team`.
  Executor(Graph graph, const Environment& environment, PlanCache& cache, Team& team);

  bool has_one_stage() const { return stages_.size() == 1; }

  // Whether its plan can be made without the inputs' data.
  bool plans_from_layouts() const { return has_one_stage() && stages_[0].keys.empty(); }

  // How many times its own stages have looked for patterns.
  int64_t pattern_searches() const;

 private:
  class Subgraphs;

  Graph graph_;
  const Environment& environment_;
  PlanCache& cache_;
  std::vector<Stage> stages_;
  std::vector<Fuser> fusers_;  // For each stage, as is the next.
  std::vector<std::vector<ValueId>> freed_after_;
  std::map<std::pair<const Node*, const Graph*>, std::unique_ptr<Executor>> subgraphs_;
};

// One set of inputs on its way through an executor.
class Executor::Request {
 public:
  Request(const Executor& executor, Inputs inputs);

  // For a graph of one stage, these plan ahead of Run(). The work is known once there is a plan.
  std::optional<Cost> KnownWork() const { return executor_.cache_.FindCost(key_); }
  TypedGraph Specialize(Team& team) const;
  std::shared_ptr<const Plan> AddPlan(const TypedGraph& typed, Team& team) const;

  std::vector<Tensor> Run(const RunContext& context) &&;

 private:
  const Stage& stage() const { return executor_.stages_[stage_]; }
  const Tensor& Get(ValueId value) const;
  void Set(ValueId value, Tensor tensor) { tensors_[value] = &(owned_[value] = std::move(tensor)); }

  void EnterStage(size_t index);
  std::vector<Tensor> RunPlanned(const RunContext& context) const;
  void RunDynamic(const Node& node, const RunContext& context);

  const Executor& executor_;
  std::vector<const Tensor*> tensors_;  // Those that pass between stages, by value.
  std::map<ValueId, Tensor> owned_;
  size_t stage_ = 0;
  std::string key_;  // Of the stage's plans in the cache.
};

}  // namespace sluice
