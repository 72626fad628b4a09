#include "core/session/model.h"

#include <iostream>
#include <map>
#include <set>

#include "core/op_sets/op_sets.h"
#include "core/passes/infer_types.h"
#include "core/passes/loading.h"
#include "core/planner/placement.h"
#include "core/session/precision_names.h"
#include "core/threading/call_in_progress.h"
#include "core/threading/settings.h"

namespace sluice {
namespace {

ThreadShare ShareFor(const SessionOptions& options) {
  if (options.threads) OrThrow(CheckThreadCount("threads", *options.threads));
  if (options.inter_op) OrThrow(CheckThreadCount("inter_op", *options.inter_op));
  return OrThrow(ThreadShare::Create({options.threads, options.flush_denormals}));
}

// Visits the graph, and each that is nested in it.
void ForEachGraph(const Graph& graph, absl::FunctionRef<void(const Graph&)> visit) {
  visit(graph);
  for (const Node& node : graph.nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* body = std::get_if<std::shared_ptr<const Graph>>(&attribute))
        ForEachGraph(**body, visit);
    }
  }
}

// A misspelt name would otherwise bar nothing, in silence.
void CheckStockOnly(const Graph& model, const Environment& environment) {
  std::set<std::string, std::less<>> unknown = environment.reserved_for_first;
  std::erase_if(unknown, [&](const std::string& name) { return environment.ops->Find(name); });
  ForEachGraph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes) unknown.erase(node.name);
  });
  if (unknown.empty()) return;
  Invalid("stock_only has '", *unknown.begin(), "': expected an op type or the name of a node");
}

// Names everything at once, so that the user need not find out one op at a time.
void CheckSupported(const Graph& model, const OpRegistry& registry) {
  std::map<std::string_view, std::set<std::string>> ops_by_flag;
  std::set<std::string> others;
  ForEachGraph(model, [&](const Graph& graph) {
    others.insert(graph.unsupported.begin(), graph.unsupported.end());
    for (const Node& node : graph.nodes) {
      if (registry.Find(node.op) != nullptr) continue;
      const std::optional<OpSetOption> set = OpSetOf(node.op);
      ops_by_flag[set && !set->is_built ? set->flag : ""].insert(node.op);
    }
  });
  std::vector<std::string> all;
  all.reserve(ops_by_flag.size() + others.size());
  for (const auto& [flag, ops] : ops_by_flag) {
    all.push_back(absl::StrCat(
        ops.size() == 1 ? "the op " : "the ops ", absl::StrJoin(ops, ", "),
        flag.empty()
            ? " (`sluice ops` lists those it has)"
            : absl::StrCat(" (of a set that this build leaves out: build with ", flag, ")")));
  }
  all.insert(all.end(), others.begin(), others.end());
  if (!all.empty()) Unsupported(absl::StrJoin(all, "; "));
}

void CheckNodes(const Graph& model, const OpRegistry& ops) {
  ForEachGraph(model, [&](const Graph& graph) {
    for (const Node& node : graph.nodes)
      InContext([&] { return Describe(node); }, [&] { ops.DefinitionOf(node).Check(node); });
  });
}

}  // namespace

Model::Model(absl::FunctionRef<Graph()> read, const SessionOptions& options,
             const ModelSetup& setup)
    : threads_(ShareFor(options)),
      assembly_(options, setup.ops != nullptr ? *setup.ops : BuiltinOps(), setup.more_backends),
      cache_(options.cache_bytes) {
  Require(options.cache_bytes >= 0, "cache_bytes is ", options.cache_bytes, ": expected 0 or more");
  environment_.ops = &assembly_.ops();
  environment_.contenders = assembly_.contenders();
  for (Contender& contender : environment_.contenders)
    contender.cpu = setup.cpu.value_or(contender.cpu);
  environment_.reserved_for_first = {options.stock_only.begin(), options.stock_only.end()};
  environment_.inter_op = options.inter_op;
  environment_.runs_once = setup.runs_once;
  environment_.fuse = setup.fuse;
  environment_.precision = options.precision;
  environment_.steering = setup.steering;
  if (!options.tuning.empty()) UseTuning(options);

  Compute({.one_thread = true}, [&](Team& team) {
    Graph graph = read();
    CheckSupported(graph, *environment_.ops);
    CheckNodes(graph, *environment_.ops);
    CheckStockOnly(graph, environment_);
    AdmitNibbles(graph, *environment_.ops);
    InferOutputTypes(graph, *environment_.ops);
    signature_ = Signature(graph);
    metadata_ = std::move(graph.metadata);
    if (signature_.HasLengths()) environment_.variety = Variety::kLengths;
    if (!signature_.optional().empty()) {
      unfolded_ = graph;
      // Now, or one run might give a weight's memory back while another folds it.
      ForEachGraph(unfolded_, [&](const Graph& each) { AdoptWeights(each, environment_.weights); });
    }
    executor_ = MakeExecutor(std::move(graph), {}, team);
  });
  const std::optional<std::vector<Tensor>> fixed = signature_.FixedInputs();
  if (!executor_->plans_from_layouts() || signature_.HasLengths()) {
    environment_.variety = Variety::kLengths;
  } else if (!fixed) {
    environment_.variety = Variety::kBatchSizes;
  } else {
    std::vector<const Tensor*> inputs;
    for (const Tensor& input : *fixed) inputs.push_back(&input);
    Executor::Request request(*executor_, inputs);
    Prepare(request, {}, /*explains=*/true);
  }
}

