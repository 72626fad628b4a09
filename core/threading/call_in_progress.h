// Marks a call that takes locks outside a lease. The child of a fork() that comes meanwhile may
// find them locked for ever, so it refuses to run.

#pragma once

#include <atomic>

namespace sluice {

class CallInProgress {
 public:
  CallInProgress() { ++Count(); }
  ~CallInProgress() { --Count(); }
  CallInProgress(const CallInProgress&) = delete;
  CallInProgress& operator=(const CallInProgress&) = delete;

  static bool Any() { return Count() > 0; }

 private:
  static std::atomic<int>& Count() {
    static std::atomic<int> count = 0;
    return count;
  }
};

}  // namespace sluice
