#include "core/threading/threads.h"

#include <pthread.h>

#include <bit>
#include <mutex>
#include <new>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/threading/checkpoint.h"
#include "core/threading/machine.h"
#include "core/threading/scheduler.h"
#include "core/threading/settings.h"
#include "core/threading/small_work.h"
#include "core/threading/thread_state.h"

namespace sluice {
namespace {

// Within a run the team is already awake, so handing it a loop costs far less than the threshold.
constexpr std::chrono::nanoseconds kAwakeThreshold(1500);

// About what an eager operation takes to find its loops, which the budget does not count either.
constexpr std::chrono::nanoseconds kLeastLeased(1000);

struct Process {
  std::mutex mutex;
  std::shared_ptr<Scheduler> scheduler;
  uint64_t shares_made = 0;
  std::atomic<double> least_leased_ns = 0;
};

// Never destroyed: other threads may still be running when the process exits.
Process& TheProcess() {
  static Process* const process = [] {
    pthread_atfork(
        [] {
          TheProcess().mutex.lock();
          if (TheProcess().scheduler) TheProcess().scheduler->BeforeFork();
        },
        [] {
          if (TheProcess().scheduler) TheProcess().scheduler->AfterForkInParent();
          TheProcess().mutex.unlock();
        },
        [] {
          if (TheProcess().scheduler) TheProcess().scheduler->AfterForkInChild();
          TheProcess().mutex.unlock();
        });
    return new Process;
  }();
  return *process;
}

absl::Status ReplaceScheduler(Process& process, const ThreadOptions& options) {
  std::vector<int> cpus = ProcessCpus();
  ABSL_ASSIGN_OR_RETURN(ThreadSettings settings, ResolveThreadSettings(options, cpus));
  ABSL_ASSIGN_OR_RETURN(std::unique_ptr<ThreadRuntime> runtime,
                        ThreadRuntime::Create(settings, std::move(cpus), options.pool));
  process.least_leased_ns = std::min(settings.parallel_threshold, kLeastLeased).count();
  process.scheduler = std::make_shared<Scheduler>(std::move(settings), std::move(runtime));
  return absl::OkStatus();
}

absl::Status EnsureScheduler(Process& process) {
  return process.scheduler ? absl::OkStatus() : ReplaceScheduler(process, {});
}

// The work that a thread leads. Work that is nested in other work has no lease.
struct Leadership {
  Scheduler& scheduler;
  Scheduler::Lease* lease;
  const RunLimits& limits;
  std::optional<ScopedRole> role;
};

thread_local Leadership* current_leadership = nullptr;

absl::Status CatchingExceptions(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& exception) {
    return absl::InternalError(exception.what());
  } catch (...) {
    return absl::InternalError("an exception of unknown type");
  }
}

}  // namespace

absl::Status ConfigureThreads(const ThreadOptions& options) {
  // Outlives the lock. Its threads need OpenMP's locks to end, which fork() takes before ours.
  std::shared_ptr<Scheduler> retired;
  Process& process = TheProcess();
  const std::scoped_lock lock(process.mutex);
  if (process.scheduler.use_count() > 1) {
    return absl::FailedPreconditionError(
        "threads are in use: call ConfigureThreads while no session or ThreadShare is alive");
  }
  retired = process.scheduler;
  return ReplaceScheduler(process, options);
}

absl::StatusOr<ThreadSettings> CurrentThreadSettings() {
  Process& process = TheProcess();
  const std::scoped_lock lock(process.mutex);
  ABSL_RETURN_IF_ERROR(EnsureScheduler(process));
  return process.scheduler->settings();
}

bool IsTooSmallToLease(const Cost& work) {
  return work.nanoseconds() < TheProcess().least_leased_ns.load(std::memory_order_relaxed);
}

absl::Status RunLimits::Check() const {
  if (stop.stop_requested()) return absl::CancelledError("the run was cancelled");
  if (deadline && std::chrono::steady_clock::now() >= *deadline) {
    return absl::DeadlineExceededError("the run passed its deadline");
  }
  return absl::OkStatus();
}

