// Where threads come from. A binary links one definition of the static functions:
// pool_runtime.cc or openmp_runtime.cc.

#pragma once

#include <chrono>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/threading/threads.h"

namespace sluice {

class ThreadRuntime {
 public:
  static std::string_view Name();

  // Follows from what it costs this runtime to bring in a second thread.
  static std::chrono::nanoseconds DefaultThreshold();

  // Stops the runtime from repeating a warning that we gave.
  static void SilenceEnvironmentWarnings();

  // Starts no thread yet. Those that it starts later run on `cpus`.
  static absl::StatusOr<std::unique_ptr<ThreadRuntime>> Create(const ThreadSettings& settings,
                                                               std::vector<int> cpus,
                                                               std::shared_ptr<HostPool> pool);

  virtual ~ThreadRuntime() = default;

  // Calls `lead`, which does not throw, with a team of up to settings.width, which is two or more.
  // Thread-safe; the widths of the calls in progress add up to no more than the budget. May throw
  // std::bad_alloc.
  virtual absl::Status Lead(const Team::Settings& settings,
                            absl::FunctionRef<void(Team&)> lead) = 0;

  // In the child of a fork(), where our threads are gone and our locks may be held for ever, this
  // object is abandoned and never destroyed. Returns the one that takes its place, whose threads
  // keep the affinity that they start with, since a child is often pinned to cores of its own.
  virtual std::unique_ptr<ThreadRuntime> ReplaceAfterFork() = 0;

  static void Configure(Team& team, const Team::Settings& settings) { team.Configure(settings); }
};

}  // namespace sluice
