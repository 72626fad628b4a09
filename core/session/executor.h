// Runs a graph stage by stage, planning each for the shapes that it meets. Thread-safe.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/plan/environment.h"
#include "core/plan/plan.h"
#include "core/plan/typed_graph.h"
#include "core/session/plan_cache.h"
#include "core/session/stages.h"

namespace sluice {

// Its functions throw Error. `inputs` are always in the order of the graph's.
class Executor {
 public:
  using Inputs = std::span<const Tensor* const>;

  // Every op in `graph` is in the registry. Folds its constants on `team`.
  Executor(Graph graph, const Environment& environment, PlanCache& cache, Team& team);

  bool has_one_stage() const { return stages_.size() == 1; }

  // Whether its plan can be made without the inputs' data.
  bool plans_from_layouts() const { return has_one_stage() && stages_[0].keys.empty(); }

  // For a graph of one stage, these plan ahead of Run(). The cost is known once there is a plan.
  std::optional<Cost> KnownCost(Inputs inputs) const;
  TypedGraph Specialize(Inputs inputs, Team& team) const;
  void AddPlan(Inputs inputs, const TypedGraph& typed, Team& team) const;

  std::vector<Tensor> Run(Inputs inputs, const RunContext& context) const;

 private:
  class Frame;
  class Subgraphs;

  static std::string KeyOf(const Stage& stage, const Frame& frame);
  TypedGraph Specialize(const Stage& stage, const Frame& frame, Team& team) const;
  std::shared_ptr<const Plan> AddPlan(const Stage& stage, const Frame& frame,
                                      const TypedGraph& typed, Team& team) const;
  std::vector<Tensor> RunPlanned(const Stage& stage, const Frame& frame,
                                 const RunContext& context) const;
  void RunDynamic(const Node& node, Frame& frame, const RunContext& context) const;

  Graph graph_;
  const Environment& environment_;
  PlanCache& cache_;
  std::vector<Stage> stages_;
  std::vector<std::vector<ValueId>> freed_after_;  // For each stage.
  std::map<std::pair<const Node*, const Graph*>, std::unique_ptr<Executor>> subgraphs_;
};

}  // namespace sluice
