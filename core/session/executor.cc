#include "core/session/executor.h"

#include "core/elementwise/copy.h"
#include "core/passes/passes.h"
#include "core/plan/lower.h"
#include "core/plan/specializer.h"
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

}  // namespace

// The tensors that pass between the stages of one run.
class Executor::Frame {
 public:
  Frame(const Graph& graph, Inputs inputs) : graph_(graph), tensors_(graph.values.size()) {
    for (size_t i = 0; i < inputs.size(); ++i) tensors_[graph.inputs[i]] = inputs[i];
  }

  const Tensor& operator[](ValueId value) const {
    return tensors_[value] != nullptr ? *tensors_[value] : graph_.values[value].constant.value();
  }

  void Set(ValueId value, Tensor tensor) { tensors_[value] = &(owned_[value] = std::move(tensor)); }
  void Free(ValueId value) { owned_.erase(value); }

 private:
  const Graph& graph_;
  std::vector<const Tensor*> tensors_;
  std::map<ValueId, Tensor> owned_;
};

class Executor::Subgraphs final : public DynamicContext {
 public:
  Subgraphs(const Executor& parent, const Op& op, const RunContext& context)
      : parent_(parent), op_(op), context_(context) {}

  Team& team() override { return context_.team; }

  std::vector<Tensor> RunSubgraph(std::string_view attribute, std::vector<Tensor> inputs) override {
    OrThrow(context_.limits.Check());
    const Graph& body = *op_.Get<std::shared_ptr<const Graph>>(attribute);
    Require(std::ssize(body.inputs) - body.captures == std::ssize(inputs), "the graph '", attribute,
            "' has ", std::ssize(body.inputs) - body.captures, " inputs: expected ", inputs.size());
    std::vector<const Tensor*> all;
    all.reserve(body.inputs.size());
    for (const Tensor& input : inputs) all.push_back(&input);
    const int first = op_.FirstCapture(attribute);
    for (int input = first; input < first + body.captures; ++input) {
      if (!parent_.graph_.values[op_.node().inputs[input]].constant)
        all.push_back(&op_.constant(input));
    }
    return parent_.subgraphs_.at({&op_.node(), &body})->Run(all, context_);
  }

 private:
  const Executor& parent_;
  const Op& op_;
  const RunContext& context_;
};

