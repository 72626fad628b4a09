#include "core/eager/single_node.h"

#include <map>
#include <mutex>

#include "core/eager/recent_plans.h"
#include "core/graph/builder.h"
#include "core/planner/placement.h"
#include "core/session/model.h"
#include "core/threading/call_in_progress.h"

namespace sluice::eager {
namespace {

constexpr int64_t kPlanBytes = 32 << 20;      // For the process.
constexpr int64_t kWorkspaceBytes = 8 << 20;  // For each calling thread.

// The first `inputs` operands are inputs, named by their places, and the rest are constants.
Graph GraphOf(Node node, Operands operands, size_t inputs) {
  GraphBuilder builder;
  std::vector<std::string> names;
  for (size_t i = 0; i < operands.size(); ++i) {
    const std::string& name = names.emplace_back(absl::StrCat(i));
    i < inputs ? builder.AddInput({name, operands[i]->dtype()})
               : builder.AddConstant(name, *operands[i]);
  }
  node.name = "eager";
  builder.AddNode(std::move(node), names, {"result"});
  builder.AddOutput({"result"});
  return std::move(builder).Build();
}

// Unlike a Model it holds no threads, which would bar ConfigureThreads() for good.
class KeptPlans {
 public:
  // The switch is read anew, as a new session would.
  const Environment& EnvironmentFor(const KernelOptions& options) {
    const Assembly assembly({.onednn = options.onednn, .placement = options.placement},
                            BuiltinOps());
    Fingerprint key;
    for (const Contender& contender : assembly.contenders()) {
      key.AddList<char>(contender.absence);
      key.Add({contender.preferred, static_cast<int64_t>(contender.cpu)});
    }
    const std::scoped_lock lock(mutex_);
    const auto [found, is_new] = environments_.try_emplace(key.bytes());
    Environment& environment = found->second;
    if (is_new) {
      environment.contenders = assembly.contenders();
      environment.ops = &BuiltinOps();
      environment.variety = Variety::kBatchSizes;
    }
    return environment;
  }

  std::shared_ptr<const Executor> ExecutorFor(const Node& node, Operands operands,
                                              const Environment& environment) {
    Fingerprint key;
    AddInstructionSet(key);
    key.AddKindOf(node);
    key.Add({reinterpret_cast<intptr_t>(&environment)});
    for (const Tensor* operand : operands) key.Add({static_cast<int64_t>(operand->dtype())});
    if (std::shared_ptr<const Executor> kept = cache_.FindExecutor(key.bytes())) return kept;

    Graph graph = GraphOf(node, operands, operands.size());
    environment.ops->DefinitionOf(node).Check(graph.nodes[0]);
    SerialTeam idle;  // There is no constant to fold.
    auto executor =
        std::make_shared<Executor>(std::move(graph), Executor::Setup{environment, cache_}, idle);
    cache_.Insert(key.bytes(), executor->own_bytes(), executor);
    return executor;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Environment> environments_;  // A few, by the switch and the placement.
  PlanCache cache_{kPlanBytes};
};

}  // namespace

Tensor RunWithKeptPlan(const Node& node, Operands operands, const KernelOptions& options) {
  const ThreadShare threads = OrThrow(ThreadShare::Create({}));
  OrThrow(threads.CheckUsable());
  const CallInProgress call;
  const auto compute = [&](const Cost& cost, const auto& work) {
    OrThrow(threads.Run([&](Team& team) { return Catching([&] { work(team); }); }, {.work = cost}));
  };

  static auto* const kept = new KeptPlans;
  const Environment& environment = kept->EnvironmentFor(options);
  const std::shared_ptr<const Executor> executor = kept->ExecutorFor(node, operands, environment);
  const Tensor* const buffer = options.output.into ? &*options.output.into : nullptr;
  Executor::Request request(*executor, operands, Operands(&buffer, buffer != nullptr ? 1 : 0));

  std::optional<Cost> cost = request.KnownWork();
  if (!cost) {
    compute({}, [&](Team& team) { cost = TotalWork(request.Specialize(team), environment); });
  }

  // Taken rather than lent, since an observer may call an operation too.
  auto& idle_workspace = PerThread<Workspace>();
  Workspace workspace = std::exchange(idle_workspace, {});
  std::vector<Tensor> results;
  compute(*cost, [&](Team& team) {
    results = std::move(request).Run({team, workspace, RunLimits(), options.observer});
  });
  if (workspace.arena_bytes <= kWorkspaceBytes) idle_workspace = std::move(workspace);
  return std::move(results[0]);
}

Tensor RunOnce(const Node& node, Operands operands, const KernelOptions& options) {
  Model model([&] { return GraphOf(node, operands, 1); },
              {.onednn = options.onednn, .placement = options.placement}, {.runs_once = true});
  return model.Run({{"0", *operands[0]}}, {.observer = options.observer})[0];
}

}  // namespace sluice::eager
