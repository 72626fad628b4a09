#include "core/executor/executor.h"

#include "core/elementwise/copy.h"
#include "core/passes/loading.h"
#include "core/planner/lower.h"
#include "core/planner/placement.h"
#include "core/planner/specializer.h"
#include "core/planner/steering.h"
#include "core/tensor/storage.h"

namespace sluice {
namespace {

template <class T>
void AppendBytes(std::string& key, const T* values, size_t count) {
  key.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

void AppendType(std::string& key, const Tensor& tensor) {
  key.push_back(static_cast<char>(tensor.dtype()));
  key.push_back(static_cast<char>(tensor.rank()));
  AppendBytes(key, tensor.shape().data(), tensor.rank());
}

// Makes the constants that a body captures its own, so that it packs them once and not in each
// call.
Graph WithCapturedConstants(Graph body, const Graph& outer, std::span<const ValueId> captured) {
  const std::vector<ValueId> captures(body.inputs.end() - body.captures, body.inputs.end());
  body.inputs.resize(body.inputs.size() - captures.size());
  for (size_t i = 0; i < captures.size(); ++i) {
    body.values[captures[i]].constant = outer.values[captured[i]].constant;
    if (body.values[captures[i]].constant) {
      --body.captures;
    } else {
      body.inputs.push_back(captures[i]);
    }
  }
  return body;
}

bool HasSubgraph(const Node& node) {
  return std::ranges::any_of(node.attributes, [](const auto& attribute) {
    return std::holds_alternative<std::shared_ptr<const Graph>>(attribute.second);
  });
}

}  // namespace

class Executor::Subgraphs final : public DynamicContext {
 public:
  Subgraphs(const Executor& parent, const Node& node, std::span<const TypedValue* const> inputs,
            const RunContext& context)
      : parent_(parent), node_(node), inputs_(inputs), context_(context) {}

  Team& team() override { return context_.team; }

  std::vector<Tensor> Run(const Subgraph& body, std::vector<Tensor> inputs) override {
    OrThrow(context_.limits.Check());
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

Executor::Executor(Graph graph, const Environment& environment, PlanCache& cache, Team& team)
    : graph_(std::move(graph)), environment_(environment), cache_(cache) {
  for (const ValueId input : graph_.inputs) graph_.values[input].constant.reset();
  RemoveUnused(graph_);
  if (environment.fuse) {
    FoldConstants(graph_, environment, team, /*spares_widening=*/true);
    KeepQuantized(graph_, environment);
    KeepWeightsCompact(graph_, environment);
  }
  FoldConstants(graph_, environment, team);
  if (environment.fuse) FoldBatchNorm(graph_, environment, team);
  if (!environment.runs_once) AdoptWeights(graph_, environment.weights);
  stages_ = FindStages(graph_, *environment.ops);
  fusers_ = std::vector<Fuser>(stages_.size());

  std::vector<bool> read_later(graph_.values.size());
  freed_after_.resize(stages_.size());
  for (size_t index = stages_.size(); index-- > 0;) {
    for (const ValueId input : stages_[index].inputs) {
      if (!read_later[input]) freed_after_[index].push_back(input);
      read_later[input] = true;
    }
  }
  for (const Node& node : graph_.nodes) {
    std::span captured = std::span(node.inputs).last(node.captures);
    for (const auto& [name, attribute] : node.attributes) {
      const auto* body = std::get_if<std::shared_ptr<const Graph>>(&attribute);
      if (body == nullptr) continue;
      subgraphs_[{&node, body->get()}] = std::make_unique<Executor>(
          WithCapturedConstants(**body, graph_, captured), environment, cache, team);
      captured = captured.subspan((*body)->captures);
    }
  }
}

int64_t Executor::pattern_searches() const {
  int64_t searches = 0;
  for (const Fuser& fuser : fusers_) searches += fuser.searches();
  return searches;
}

Executor::Request::Request(const Executor& executor, Inputs inputs)
    : executor_(executor), tensors_(executor.graph_.values.size()) {
  for (size_t i = 0; i < inputs.size(); ++i) tensors_[executor.graph_.inputs[i]] = inputs[i];
  EnterStage(0);
}

const Tensor& Executor::Request::Get(ValueId value) const {
  return tensors_[value] != nullptr ? *tensors_[value]
                                    : executor_.graph_.values[value].constant.value();
}

void Executor::Request::EnterStage(size_t index) {
  stage_ = index;
  key_.clear();
  if (stage().dynamic) return;
  key_.reserve(64 * (1 + stage().inputs.size()));
  const auto identity = reinterpret_cast<uintptr_t>(&stage());
  AppendBytes(key_, &identity, 1);
  for (const ValueId input : stage().inputs) {
    AppendType(key_, Get(input));
    AppendBytes(key_, Get(input).strides().data(), Get(input).rank());
  }
  for (const ValueId input : stage().keys) {
    const Tensor values = AsContiguous(Get(input), Get(input).dtype());
    AppendType(key_, values);
    AppendBytes(key_, values.data<char>(), BytesOf(values.layout()));
  }
}

TypedGraph Executor::Request::Specialize(Team& team) const {
  const Environment& environment = executor_.environment_;
  Specializer specializer(executor_.graph_, environment, team);
  for (const ValueId input : stage().inputs)
    specializer.BindInput(input, {Get(input).dtype(), Get(input).shape()});
  for (const ValueId key : stage().keys)
    specializer.BindConstant(key, CopyAs(Get(key), Get(key).dtype(), team));
  for (const Node& node : stage().nodes) specializer.AddNode(node);
  TypedGraph typed = std::move(specializer).Finish(stage().outputs);
  if (environment.fuse) executor_.fusers_[stage_].Fuse(typed, environment);
  if (environment.steering != nullptr) {
    for (Computation& computation : typed.computations) environment.steering->Steer(computation);
  }
  return typed;
}

std::shared_ptr<const Plan> Executor::Request::AddPlan(const TypedGraph& typed, Team& team) const {
  const Environment& environment = executor_.environment_;
  std::vector<Layout> layouts;
  layouts.reserve(stage().inputs.size());
  for (const ValueId input : stage().inputs) layouts.push_back(Get(input).layout());
  auto plan = std::make_shared<const Plan>(Lower(typed, layouts, environment, team));
  executor_.cache_.Insert(key_, team.width(), TotalWork(typed, environment), plan);
  return plan;
}

std::vector<Tensor> Executor::Request::Run(const RunContext& context) && {
  for (; stage_ + 1 < executor_.stages_.size(); EnterStage(stage_ + 1)) {
    if (stage().dynamic) {
      OrThrow(context.limits.Check());
      const Node& node = stage().nodes[0];
      InContext([&] { return Describe(node); }, [&] { RunDynamic(node, context); });
    } else {
      std::vector<Tensor> results = RunPlanned(context);
      for (size_t i = 0; i < results.size(); ++i) Set(stage().outputs[i], std::move(results[i]));
    }
    for (const ValueId value : executor_.freed_after_[stage_]) owned_.erase(value);
  }
  return RunPlanned(context);
}

std::vector<Tensor> Executor::Request::RunPlanned(const RunContext& context) const {
  std::shared_ptr<const Plan> plan = executor_.cache_.Find(key_, context.team.width());
  if (!plan) plan = AddPlan(Specialize(context.team), context.team);
  std::vector<const Tensor*> inputs;
  inputs.reserve(stage().inputs.size());
  for (const ValueId input : stage().inputs) inputs.push_back(&Get(input));
  return plan->Run(inputs, context);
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
