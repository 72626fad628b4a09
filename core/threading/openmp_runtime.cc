// Threads from OpenMP. A runner leads while the caller sleeps.

#include <omp.h>

#include <atomic>
#include <mutex>
#include <system_error>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/threading/openmp_room.h"
#include "core/threading/openmp_runner.h"
#include "core/threading/thread_runtime.h"

namespace sluice {
namespace {

// Both outlive any one runtime, as OpenMP's own threads do.
std::atomic<bool> opened_regions = false;
std::atomic<bool> forked_after_regions = false;

class OpenMpRuntime final : public ThreadRuntime {
 public:
  OpenMpRuntime(std::chrono::microseconds spin, std::vector<int> cpus)
      : spin_(spin), cpus_(std::move(cpus)) {}

  absl::Status Lead(const Team::Settings& settings, absl::FunctionRef<void(Team&)> lead) override {
    if (forked_after_regions) {
      return absl::FailedPreconditionError(
          "OpenMP's threads do not survive fork(): in the child use one thread, or fork before "
          "the first run, or build with --config=mkl_threadpool");
    }
    opened_regions = true;
    ABSL_ASSIGN_OR_RETURN(std::unique_ptr<OpenMpRunner> runner, TakeRunner());
    if (!runner) {
      SerialTeam alone;
      lead(alone);
      return absl::OkStatus();
    }
    runner->Lead(settings, lead);
    const std::scoped_lock lock(mutex_);
    idle_runners_.push_back(std::move(runner));
    return absl::OkStatus();
  }

  std::unique_ptr<ThreadRuntime> ReplaceAfterFork() override {
    forked_after_regions = opened_regions.load();
    return std::make_unique<OpenMpRuntime>(spin_, std::vector<int>());
  }

 private:
  // Null if the address space is too full for OpenMP to work in.
  absl::StatusOr<std::unique_ptr<OpenMpRunner>> TakeRunner() {
    if (const std::scoped_lock lock(mutex_); !idle_runners_.empty()) {
      std::unique_ptr<OpenMpRunner> runner = std::move(idle_runners_.back());
      idle_runners_.pop_back();
      return runner;
    }
    try {
      const std::unique_lock lock = LockThreadStarts();
      auto runner = std::make_unique<OpenMpRunner>(cpus_, spin_);
      // Its stack is mapped by now, and it leaves OpenMP alone until its first job.
      if (!HasMemoryForThreads(1, /*stack_bytes=*/0)) runner.reset();
      return runner;
    } catch (const std::system_error& error) {
      return absl::ResourceExhaustedError(absl::StrCat("cannot start a thread: ", error.what()));
    }
  }

  const std::chrono::microseconds spin_;
  const std::vector<int> cpus_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<OpenMpRunner>> idle_runners_;
};

}  // namespace

std::string_view ThreadRuntime::Name() { return "openmp"; }

// Going wide means waking the runner, and then waking the caller again.
std::chrono::nanoseconds ThreadRuntime::DefaultThreshold() {
  return std::chrono::microseconds(120);
}

void ThreadRuntime::SilenceEnvironmentWarnings() { kmp_set_warnings_off(); }

absl::StatusOr<std::unique_ptr<ThreadRuntime>> ThreadRuntime::Create(
    const ThreadSettings& settings, std::vector<int> cpus,
    std::shared_ptr<HostPool> pool) {  // NOLINT(performance-unnecessary-value-param)
  if (pool) {
    return absl::FailedPreconditionError(
        "the mkl variant takes its threads from OpenMP and cannot use the host's pool; build with "
        "--config=mkl_threadpool");
  }
  return std::make_unique<OpenMpRuntime>(settings.spin, std::move(cpus));
}

}  // namespace sluice