std::vector<Tensor> Model::Run(const Feeds& feeds, const RunOptions& options) {
  OrThrow(threads_.CheckUsable());
  const CallInProgress call;
  const Signature::Bound inputs = signature_.Bind(feeds);
  const std::vector<const Tensor*> buffers = signature_.BindBuffers(options.out);
  const std::shared_ptr<const Executor> overriding =
      inputs.overridden.empty() ? nullptr : ExecutorFor(inputs.overridden, options.limits);
  const Executor& executor = overriding ? *overriding : *executor_;

  Executor::Request request(executor, inputs.tensors, buffers);
  ThreadShare::Request lease = {.limits = options.limits};
  if (executor.has_one_stage()) {
    lease.work = request.KnownWork();
    if (!lease.work && threads_.max_threads() > 1) {
      Prepare(request, options.limits, /*explains=*/options.observer != nullptr);
      lease.work = request.KnownWork();
    }
  }

  std::vector<Tensor> outputs;
  Compute(lease, [&](Team& team) {
    Workspace workspace = TakeWorkspace();
    outputs = std::move(request).Run({team, workspace, options.limits, options.observer});
    const std::scoped_lock lock(mutex_);
    idle_workspaces_.push_back(std::move(workspace));
  });
  return outputs;
}

CacheStats Model::cache_stats() const {
  if (!threads_.CheckUsable().ok()) return {};
  const CallInProgress call;
  CacheStats stats = cache_.stats();
  stats.packed_weight_bytes = environment_.weights.packed_bytes();
  const std::scoped_lock lock(mutex_);
  for (const Workspace& workspace : idle_workspaces_)
    stats.workspace_bytes += workspace.arena_bytes;
  return stats;
}

void Model::Trim() {
  if (!threads_.CheckUsable().ok()) return;
  const CallInProgress call;
  cache_.Clear();
  environment_.weights.Trim();
  const std::scoped_lock lock(mutex_);
  idle_workspaces_.clear();
  last_overridden_.clear();
  last_overriding_.reset();
}

Conditions Model::conditions() const {
  const std::vector<Contender>& contenders = environment_.contenders;
  return {.cpu = ThisCpuName(),
          .cpu_class = std::string(Name(contenders.front().cpu)),
          .threads = threads_.max_threads(),
          .precision = std::string(Name(environment_.precision)),
          .onednn = contenders[1].absence.empty()};
}

void Model::UseTuning(const SessionOptions& options) {
  LoadedTuning loaded = LoadTuning(options.tuning, conditions());
  if (loaded.warning.empty()) {
    environment_.steering = &tuning_.emplace(std::move(loaded.timings));
  } else if (options.warn) {
    options.warn(loaded.warning);
  } else {
    std::cerr << "sluice: " << loaded.warning << '\n';
  }
}

void Model::Compute(const ThreadShare::Request& request,
                    absl::FunctionRef<void(Team&)> work) const {
  OrThrow(threads_.Run([&](Team& team) { return Catching([&] { work(team); }); }, request));
}

// The width to lease follows from the cost, which follows from the shapes: hence two leases.
void Model::Prepare(Executor::Request& request, const RunLimits& limits, bool explains) const {
  TypedGraph typed;
  Compute({.work = request.CostOfSpecializing(), .one_thread = true, .limits = limits},
          [&](Team& team) { typed = request.Specialize(team); });
  Compute({.work = TotalWork(typed, environment_), .limits = limits},
          [&](Team& team) { request.PlanAhead(typed, team, explains); });
}

std::unique_ptr<Executor> Model::MakeExecutor(Graph graph,
                                              const std::vector<std::string>& overridden,
                                              Team& team) {
  std::map<std::string_view, ValueId> weights;
  std::erase_if(graph.inputs, [&](ValueId input) {
    const Value& value = graph.values[input];
    if (value.constant) weights.emplace(value.name, input);
    return value.constant.has_value();
  });
  for (const std::string& name : overridden) graph.inputs.push_back(weights.at(name));
  return std::make_unique<Executor>(
      std::move(graph), Executor::Setup{environment_, cache_, /*lasts=*/overridden.empty()}, team);
}

std::shared_ptr<const Executor> Model::ExecutorFor(const std::vector<std::string>& overridden,
                                                   const RunLimits& limits) {
  std::string key = "overriding";
  for (const std::string& name : overridden) absl::StrAppend(&key, " ", name.size(), ":", name);
  std::shared_ptr<const Executor> executor = cache_.FindExecutor(key);
  if (const std::scoped_lock lock(mutex_); key == last_overridden_) return last_overriding_;
  if (!executor) {
    Compute({.one_thread = true, .limits = limits},
            [&](Team& team) { executor = MakeExecutor(unfolded_, overridden, team); });
    cache_.Insert(key, executor->own_bytes(), executor);
  }
  const std::scoped_lock lock(mutex_);
  last_overridden_ = std::move(key);
  return last_overriding_ = std::move(executor);
}

Workspace Model::TakeWorkspace() {
  const std::scoped_lock lock(mutex_);
  if (idle_workspaces_.empty()) return {};
  Workspace workspace = std::move(idle_workspaces_.back());
  idle_workspaces_.pop_back();
  return workspace;
}

}  // namespace sluice
