// Counts the threads that are computing, from outside the scheduler.
//
// The linker routes two things through it: a thread's entry into any run or loop body of ours,
// which in the pool variants includes oneDNN's tasks, and every OpenMP region that oneDNN opens.

#pragma once

#include <atomic>

namespace sluice {

class PeakCounter {
 public:
  void Enter();
  void Leave() { --now_; }
  int TakePeak() { return peak_.exchange(0); }
  int peak() const { return peak_; }

 private:
  std::atomic<int> now_ = 0;
  std::atomic<int> peak_ = 0;
};

PeakCounter& ComputingThreads();

// The threads that this process has, from /proc.
int LiveThreads();

}  // namespace sluice
