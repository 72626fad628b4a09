// Leases the budget's threads to callers, first come first served.

#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "core/threading/thread_runtime.h"
#include "core/threading/threads.h"

namespace sluice {

class Scheduler {
 public:
  // One caller's claim on threads, from Acquire() until Release().
  struct Lease {
    uint64_t share = 0;
    int share_cap = 1;
    int wanted = 1;
    int width = 0;  // 0 while it waits.
    int cpu = -1;   // Where its caller was when it began to compute.
    std::condition_variable_any* granted = nullptr;
  };

  Scheduler(ThreadSettings settings, std::unique_ptr<ThreadRuntime> runtime)
      : settings_(std::move(settings)), runtime_(std::move(runtime)) {}

  const ThreadSettings& settings() const { return settings_; }
  ThreadRuntime& runtime() { return *runtime_; }

  // On success, lease.width is from 1 to lease.wanted. Release() must follow, however it ends.
  absl::Status Acquire(Lease& lease, const RunLimits& limits);
  void Release(Lease& lease);

  // For pthread_atfork.
  void BeforeFork() { mutex_.lock(); }
  void AfterForkInParent() { mutex_.unlock(); }
  void AfterForkInChild();

  // Then a session's locks, or oneDNN's, may be held by a thread that this process does not have.
  bool forked_during_a_run() const { return forked_during_a_run_; }

 private:
  void Grant(int returning_callers);
  void SettleOnFreeCpu(Lease& lease, std::unique_lock<std::mutex>& lock);

  const ThreadSettings settings_;
  std::unique_ptr<ThreadRuntime> runtime_;
  bool forked_during_a_run_ = false;
  std::mutex mutex_;
  std::vector<Lease*> running_;
  std::vector<Lease*> waiting_;  // In order of arrival.
};

}  // namespace sluice
