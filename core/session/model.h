// What stands behind a Session. It takes any Graph, and its functions throw Error.

#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/executor/request.h"
#include "core/session/assembly.h"
#include "core/session/session.h"
#include "core/session/signature.h"
#include "core/tuning/tuning_file.h"

namespace sluice {

// What only Sluice's own code can ask of a model.
struct ModelSetup {
  bool fuse = true;
  bool runs_once = false;  // Then the graph's constants stay the caller's.

  std::optional<CpuClass> cpu;  // Whose rates place the steps, in place of this one's.

  // These outlive the model.
  const OpRegistry* ops = nullptr;  // In place of the standard ones.
  std::vector<const Backend*> more_backends;
  Steering* steering = nullptr;  // In place of a tuning file.
};

class Model {
 public:
  // Calls `read` once the options are checked, on a thread that the budget counts.
  Model(absl::FunctionRef<Graph()> read, const SessionOptions& options,
        const ModelSetup& setup = {});

  const Signature& signature() const { return signature_; }
  const ModelMetadata& metadata() const { return metadata_; }
  std::vector<Tensor> Run(const Feeds& feeds, const RunOptions& options = {});
  CacheStats cache_stats() const;
  void Trim();
  Conditions conditions() const;

  // Work that a new shape should not repeat.
  int64_t pattern_searches() const { return executor_->pattern_searches(); }
  int64_t forms_made() const { return environment_.weights.forms_made(); }

 private:
  void UseTuning(const SessionOptions& options);
  void Compute(const ThreadShare::Request& request, absl::FunctionRef<void(Team&)> work) const;
  void Prepare(Executor::Request& request, const RunLimits& limits, bool explains) const;
  std::unique_ptr<Executor> MakeExecutor(Graph graph, const std::vector<std::string>& overridden,
                                         Team& team);
  std::shared_ptr<const Executor> ExecutorFor(const std::vector<std::string>& overridden,
                                              const RunLimits& limits);
  Workspace TakeWorkspace();

  ThreadShare threads_;
  Assembly assembly_;
  std::optional<ByTimings> tuning_;
  Environment environment_;
  PlanCache cache_;
  Signature signature_;
  ModelMetadata metadata_;
  std::unique_ptr<Executor> executor_;

  mutable std::mutex mutex_;
  std::vector<Workspace> idle_workspaces_;

  // Feeding a weight undoes what was folded from it, so that takes an executor of its own. The
  // cache holds those, and the last one stays whatever its size.
  Graph unfolded_;
  std::string last_overridden_;
  std::shared_ptr<const Executor> last_overriding_;
};

}  // namespace sluice
