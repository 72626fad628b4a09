// Threads from the Eigen pool or the host's own. The caller leads.

#include <mutex>

#include "absl/status/status_macros.h"
#include "core/threading/eigen_pool.h"
#include "core/threading/pool_team.h"
#include "core/threading/thread_runtime.h"

namespace sluice {
namespace {

class PoolRuntime final : public ThreadRuntime {
 public:
  PoolRuntime(ThreadSettings settings, std::vector<int> cpus, std::shared_ptr<HostPool> host_pool)
      : settings_(std::move(settings)),
        cpus_(std::move(cpus)),
        host_pool_(std::move(host_pool)),
        pool_(host_pool_) {}

  absl::Status Lead(const Team::Settings& settings, absl::FunctionRef<void(Team&)> lead) override {
    ABSL_ASSIGN_OR_RETURN(std::unique_ptr<PoolTeam> team, TakeTeam());
    Configure(*team, settings);
    lead(*team);
    const std::scoped_lock lock(mutex_);
    idle_teams_.push_back(std::move(team));
    return absl::OkStatus();
  }

  std::unique_ptr<ThreadRuntime> ReplaceAfterFork() override {
    return std::make_unique<PoolRuntime>(settings_, std::vector<int>(), host_pool_);
  }

 private:
  // The team used last is the one whose helpers may still be awake.
  absl::StatusOr<std::unique_ptr<PoolTeam>> TakeTeam() {
    const std::scoped_lock lock(mutex_);
    if (!pool_) {
      ABSL_ASSIGN_OR_RETURN(pool_, StartEigenPool(settings_.budget - 1, cpus_));
    }
    if (idle_teams_.empty()) {
      return std::make_unique<PoolTeam>(*pool_, settings_.budget, settings_.spin);
    }
    std::unique_ptr<PoolTeam> team = std::move(idle_teams_.back());
    idle_teams_.pop_back();
    return team;
  }

  const ThreadSettings settings_;
  const std::vector<int> cpus_;
  const std::shared_ptr<HostPool> host_pool_;
  std::mutex mutex_;
  std::shared_ptr<HostPool> pool_;
  std::vector<std::unique_ptr<PoolTeam>> idle_teams_;
};

}  // namespace

std::string_view ThreadRuntime::Name() { return "threadpool"; }

// The leader pays for one system call to wake a helper, and carries on meanwhile.
std::chrono::nanoseconds ThreadRuntime::DefaultThreshold() { return std::chrono::microseconds(5); }

void ThreadRuntime::SilenceEnvironmentWarnings() {}

absl::StatusOr<std::unique_ptr<ThreadRuntime>> ThreadRuntime::Create(
    const ThreadSettings& settings, std::vector<int> cpus, std::shared_ptr<HostPool> pool) {
  return std::make_unique<PoolRuntime>(settings, std::move(cpus), std::move(pool));
}

}  // namespace sluice
