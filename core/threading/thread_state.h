// What Sluice changes about a thread while it computes, and puts back afterwards.

#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

namespace sluice {

enum class Role : uint8_t {
  kOutside,  // Not counted in the budget.
  kLeader,   // Holds a team.
  kInLoop,   // Runs the body of a parallel loop.
};

Role CurrentRole();

class ScopedRole {
 public:
  explicit ScopedRole(Role role);
  ScopedRole(const ScopedRole&) = delete;
  ScopedRole& operator=(const ScopedRole&) = delete;
  ~ScopedRole();

 private:
  Role previous_;
};

// Rounds to nearest with no traps, whatever the host had set.
class ScopedFloatMode {
 public:
  explicit ScopedFloatMode(bool flush_denormals);
  ScopedFloatMode(const ScopedFloatMode&) = delete;
  ScopedFloatMode& operator=(const ScopedFloatMode&) = delete;
  ~ScopedFloatMode();

 private:
  uint64_t previous_;
};

// The CPUs that a thread may run on; `thread` 0 is the caller. Empty if the system will not say.
std::vector<int> Affinity(int thread = 0);

// Moves the caller to `cpus`, if it is not empty and the system allows.
void SetAffinity(const std::vector<int>& cpus);

// Tells the core that this thread is spinning.
void Relax();

// How many threads, up to `limit`, would each get `threshold` of the work.
inline int ThreadsWorth(double nanoseconds, std::chrono::nanoseconds threshold, int limit) {
  if (threshold.count() == 0) return limit;
  return static_cast<int>(
      std::clamp<double>(nanoseconds / static_cast<double>(threshold.count()), 1, limit));
}

}  // namespace sluice
