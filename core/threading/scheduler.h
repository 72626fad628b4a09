// Leases the budget's threads to callers, first come first served. The exception is a request so
// short that a long one hardly notices it: that one is let in at the long one's next checkpoint.

#pragma once

#include <atomic>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "core/threading/thread_runtime.h"
#include "core/threading/threads.h"

namespace sluice {

class Scheduler {
 public:
  using Clock = std::chrono::steady_clock;
  using Nanoseconds = std::chrono::duration<double, std::nano>;

  // One caller's claim on threads, from Acquire() until Release().
  struct Lease {
    uint64_t share = 0;
    int share_cap = 1;
    int wanted = 1;
    std::optional<Nanoseconds> estimate;  // Of its work on one thread.
    Nanoseconds guess{HUGE_VAL};          // Failing that, what the share's last lease took.

    int width = 0;  // 0 while it waits.
    int cpu = -1;   // Where its caller was when it began to compute.
    std::condition_variable_any* granted = nullptr;

    Clock::time_point began;
    Nanoseconds paused{0};
    bool resumes = false;                // It has begun, and needs exactly the threads it had.
    std::optional<Nanoseconds> welcome;  // Of one that was let in: how long it may stay.

    Nanoseconds busy() const { return Clock::now() - began - paused; }
  };

  Scheduler(ThreadSettings settings, std::unique_ptr<ThreadRuntime> runtime)
      : settings_(std::move(settings)), runtime_(std::move(runtime)) {}

  const ThreadSettings& settings() const { return settings_; }
  ThreadRuntime& runtime() { return *runtime_; }

  // On success, lease.width is from 1 to lease.wanted. Release() must follow, however it ends.
  absl::Status Acquire(Lease& lease, const RunLimits& limits);
  void Release(Lease& lease);

  // Whether a running lease has reason to call the next. It takes no lock.
  bool ShouldGiveWay(const Lease& lease) const;

  // Lends its threads to the short requests that wait, if any, and waits for them.
  absl::Status GiveWay(Lease& lease, const RunLimits& limits);

  // For pthread_atfork.
  void BeforeFork() { mutex_.lock(); }
  void AfterForkInParent() { mutex_.unlock(); }
  void AfterForkInChild();

  // Then a session's locks, or oneDNN's, may be held by a thread that this process does not have.
  bool forked_during_a_run() const { return forked_during_a_run_; }

 private:
  using Queue = std::vector<Lease*>;

  // The threads that a lease could have, if the running ones that `counts` kept theirs.
  struct Room {
    int in_budget;
    int in_share;
  };
  Room RoomFor(const Lease& lease, absl::FunctionRef<bool(const Lease&)> counts) const;
  Room RoomFor(const Lease& lease) const;

  int FairWidth(Queue::const_iterator waiter, const Lease* returning) const;
  void Grant(const Lease* returning = nullptr);
  Queue::iterator Admit(Queue::iterator waiter, int width);
  bool AdmitGuests(int most, Nanoseconds allowance);
  absl::Status Wait(Lease& lease, const RunLimits& limits, std::unique_lock<std::mutex>& lock);
  void SettleOnFreeCpu(Lease& lease, std::unique_lock<std::mutex>& lock);

  const ThreadSettings settings_;
  std::unique_ptr<ThreadRuntime> runtime_;
  bool forked_during_a_run_ = false;
  std::mutex mutex_;
  Queue running_;
  Queue waiting_;  // Those that resume, and then the others, each in order of arrival.
  std::atomic<double> shortest_visit_ns_ = HUGE_VAL;  // Among those. Read without the lock.
};

}  // namespace sluice
