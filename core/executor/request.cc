#include "core/executor/request.h"

#include "absl/cleanup/cleanup.h"
#include "core/elementwise/copy.h"
#include "core/executor/destinations.h"
#include "core/ops/restride.h"
#include "core/planner/evaluate.h"
#include "core/planner/lower.h"
#include "core/planner/placement.h"
#include "core/planner/specializer.h"
#include "core/planner/steering.h"
#include "core/tensor/boxed.h"
#include "core/tensor/storage.h"
#include "core/threading/checkpoint.h"

namespace sluice {
namespace {

constexpr Cost kSpecializingANode = {.cycles = 6000};

auto CountingAsPlanning(PlanCache& cache) {
  return absl::Cleanup([&cache, start = std::chrono::steady_clock::now()] {
    cache.CountPlanning(std::chrono::steady_clock::now() - start);
  });
}

bool HasSubgraph(const Node& node) {
  return std::ranges::any_of(node.attributes, [](const auto& attribute) {
    return std::holds_alternative<std::shared_ptr<const Graph>>(attribute.second);
  });
}

// Within a run, items are views of inputs, of weights and of each other.
void GiveSequencesTheirOwnItems(std::vector<Tensor>& results, Team& team) {
  for (Tensor& result : results) {
    if (result.dtype() != DType::kSequence) continue;
    int64_t bytes = 0;
    std::vector<Tensor> copies;
    for (const Tensor& item : result.items()) {
      CheckAllocation(bytes += BytesOf(item.layout()));
      copies.push_back(item.dtype() == DType::kMap ? item : CopyAs(item, item.dtype(), team));
    }
    result = NewSequence(std::move(copies));
  }
}

}  // namespace

class Executor::Request::Subgraphs final : public DynamicContext {
 public:
  Subgraphs(const Executor& parent, const Node& node, std::span<const TypedValue* const> inputs,
            const RunContext& context)
      : parent_(parent), node_(node), inputs_(inputs), context_(context) {}

  Team& team() override { return context_.team; }

  std::vector<Tensor> Run(const Subgraph& body, std::vector<Tensor> inputs) override {
    OrThrow(Checkpoint());
    const Graph& graph = *body.graph;
    Require(std::ssize(graph.inputs) - graph.captures == std::ssize(inputs), "the graph '",
            body.attribute, "' has ", std::ssize(graph.inputs) - graph.captures,
            " inputs: expected ", inputs.size());
    std::vector<const Tensor*> all;
    all.reserve(graph.inputs.size());
    for (const Tensor& input : inputs) all.push_back(&input);
    for (int input = body.first_capture; input < body.first_capture + graph.captures; ++input) {
      if (!parent_.graph_.values[node_.inputs[input]].constant)
        all.push_back(&inputs_[input]->constant.value());
    }
    return Request(*parent_.subgraphs_.at({&node_, &graph}), all).Run(context_);
  }

