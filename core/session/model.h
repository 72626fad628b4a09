// What stands behind a Session. It takes any Graph, and its functions throw Error.

#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/session/custom_registry.h"
#include "core/session/executor.h"
#include "core/session/session.h"
#include "core/session/signature.h"

namespace sluice {

class Model {
 public:
  // Calls `read` once the options are checked, on a thread that the budget counts.
  Model(absl::FunctionRef<Graph()> read, const SessionOptions& options, bool fuse = true);

  const Signature& signature() const { return signature_; }
  std::vector<Tensor> Run(const Feeds& feeds, const RunOptions& options = {});
  CacheStats cache_stats() const;
  void Trim();

 private:
  void Compute(const ThreadShare::Request& request, absl::FunctionRef<void(Team&)> work) const;
  void Prepare(const Executor& executor, Executor::Inputs inputs, const RunLimits& limits) const;
  std::unique_ptr<Executor> MakeExecutor(Graph graph, const std::vector<std::string>& overridden,
                                         Team& team);
  const Executor& ExecutorFor(const std::vector<std::string>& overridden, const RunLimits& limits);
  Workspace TakeWorkspace();

  ThreadShare threads_;
  std::optional<CustomRegistry> custom_;
  Environment environment_;
  PlanCache cache_;
  Signature signature_;
  std::unique_ptr<Executor> executor_;

  mutable std::mutex mutex_;
  std::vector<Workspace> idle_workspaces_;

  // Feeding a weight undoes what was folded from it, so that takes an executor of its own.
  Graph unfolded_;
  std::map<std::vector<std::string>, std::unique_ptr<Executor>> overriding_;
};

}  // namespace sluice
