// The one interface through which a kernel gets threads, whoever supplies them.
//
//   team.ParallelFor(rows, {.cycles = 4.0 * columns, .bytes = 8.0 * columns},
//                    [&](int64_t begin, int64_t end) { NormalizeRows(begin, end); });
//
// A team belongs to the thread that it was handed to. A loop started inside another loop's body
// runs serially. An exception thrown in a body is rethrown to the loop's caller.

#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"

namespace sluice {

// A rough price of some work on one core. A factor of two either way does little harm.
struct Cost {
  double cycles = 0;
  double bytes = 0;  // Read and written.

  // On a 3 GHz core that moves 16 bytes a cycle from its own caches.
  double nanoseconds() const { return (cycles + bytes / 16) / 3; }

  Cost operator*(double times) const { return {cycles * times, bytes * times}; }
  Cost operator+(const Cost& other) const { return {cycles + other.cycles, bytes + other.bytes}; }
};

class Team {
 public:
  struct Settings {
    int width = 1;
    std::chrono::nanoseconds threshold{0};  // The least work worth giving to a waiting thread.
    bool flush_denormals = false;
  };

  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  // How many threads a loop started here may use, the caller included. Inside a loop, 1.
  int width() const;

  // How many of them `work` is worth.
  int WidthFor(const Cost& work) const;

  // Calls body(begin, end) on ranges that cover [0, count) once, on as many threads as pay off.
  void ParallelFor(int64_t count, const Cost& each, absl::FunctionRef<void(int64_t, int64_t)> body);

  // Calls body(piece, thread) for each piece in [0, pieces), on at most `threads` threads. Calls
  // that overlap in time differ in `thread`, which is below `threads` and can index scratch memory.
  void ForEach(int64_t pieces, int threads, absl::FunctionRef<void(int64_t, int)> body);

 protected:
  Team() = default;
  void Configure(const Settings& settings);

 private:
  friend class ThreadRuntime;

  // Calls work(0) on this thread and offers work(1) to work(threads - 1) to other threads. Returns
  // when every call that began has ended; an offer that nobody took by then lapses.
  virtual void Fork(int threads, absl::FunctionRef<void(int)> work) = 0;

  // Each thread starts on a stretch of its own, which keeps its data in its own cache from one loop
  // to the next, and then takes what is left of the others.
  struct alignas(64) Stretch {
    std::atomic<int64_t> next;
    int64_t end = 0;
  };

  Settings settings_;
  std::vector<Stretch> stretches_;
};

// A team of the calling thread alone.
class SerialTeam final : public Team {
 private:
  void Fork(int /*threads*/, absl::FunctionRef<void(int)> work) override { work(0); }
};

}  // namespace sluice