 private:
  const Executor& parent_;
  const Node& node_;
  std::span<const TypedValue* const> inputs_;
  const RunContext& context_;
};

Executor::Request::Request(const Executor& executor, Tensors inputs, Tensors buffers)
    : executor_(executor), buffers_(buffers), tensors_(executor.graph_.values.size()) {
  for (size_t i = 0; i < inputs.size(); ++i) tensors_[executor.graph_.inputs[i]] = inputs[i];
  if (!buffers.empty()) {
    std::vector<const Tensor*> extended;
    extended.reserve(buffers.size());
    for (const ValueId input : executor.extended_)
      extended.push_back(input == kAbsent ? nullptr : tensors_[input]);
    destinations_ = SafeDestinations(inputs, buffers, extended);
  }
  EnterStage(0);
}

const Tensor& Executor::Request::Get(ValueId value) const {
  return tensors_[value] != nullptr ? *tensors_[value]
                                    : executor_.graph_.values[value].constant.value();
}

void Executor::Request::CheckBuffer(int output, DType dtype, const Shape& shape) const {
  const Tensor& buffer = *buffers_[output];
  Require(buffer.dtype() == dtype && buffer.shape() == shape, "the buffer for the output '",
          executor_.graph_.output_specs[output].name, "' is ", buffer.dtype(), Dims{buffer.shape()},
          ": expected ", dtype, Dims{shape});
}

void Executor::Request::EnterStage(size_t index, bool shares_plans) {
  stage_ = index;
  key_.Clear();
  stage_destinations_.clear();
  if (stage().dynamic) return;
  const uint64_t identity = executor_.first_stage_id_ + (shares_plans ? stage().twin : index);
  key_.Add({static_cast<int64_t>(identity)});
  for (const ValueId input : stage().inputs) key_.AddLayout(Get(input).layout());
  for (const ValueId input : stage().keys)
    key_.AddValues(AsContiguous(Get(input), Get(input).dtype()));
  if (destinations_.empty()) return;
  for (const int output : stage().delivers) {
    const auto [buffer, holds_input] = stage_destinations_.emplace_back(
        output == Stage::kPassedOn ? Destination() : destinations_[output]);
    key_.Add({buffer != nullptr, holds_input});
    if (buffer != nullptr) key_.AddLayout(buffer->layout());
  }
}

Cost Executor::Request::CostOfSpecializing() const {
  return kSpecializingANode * static_cast<double>(stage().nodes.size());
}

TypedGraph Executor::Request::Specialize(Team& team) const {
  const auto timer = CountingAsPlanning(executor_.cache_);
  const Environment& environment = executor_.environment_;
  Specializer specializer(executor_.graph_, environment, team);
  for (const ValueId input : stage().inputs)
    specializer.BindInput(input, {Get(input).dtype(), Get(input).shape()});
  for (const ValueId key : stage().keys)
    specializer.BindConstant(key, CopyAs(Get(key), Get(key).dtype(), team));
  specializer.AddNodes(stage().nodes);
  TypedGraph typed = std::move(specializer).Finish(stage().outputs);
  if (environment.fuse) executor_.fusers_[stage_].Fuse(typed, environment);
  if (environment.steering != nullptr) {
    for (Computation& computation : typed.computations) environment.steering->Steer(computation);
  }
  return typed;
}

std::shared_ptr<const Plan> Executor::Request::AddPlan(const TypedGraph& typed, Team& team,
                                                       bool explains) const {
  const auto timer = CountingAsPlanning(executor_.cache_);
  const Environment& environment = executor_.environment_;
  std::vector<Layout> layouts;
  layouts.reserve(stage().inputs.size());
  for (const ValueId input : stage().inputs) layouts.push_back(Get(input).layout());
  for (size_t i = 0; i < stage_destinations_.size(); ++i) {
    const auto& [dtype, shape] = typed.values[typed.outputs[i]].type;
    if (stage_destinations_[i].buffer != nullptr) CheckBuffer(stage().delivers[i], dtype, shape);
  }
  auto plan = std::make_shared<const Plan>(
      Lower(typed, layouts, stage_destinations_, environment, team, explains));
  executor_.cache_.Insert(key_.bytes(), team.width(), TotalWork(typed, environment), plan);
  return plan;
}

void Executor::Request::PlanAhead(const TypedGraph& typed, Team& team, bool explains) {
  AddPlan(typed, team, explains);
  planned_ahead_ = true;
}

std::vector<Tensor> Executor::Request::Run(const RunContext& context) && {
  const bool is_one_plan =
      executor_.has_one_stage() && executor_.forwarded_.empty() && buffers_.empty();
  std::vector<Tensor> results = is_one_plan ? RunPlanned(context) : RunStages(context);
  if (executor_.role_ == GraphRole::kModel) GiveSequencesTheirOwnItems(results, context.team);
  FillRemainingBuffers(results, context.team);
  return results;
}

std::vector<Tensor> Executor::Request::RunStages(const RunContext& context) {
  std::vector<Tensor> results(executor_.graph_.outputs.size());
  // Reports, tuning and stock_only all go by a node's name.
  const Environment& environment = executor_.environment_;
  const bool shares_plans = !context.observer && environment.steering == nullptr &&
                            environment.reserved_for_first.empty();
  for (;; EnterStage(stage_ + 1, shares_plans)) {
    const bool is_last = stage_ + 1 == executor_.stages_.size();
    if (stage().dynamic) {
      OrThrow(Checkpoint());
      const Node& node = stage().nodes[0];
      InContext([&] { return Describe(node); }, [&] { RunDynamic(node, context); });
    } else {
      std::vector<Tensor> outputs = RunPlanned(context);
      for (size_t i = 0; i < outputs.size(); ++i) {
        if (!is_last) Set(stage().outputs[i], outputs[i]);
        const int output = stage().delivers[i];
        if (output != Stage::kPassedOn) results[output] = std::move(outputs[i]);
      }
    }
    if (is_last) break;
    for (const ValueId value : executor_.freed_after_[stage_]) owned_.erase(value);
  }
  for (const int output : executor_.forwarded_)
    results[output] = Get(executor_.graph_.outputs[output]);
  return results;
}

// By now every input has been read.
void Executor::Request::FillRemainingBuffers(std::vector<Tensor>& results, Team& team) const {
  for (int output = 0; output < std::ssize(buffers_); ++output) {
    if (buffers_[output] == nullptr || destinations_[output].buffer != nullptr) continue;
    CheckBuffer(output, results[output].dtype(), results[output].shape());
    CopyInto(results[output], *buffers_[output], team);
    results[output] = *buffers_[output];
  }
}

std::vector<Tensor> Executor::Request::RunPlanned(const RunContext& context) const {
  std::shared_ptr<const Plan> plan =
      executor_.cache_.Find(key_.bytes(), context.team.width(), planned_ahead_);
  const bool observed = context.observer != nullptr;
  if (!plan || (observed && !plan->can_be_observed()))
    plan = AddPlan(Specialize(context.team), context.team, observed);
  std::vector<const Tensor*> inputs;
  inputs.reserve(stage().inputs.size());
  for (const ValueId input : stage().inputs) inputs.push_back(&Get(input));
  return plan->Run(inputs, stage_destinations_, context);
}

void Executor::Request::RunDynamic(const Node& node, const RunContext& context) {
  const Environment& environment = executor_.environment_;
  std::deque<TypedValue> values;
  std::vector<const TypedValue*> inputs(node.inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (node.inputs[i] == kAbsent) continue;
    const Tensor& tensor = Get(node.inputs[i]);
    inputs[i] = &values.emplace_back(TypedValue{.type = {tensor.dtype(), tensor.shape()},
                                                .constant = tensor,
                                                .weights = &environment.weights});
  }
  const OpDefinition& definition = *environment.ops->Find(node.op);
  Computation computation = {.op = node.op,
                             .origin = &node,
                             .parameters = definition.behaviour().rule({definition, node, inputs})};
  if (const auto* view = computation.parameters.As<Restride>()) {
    CheckSizes(view->outputs);
    environment.weights.KeepReadable(view->source.value().constant.value());
    return Set(node.outputs[0], Evaluate(computation, environment, context.team)[0]);
  }
  CollectOffers(computation, environment);
  std::erase_if(computation.offers, [](const Offer& offer) { return !offer.candidate->compute; });
  const std::vector<const Offer*> ranked = Rank(computation, environment, context.team);
  if (ranked.empty() || !ranked[0]->accepts()) Unsupported("no kernel takes this ", node.op);

  Subgraphs subgraphs(executor_, node, inputs, context);
  const auto start = std::chrono::steady_clock::now();
  std::vector<Tensor> results = ranked[0]->candidate->compute(computation.parameters, subgraphs);
  Require(results.size() >= node.outputs.size(), "it has ", node.outputs.size(),
          " outputs: expected at most ", results.size());

  // The steps of a subgraph report themselves.
  if (context.observer && !HasSubgraph(node)) {
    NodeReport report = {.name = node.name,
                         .op = node.op,
                         .backend = ranked[0]->contender->backend->name(),
                         .kernel = std::string(ranked[0]->candidate->name),
                         .reason = "its shapes depend on the data",
                         .precision = std::string(Name(results[0].dtype()))};
    for (const Offer* offer : ranked)
      report.candidates.push_back(ReportOn(*offer, environment, context.team));
    context.observer({report, start, std::chrono::steady_clock::now(), results});
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i] != kAbsent) Set(node.outputs[i], std::move(results[i]));
  }
}

}  // namespace sluice
