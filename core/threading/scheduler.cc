#include "core/threading/scheduler.h"

#include <sched.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "core/threading/call_in_progress.h"
#include "core/threading/thread_state.h"

namespace sluice {
namespace {

using Lease = Scheduler::Lease;
using Nanoseconds = Scheduler::Nanoseconds;

// The share of its time that a run gives to shorter ones.
constexpr double kHospitality = 0.04;

// Waking a guest, and then its host again.
constexpr std::chrono::microseconds kHandover(100);

// How long a host would pause for it.
Nanoseconds VisitOf(const Lease& lease) {
  return lease.resumes ? Nanoseconds(HUGE_VAL) : lease.estimate.value_or(lease.guess) + kHandover;
}

// The longest visit that it would pause for.
Nanoseconds AllowanceOf(const Lease& host, Nanoseconds busy) {
  return kHospitality * std::max(busy, host.estimate.value_or(busy) / host.width);
}

bool Overstays(const Lease& guest, Nanoseconds busy) {
  return guest.welcome && busy > *guest.welcome;
}

// Then `lease` does better to wait for `other` than to share the threads with it.
bool IsNegligible(const Lease& other, const Lease& lease) {
  return other.estimate && lease.estimate &&
         VisitOf(other) <= kHospitality * *lease.estimate / lease.wanted;
}

}  // namespace

absl::Status Scheduler::Acquire(Lease& lease, const RunLimits& limits) {
  std::unique_lock lock(mutex_);
  running_.reserve(settings_.budget);  // So that Grant() cannot throw.
  waiting_.push_back(&lease);
  Grant();
  lease.cpu = sched_getcpu();
  absl::Status status = Wait(lease, limits, lock);
  lease.began = Clock::now();
  return status;
}

absl::Status Scheduler::Wait(Lease& lease, const RunLimits& limits,
                             std::unique_lock<std::mutex>& lock) {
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

bool Scheduler::ShouldGiveWay(const Lease& lease) const {
  const Nanoseconds shortest(shortest_visit_ns_.load(std::memory_order_relaxed));
  if (std::isinf(shortest.count()) && !lease.welcome) return false;
  const Nanoseconds busy = lease.busy();
  return Overstays(lease, busy) ||
         (shortest <= AllowanceOf(lease, busy) && lease.paused <= kHospitality * busy);
}

absl::Status Scheduler::GiveWay(Lease& lease, const RunLimits& limits) {
  const Nanoseconds busy = lease.busy();
  std::unique_lock lock(mutex_);
  waiting_.reserve(waiting_.size() + 1);
  std::erase(running_, &lease);
  if (!Overstays(lease, busy) && !AdmitGuests(lease.width, AllowanceOf(lease, busy))) {
    running_.push_back(&lease);
    return absl::OkStatus();
  }
  lease.wanted = std::exchange(lease.width, 0);
  lease.resumes = true;
  lease.welcome.reset();
  waiting_.insert(std::ranges::find(waiting_, false, &Lease::resumes), &lease);
  Grant();
  absl::Status status = Wait(lease, limits, lock);
  lease.paused = Clock::now() - lease.began - busy;
  return status;
}

// On one thread each: a wider team would take longer to wake than such work takes.
bool Scheduler::AdmitGuests(int most, Nanoseconds allowance) {
  int admitted = 0;
  for (auto next = waiting_.begin(); next != waiting_.end() && admitted < most;) {
    Lease& guest = **next;
    if (VisitOf(guest) > allowance || RoomFor(guest).in_share == 0) {
      ++next;
      continue;
    }
    guest.welcome = 2 * allowance;
    next = Admit(next, 1);
    ++admitted;
  }
  return admitted > 0;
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
  Grant(/*returning=*/&lease);
}

Scheduler::Room Scheduler::RoomFor(const Lease& lease,
                                   absl::FunctionRef<bool(const Lease&)> counts) const {
  Room room = {settings_.budget, lease.share_cap};
  for (const Lease* other : running_) {
    if (!counts(*other)) continue;
    room.in_budget -= other->width;
    if (other->share == lease.share) room.in_share -= other->width;
  }
  return room;
}

Scheduler::Room Scheduler::RoomFor(const Lease& lease) const {
  return RoomFor(lease, [](const Lease&) { return true; });
}

// Its part of the threads, beside those that wait after it.
int Scheduler::FairWidth(Queue::const_iterator waiter, const Lease* returning) const {
  const Lease& lease = **waiter;
  if (lease.resumes) return lease.wanted;
  const auto counts = [&](const Lease& other) { return !IsNegligible(other, lease); };
  int rivals = returning != nullptr && counts(*returning) ? 1 : 0;
  int rivals_in_share = rivals;
  for (const Lease* other : std::ranges::subrange(waiter, waiting_.cend())) {
    if (!counts(*other)) continue;
    ++rivals;
    if (other->share == lease.share) ++rivals_in_share;
  }
  const Room room = RoomFor(lease, counts);
  const int fair = std::max(1, std::min(room.in_budget / rivals, room.in_share / rivals_in_share));
  // Each width has plans and primitives of its own, so keep to a few.
  return fair >= lease.wanted ? lease.wanted
                              : static_cast<int>(std::bit_floor(static_cast<unsigned>(fair)));
}

// Serves the earliest waiters whose shares have room, so none is passed over for ever.
void Scheduler::Grant(const Lease* returning) {
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const Room room = RoomFor(**next);
    if (room.in_budget == 0) break;
    if (room.in_share == 0 && !(*next)->resumes) {
      ++next;
      continue;
    }
    const int width = FairWidth(next, returning);
    if (width > std::min(room.in_budget, room.in_share)) break;  // They will soon be free.
    next = Admit(next, width);
  }
  double shortest = HUGE_VAL;
  for (const Lease* lease : waiting_) shortest = std::min(shortest, VisitOf(*lease).count());
  shortest_visit_ns_.store(shortest, std::memory_order_relaxed);
}

Scheduler::Queue::iterator Scheduler::Admit(Queue::iterator waiter, int width) {
  Lease& lease = **waiter;
  lease.width = width;
  running_.push_back(&lease);
  if (lease.granted != nullptr) lease.granted->notify_one();
  return waiting_.erase(waiter);
}

void Scheduler::AfterForkInChild() {
  if (!running_.empty() || CallInProgress::Any()) forked_during_a_run_ = true;
  running_.clear();
  waiting_.clear();
  shortest_visit_ns_ = HUGE_VAL;
  runtime_ = runtime_.release()->ReplaceAfterFork();
  mutex_.unlock();
}

}  // namespace sluice
