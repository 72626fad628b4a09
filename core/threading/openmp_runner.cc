#include "core/threading/openmp_runner.h"

#include <omp.h>
#include <pthread.h>

#include <latch>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/threading/openmp_width.h"
#include "core/threading/thread_state.h"

namespace sluice {
namespace {

// OpenMP aborts the process when it cannot start a thread, so find out beforehand.
absl::Status CheckThreadsCanStart(int count) {
  std::latch all_tried(1);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  absl::Status status;
  try {
    while (std::ssize(threads) < count) threads.emplace_back([&] { all_tried.wait(); });
  } catch (const std::system_error& error) {
    status = absl::ResourceExhaustedError(absl::StrCat("cannot start a thread: ", error.what()));
  }
  all_tried.count_down();
  return status;
}

// A team takes up a new block time at its next region.
void PutTeamToSleep() {
  kmp_set_blocktime(0);
#pragma omp parallel
  Relax();
}

}  // namespace

OpenMpRunner::OpenMpRunner(const std::vector<int>& cpus, std::chrono::microseconds spin)
    : spin_(spin), thread_([this, cpus](const std::stop_token& stop) {
        pthread_setname_np(pthread_self(), "sluice-runner");
        SetAffinity(cpus);
        Serve(stop);
      }) {}

absl::Status OpenMpRunner::Lead(const Team::Settings& settings,
                                absl::FunctionRef<void(Team&)> lead) {
  Job job = {settings, lead, absl::OkStatus()};
  std::unique_lock lock(mutex_);
  job_ = &job;
  posted_.notify_one();
  finished_.wait(lock, [&] { return job_ == nullptr; });
  return job.result;
}

void OpenMpRunner::Fork(int threads, absl::FunctionRef<void(int)> work) {
  // Resizing the team for a narrower loop would cost more than letting some members idle.
#pragma omp parallel num_threads(team_size_)
  if (const int seat = omp_get_thread_num(); seat < threads) work(seat);
}

void OpenMpRunner::Serve(const std::stop_token& stop) {
  ExchangeOpenMpWidth(1);
  omp_set_dynamic(0);
  const auto has_job = [&] { return job_ != nullptr; };
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, has_job)) {
    lock.unlock();
    job_->result = Execute(*job_);
    lock.lock();
    job_ = nullptr;
    finished_.notify_one();

    // OpenMP counts its block time in whole milliseconds, so the runner keeps the finer time.
    if (spin_.count() > 0 && !posted_.wait_for(lock, stop, spin_, has_job)) PutTeamToSleep();
  }
}

absl::Status OpenMpRunner::Execute(const Job& job) {
  if (job.settings.width > team_size_) {
    if (absl::Status status = CheckThreadsCanStart(job.settings.width - team_size_); !status.ok()) {
      return status;
    }
  }
  team_size_ = job.settings.width;
  omp_set_num_threads(team_size_);
  kmp_set_blocktime(static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(spin_).count()));
  Configure(job.settings);
  job.lead(*this);
  return absl::OkStatus();
}

}  // namespace sluice