absl::Status Checkpoint() {
  if (current_leadership == nullptr) return absl::OkStatus();
  auto& [scheduler, lease, limits, role] = *current_leadership;
  ABSL_RETURN_IF_ERROR(limits.Check());
  if (lease == nullptr || CurrentRole() != Role::kLeader || !scheduler.ShouldGiveWay(*lease))
    return absl::OkStatus();
  role.reset();  // While it sleeps, it is outside the budget.
  absl::Status status = scheduler.GiveWay(*lease, limits);
  role.emplace(Role::kLeader);
  return status;
}

absl::StatusOr<ThreadShare> ThreadShare::Create(const Options& options) {
  if (options.max_threads) {
    ABSL_RETURN_IF_ERROR(CheckThreadCount("max_threads", *options.max_threads));
  }
  Process& process = TheProcess();
  const std::scoped_lock lock(process.mutex);
  ABSL_RETURN_IF_ERROR(EnsureScheduler(process));
  ThreadShare share;
  share.scheduler_ = process.scheduler;
  share.last_work_ns_ = std::make_shared<std::atomic<double>>(HUGE_VAL);
  share.id_ = ++process.shares_made;
  share.max_threads_ =
      std::min(options.max_threads.value_or(kMaxThreads), process.scheduler->settings().budget);
  share.flush_denormals_ = options.flush_denormals;
  return share;
}

absl::Status ThreadShare::CheckUsable() const {
  if (!scheduler_->forked_during_a_run()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "this process was forked in the middle of a run: fork while none is in progress");
}

int ThreadShare::WidthFor(const Cost& work) const {
  const int worth =
      ThreadsWorth(work.nanoseconds(), scheduler_->settings().parallel_threshold, max_threads_);
  return worth == max_threads_ ? worth
                               : static_cast<int>(std::bit_floor(static_cast<unsigned>(worth)));
}

absl::Status ThreadShare::Run(absl::FunctionRef<absl::Status(Team&)> work,
                              const Request& request) const {
  ABSL_RETURN_IF_ERROR(CheckUsable());
  ABSL_RETURN_IF_ERROR(request.limits.Check());
  absl::Status result;
  Leadership leadership = {*scheduler_, nullptr, request.limits};
  const auto lead = [&](Team& team) {
    leadership.role.emplace(Role::kLeader);
    const ScopedFloatMode float_mode(flush_denormals_);
    Leadership* const outer = std::exchange(current_leadership, &leadership);
    result = CatchingExceptions([&] { return work(team); });
    current_leadership = outer;
    leadership.role.reset();
  };
  SerialTeam alone;
  if (CurrentRole() != Role::kOutside) {  // Already counted; to wait here could deadlock.
    lead(alone);
    return result;
  }

  Scheduler::Lease lease = {.share = id_, .share_cap = max_threads_};
  if (!request.one_thread) lease.wanted = request.work ? WidthFor(*request.work) : max_threads_;
  if (request.work) lease.estimate = Scheduler::Nanoseconds(request.work->nanoseconds());
  lease.guess = Scheduler::Nanoseconds(last_work_ns_->load(std::memory_order_relaxed));
  leadership.lease = &lease;
  const absl::Cleanup release = [&] { scheduler_->Release(lease); };
  ABSL_RETURN_IF_ERROR(
      CatchingExceptions([&] { return scheduler_->Acquire(lease, request.limits); }));
  const absl::Cleanup remember = [&, width = lease.width] {
    if (!request.work)
      last_work_ns_->store(lease.busy().count() * width, std::memory_order_relaxed);
  };
  if (lease.width == 1) {
    lead(alone);
    return result;
  }
  const Team::Settings settings = {
      .width = lease.width,
      .threshold = std::min(scheduler_->settings().parallel_threshold, kAwakeThreshold),
      .flush_denormals = flush_denormals_};
  ABSL_RETURN_IF_ERROR(
      CatchingExceptions([&] { return scheduler_->runtime().Lead(settings, lead); }));
  return result;
}

}  // namespace sluice
