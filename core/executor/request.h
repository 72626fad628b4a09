// One set of inputs on its way through an executor, which plans each stage for the shapes that it
// meets. Its functions throw Error.

#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/executor/executor.h"
#include "core/graph/fingerprint.h"
#include "core/planner/typed_graph.h"

namespace sluice {

class Executor::Request {
 public:
  using Tensors = std::span<const Tensor* const>;

  // Both are in the graph's order. `buffers` is empty, or has the caller's memory or null for each
  // output. A buffer may overlap anything but itself.
  Request(const Executor& executor, Tensors inputs, Tensors buffers = {});

  // For a graph of one stage, these plan ahead of Run(). The work is known once there is a plan.
  std::optional<Cost> KnownWork() const { return executor_.cache_.FindCost(key_.bytes()); }
  Cost CostOfSpecializing() const;
  TypedGraph Specialize(Team& team) const;
  void PlanAhead(const TypedGraph& typed, Team& team, bool explains);

  std::vector<Tensor> Run(const RunContext& context) &&;

 private:
  class Subgraphs;

  const Stage& stage() const { return executor_.stages_[stage_]; }
  const Tensor& Get(ValueId value) const;
  void Set(ValueId value, Tensor tensor) { tensors_[value] = &(owned_[value] = std::move(tensor)); }

  std::shared_ptr<const Plan> AddPlan(const TypedGraph& typed, Team& team, bool explains) const;
  void CheckBuffer(int output, DType dtype, const Shape& shape) const;
  void EnterStage(size_t index, bool shares_plans = false);
  std::vector<Tensor> RunStages(const RunContext& context);
  std::vector<Tensor> RunPlanned(const RunContext& context) const;
  void RunDynamic(const Node& node, const RunContext& context);
  void FillRemainingBuffers(std::vector<Tensor>& results, Team& team) const;

  const Executor& executor_;
  Tensors buffers_;
  std::vector<Destination> destinations_;  // By output, for the buffers that plans may write.
  std::vector<const Tensor*> tensors_;     // Those that pass between stages, by value.
  std::map<ValueId, Tensor> owned_;
  size_t stage_ = 0;
  bool planned_ahead_ = false;
  std::vector<Destination> stage_destinations_;
  Fingerprint key_;  // Of the stage's plans in the cache.
};

}  // namespace sluice
