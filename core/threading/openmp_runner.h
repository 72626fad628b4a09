// A thread that opens OpenMP regions for callers.
//
// An OpenMP runtime keeps a team for every thread that ever opened a region. Were callers to open
// them, threads would multiply with callers; runners number at most half the budget.

#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/threading/team.h"

namespace sluice {

class OpenMpRunner final : private Team {
 public:
  // Throws std::system_error if its thread cannot start.
  OpenMpRunner(const std::vector<int>& cpus, std::chrono::microseconds spin);

  // Calls `lead` on the runner while the caller sleeps. One caller at a time. The team is
  // narrower than asked if its threads cannot all start.
  void Lead(const Team::Settings& settings, absl::FunctionRef<void(Team&)> lead);

 private:
  struct Job {
    const Team::Settings& settings;
    absl::FunctionRef<void(Team&)> lead;
    bool out_of_memory = false;
  };

  void Fork(int threads, absl::FunctionRef<void(int)> work) override;
  void Serve(const std::stop_token& stop);
  void JoinOpenMp();
  void Execute(const Job& job);

  const std::chrono::microseconds spin_;
  bool joined_openmp_ = false;
  int team_size_ = 1;  // Of the OpenMP team that the runner has now.
  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::condition_variable finished_;
  Job* job_ = nullptr;
  std::jthread thread_;
};

}  // namespace sluice
