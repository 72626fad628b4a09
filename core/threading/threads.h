// The process's thread budget, and the capped shares of it in which all computing happens.
//
//   ABSL_ASSIGN_OR_RETURN(const ThreadShare share, ThreadShare::Create({.max_threads = 2}));
//   return share.Run([&](Team& team) {
//     team.ParallelFor(count, cost, body);
//     return absl::OkStatus();
//   });
//
// However many shares and calling threads there are, the threads computing for a share never
// exceed its cap, nor all together the budget. Everything here is thread-safe.

#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/threading/team.h"

namespace sluice {

// Threads that the host lends to Sluice.
class HostPool {
 public:
  virtual ~HostPool() = default;

  virtual int NumThreads() const = 0;

  // Runs `task` on one of them. Sluice never waits for a task to start, so the pool may be busy,
  // and may itself be the caller.
  virtual void Schedule(std::function<void()> task) = 0;
};

// Each unset option comes from the environment variable named beside it, then from a default.
struct ThreadOptions {
  // SLUICE_NUM_THREADS, then OMP_NUM_THREADS, then the physical cores or the cgroup quota.
  std::optional<int> budget;

  // SLUICE_SPIN_US: how long a thread with nothing to do waits for more before it sleeps.
  std::optional<std::chrono::microseconds> spin;

  // SLUICE_PARALLEL_THRESHOLD_NS: the least work for which another thread is called in. Zero makes
  // every loop parallel. `sluice calibrate` measures it.
  std::optional<std::chrono::nanoseconds> parallel_threshold;

  // When set, neither Sluice nor oneDNN starts a thread. The mkl variant refuses it.
  std::shared_ptr<HostPool> pool;
};

// Replaces the process's settings. Fails while any session or share is alive.
absl::Status ConfigureThreads(const ThreadOptions& options);

struct ThreadSettings {
  std::string runtime;  // "openmp" or "threadpool".
  int budget = 1;
  std::string budget_source;
  std::chrono::microseconds spin{0};
  std::chrono::nanoseconds parallel_threshold{0};
};

absl::StatusOr<ThreadSettings> CurrentThreadSettings();

// When to give up on a run. It is checked while waiting for threads, and between nodes, whether
// they are being planned or computed.
struct RunLimits {
  std::optional<std::chrono::steady_clock::time_point> deadline;
  std::stop_token stop;

  // Cancelled, DeadlineExceeded or OK.
  absl::Status Check() const;
};

class Scheduler;

// A cap within the budget. Copies share the cap.
class ThreadShare {
 public:
  struct Options {
    std::optional<int> max_threads;  // The budget, when unset or larger.
    bool flush_denormals = false;
  };

  struct Request {
    // An estimate, so that small work takes few threads and need not wait for a long run.
    std::optional<Cost> work;
    bool one_thread = false;
    RunLimits limits;
  };

  static absl::StatusOr<ThreadShare> Create(const Options& options);

  int max_threads() const { return max_threads_; }

  // Fails in the child of a fork() that came in the middle of a run.
  absl::Status CheckUsable() const;

  // Waits its turn for at least one thread, and calls `work` with the team. In the mkl variant,
  // a team wider than 1 is led by another thread. An exception becomes a status. Called from
  // inside such work, it runs at once on that thread alone, under the outer share's cap.
  absl::Status Run(absl::FunctionRef<absl::Status(Team&)> work, const Request& request) const;
  absl::Status Run(absl::FunctionRef<absl::Status(Team&)> work) const { return Run(work, {}); }

 private:
  ThreadShare() = default;

  int WidthFor(const Cost& work) const;

  std::shared_ptr<Scheduler> scheduler_;
  std::shared_ptr<std::atomic<double>> last_work_ns_;  // Of a request that had no estimate.
  uint64_t id_ = 0;
  int max_threads_ = 1;
  bool flush_denormals_ = false;
};

}  // namespace sluice
