#include "core/threading/openmp_runner.h"

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "core/threading/openmp_room.h"
#include "core/threading/openmp_width.h"
#include "core/threading/thread_state.h"

namespace sluice {
namespace {

// OMP_THREAD_LIMIT and the like may give a region fewer threads than it asks for, and oneDNN
// would then leave the missing threads' shares uncomputed.
int ThreadsGiven(int asked) {
  int given = 1;
#pragma omp parallel num_threads(asked)
  if (omp_get_thread_num() == 0) given = omp_get_num_threads();
  return given;
}

// Grows the calling thread's team towards `wanted`, as far as there is room. Returns its size.
int GrowTeam(int size, int wanted) {
  const std::unique_lock lock = LockThreadStarts();
  for (int step = wanted - size; step > 0; step = std::min(step, wanted - size)) {
    if (!CanStartThreads(step, kmp_get_stacksize_s())) {
      step /= 2;
      continue;
    }
    const int asked = size + step;
    size = ThreadsGiven(asked);
    if (size < asked) break;
  }
  return size;
}

void WarnIfSpinningIsForced() {
  static std::atomic_flag warned;
  kmp_set_blocktime(0);
  if (kmp_get_blocktime() == 0 || warned.test_and_set()) return;
  std::fputs(
      "sluice: warning: OMP_WAIT_POLICY or KMP_BLOCKTIME makes idle threads spin without end\n",
      stderr);
}

// A region must not be open, or be opened, while exit() takes the runtime apart.
std::atomic<bool> exiting = false;
std::atomic<int> teams_going_to_sleep = 0;

void HoldExitForSleepingTeams() {
  static const pid_t process = getpid();  // A forked child has none of the runners.
  [[maybe_unused]] static const int registered = std::atexit([] {
    exiting = true;
    while (teams_going_to_sleep > 0 && getpid() == process) std::this_thread::yield();
  });
}

// A team takes up a new block time at its next region.
void PutTeamToSleep() {
  ++teams_going_to_sleep;
  if (!exiting) {
    kmp_set_blocktime(0);
#pragma omp parallel
    Relax();
  }
  --teams_going_to_sleep;
}

}  // namespace

OpenMpRunner::OpenMpRunner(const std::vector<int>& cpus, std::chrono::microseconds spin)
    : spin_(spin), thread_([this, cpus](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "sluice-runner");
        SetAffinity(cpus);
        Serve(stop);
      }) {}

void OpenMpRunner::Lead(const Team::Settings& settings, absl::FunctionRef<void(Team&)> lead) {
  Job job = {settings, lead};
  std::unique_lock lock(mutex_);
  job_ = &job;
  posted_.notify_one();
  finished_.wait(lock, [&] { return job_ == nullptr; });
  if (job.out_of_memory) throw std::bad_alloc();
}

void OpenMpRunner::Fork(int threads, absl::FunctionRef<void(int)> work) {
  // Resizing the team for a narrower loop would cost more than letting some members idle.
#pragma omp parallel num_threads(team_size_)
  if (const int thread = omp_get_thread_num(); thread < threads) work(thread);
}

void OpenMpRunner::Serve(const std::stop_token& stop) {
  const auto has_job = [&] { return job_ != nullptr; };
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, has_job)) {
    lock.unlock();
    try {
      Execute(*job_);
    } catch (const std::bad_alloc&) {
      job_->out_of_memory = true;
    }
    lock.lock();
    job_ = nullptr;
    finished_.notify_one();

    // OpenMP counts its block time in whole milliseconds, so the runner keeps the finer time.
    if (team_size_ > 1 && spin_.count() > 0 && !posted_.wait_for(lock, stop, spin_, has_job))
      PutTeamToSleep();
  }
}

void OpenMpRunner::JoinOpenMp() {
  const std::unique_lock lock = LockThreadStarts();
  ExchangeOpenMpWidth(1);
  omp_set_dynamic(0);
  WarnIfSpinningIsForced();
  HoldExitForSleepingTeams();
  joined_openmp_ = true;
}

void OpenMpRunner::Execute(const Job& job) {
  if (!joined_openmp_) JoinOpenMp();
  kmp_set_blocktime(static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(spin_).count()));
  Settings settings = job.settings;
  if (settings.width > team_size_) settings.width = GrowTeam(team_size_, settings.width);
  team_size_ = settings.width;
  omp_set_num_threads(team_size_);
  Configure(settings);
  job.lead(*this);
}

}  // namespace sluice