Executor::Executor(Graph graph, const Environment& environment, PlanCache& cache, Team& team)
    : graph_(std::move(graph)), environment_(environment), cache_(cache) {
  for (const ValueId input : graph_.inputs) graph_.values[input].constant.reset();
  RemoveUnused(graph_);
  FoldConstants(graph_, environment, team);
  if (environment.fuse) FoldBatchNorm(graph_, team);
  EntrustWeights(graph_, environment.weights);
  stages_ = FindStages(graph_, *environment.registry);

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

std::optional<Cost> Executor::KnownCost(Inputs inputs) const {
  return cache_.FindCost(KeyOf(stages_[0], Frame(graph_, inputs)));
}

TypedGraph Executor::Specialize(Inputs inputs, Team& team) const {
  return Specialize(stages_[0], Frame(graph_, inputs), team);
}

void Executor::AddPlan(Inputs inputs, const TypedGraph& typed, Team& team) const {
  AddPlan(stages_[0], Frame(graph_, inputs), typed, team);
}

std::vector<Tensor> Executor::Run(Inputs inputs, const RunContext& context) const {
  Frame frame(graph_, inputs);
  for (size_t index = 0; index + 1 < stages_.size(); ++index) {
    const Stage& stage = stages_[index];
    if (stage.dynamic) {
      OrThrow(context.limits.Check());
      InContext([&] { return Describe(stage.nodes[0]); },
                [&] { RunDynamic(stage.nodes[0], frame, context); });
    } else {
      std::vector<Tensor> results = RunPlanned(stage, frame, context);
      for (size_t i = 0; i < results.size(); ++i)
        frame.Set(stage.outputs[i], std::move(results[i]));
    }
    for (const ValueId value : freed_after_[index]) frame.Free(value);
  }
  return RunPlanned(stages_.back(), frame, context);
}

std::string Executor::KeyOf(const Stage& stage, const Frame& frame) {
  std::string key;
  key.reserve(64 * (1 + stage.inputs.size()));
  const auto identity = reinterpret_cast<uintptr_t>(&stage);
  AppendBytes(key, &identity, 1);
  for (const ValueId input : stage.inputs) {
    AppendType(key, frame[input]);
    AppendBytes(key, frame[input].strides().data(), frame[input].rank());
  }
  for (const ValueId input : stage.keys) {
    const Tensor values = AsContiguous(frame[input], frame[input].dtype());
    AppendType(key, values);
    AppendBytes(key, values.data<char>(), BytesOf(values.layout()));
  }
  return key;
}

TypedGraph Executor::Specialize(const Stage& stage, const Frame& frame, Team& team) const {
  Specializer specializer(environment_, team);
  std::vector<ValueId> renamed(graph_.values.size(), kAbsent);
  for (const ValueId input : stage.inputs) {
    renamed[input] = specializer.AddInput({frame[input].dtype(), frame[input].shape()});
  }
  for (const ValueId key : stage.keys) {
    renamed[key] = specializer.AddConstant(CopyAs(frame[key], frame[key].dtype(), team));
  }
  for (const Node& node : stage.nodes) specializer.AddNode(graph_, node, renamed);
  std::vector<ValueId> outputs;
  outputs.reserve(stage.outputs.size());
  for (const ValueId output : stage.outputs) {
    outputs.push_back(specializer.Rename(graph_, output, renamed));
  }

  TypedGraph typed = std::move(specializer).Finish(std::move(outputs));
  if (environment_.fuse) Fuse(typed, environment_);
  return typed;
}

std::shared_ptr<const Plan> Executor::AddPlan(const Stage& stage, const Frame& frame,
                                              const TypedGraph& typed, Team& team) const {
  std::vector<Layout> layouts;
  layouts.reserve(stage.inputs.size());
  for (const ValueId input : stage.inputs) layouts.push_back(frame[input].layout());
  auto plan = std::make_shared<const Plan>(Lower(typed, layouts, environment_, team));
  cache_.Insert(KeyOf(stage, frame), team.width(), typed.TotalCost(), plan);
  return plan;
}

std::vector<Tensor> Executor::RunPlanned(const Stage& stage, const Frame& frame,
                                         const RunContext& context) const {
  std::shared_ptr<const Plan> plan = cache_.Find(KeyOf(stage, frame), context.team.width());
  if (!plan) plan = AddPlan(stage, frame, Specialize(stage, frame, context.team), context.team);
  std::vector<const Tensor*> inputs;
  inputs.reserve(stage.inputs.size());
  for (const ValueId input : stage.inputs) inputs.push_back(&frame[input]);
  return plan->Run(inputs, context);
}

void Executor::RunDynamic(const Node& node, Frame& frame, const RunContext& context) const {
  std::deque<Operand> storage;
  std::vector<const Operand*> operands;
  for (const ValueId input : node.inputs) {
    if (input != kAbsent)
      storage.push_back({{frame[input].dtype(), frame[input].shape()}, frame[input]});
    operands.push_back(input == kAbsent ? nullptr : &storage.back());
  }
  const Op op(node, std::move(operands));
  const OpRow& row = *environment_.registry->Find(node.op);
  CheckAgainstRow(op, row);

  Subgraphs subgraphs(*this, op, context);
  const auto start = std::chrono::steady_clock::now();
  std::vector<Tensor> results = row.dynamic(op, subgraphs);
  Require(results.size() >= node.outputs.size(), "it has ", node.outputs.size(),
          " outputs: expected at most ", results.size());

  // The steps of a subgraph report themselves.
  if (context.observer && !op.Has("body") && !op.Has("then_branch")) {
    const NodeReport report = {.name = node.name,
                               .op = node.op,
                               .backend = "stock",
                               .kernel = node.op,
                               .reason = "its shapes depend on the data"};
    context.observer({report, start, std::chrono::steady_clock::now(), results});
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i] != kAbsent) frame.Set(node.outputs[i], std::move(results[i]));
  }
}

}  // namespace sluice
