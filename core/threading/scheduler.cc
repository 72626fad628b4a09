#include "core/threading/scheduler.h"

#include <sched.h>

#include <algorithm>
#include <bit>

#include "core/threading/call_in_progress.h"
#include "core/threading/thread_state.h"

namespace sluice {

absl::Status Scheduler::Acquire(Lease& lease, const RunLimits& limits) {
  std::unique_lock lock(mutex_);
  running_.reserve(settings_.budget);  // So that Grant() cannot throw.
  waiting_.push_back(&lease);
  Grant(/*returning_callers=*/0);
  lease.cpu = sched_getcpu();
  if (lease.width > 0) return absl::OkStatus();

  std::condition_variable_any granted;
  lease.granted = &granted;
  const auto has_threads = [&] { return lease.width > 0; };
  const bool got_them = limits.deadline
                            ? granted.wait_until(lock, limits.stop, *limits.deadline, has_threads)
                            : granted.wait(lock, limits.stop, has_threads);
  lease.granted = nullptr;
  if (!got_them) return limits.Check();
  SettleOnFreeCpu(lease, lock);
  return absl::OkStatus();
}

// A waiter is woken while the caller that it succeeds is still on its core. Linux finds no idle
// core then, and often puts it beside another run, where both wait while that core falls idle.
void Scheduler::SettleOnFreeCpu(Lease& lease, std::unique_lock<std::mutex>& lock) {
  std::vector<int> taken;
  for (const Lease* other : running_) {
    if (other != &lease && other->granted == nullptr) taken.push_back(other->cpu);
  }
  lease.cpu = sched_getcpu();
  if (std::ranges::count(taken, lease.cpu) == 0) return;

  lock.unlock();
  const std::vector<int> allowed = Affinity();
  std::vector<int> free = allowed;
  std::erase_if(free, [&](int cpu) { return std::ranges::count(taken, cpu) > 0; });
  SetAffinity(free);
  SetAffinity(allowed);
  lock.lock();
  lease.cpu = sched_getcpu();
}

void Scheduler::Release(Lease& lease) {
  const std::scoped_lock lock(mutex_);
  std::erase(waiting_, &lease);
  std::erase(running_, &lease);
  // A caller that made others wait is likely to be back at once. Leaving room for it lets two
  // callers run side by side on a thread each, which beats taking turns on two.
  Grant(/*returning_callers=*/1);
}

// Serves the earliest waiters whose shares have room, so none is passed over for ever.
void Scheduler::Grant(int returning_callers) {
  int free = settings_.budget;
  for (const Lease* lease : running_) free -= lease->width;

  for (auto next = waiting_.begin(); next != waiting_.end() && free > 0;) {
    Lease& lease = **next;
    int room = lease.share_cap;
    for (const Lease* other : running_) room -= other->share == lease.share ? other->width : 0;
    if (room == 0) {
      ++next;
      continue;
    }
    const auto rivals_in_share = static_cast<int>(std::count_if(
        next, waiting_.end(), [&](const Lease* other) { return other->share == lease.share; }));
    const auto rivals = static_cast<int>(waiting_.end() - next);
    const int fair = std::max(1, std::min(free / (rivals + returning_callers),
                                          room / (rivals_in_share + returning_callers)));
    // Each width has plans and primitives of its own, so keep to a few.
    lease.width = fair >= lease.wanted
                      ? lease.wanted
                      : static_cast<int>(std::bit_floor(static_cast<unsigned>(fair)));
    free -= lease.width;
    running_.push_back(&lease);
    next = waiting_.erase(next);
    if (lease.granted != nullptr) lease.granted->notify_one();
  }
}

void Scheduler::AfterForkInChild() {
  if (!running_.empty() || CallInProgress::Any()) forked_during_a_run_ = true;
  running_.clear();
  waiting_.clear();
  runtime_ = runtime_.release()->ReplaceAfterFork();
  mutex_.unlock();
}

}  // namespace sluice
