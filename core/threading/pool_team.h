// A team whose helpers are tasks in a pool.
//
// Waking a pool thread takes tens of microseconds, so a helper stays for the spin time after each
// loop and joins the next one in a few hundred nanoseconds. The leader never waits for a helper to
// arrive: it does the absent helper's part itself.

#pragma once

#include <chrono>
#include <memory>

#include "core/threading/threads.h"

namespace sluice {

class PoolTeam final : public Team {
 public:
  PoolTeam(HostPool& pool, int max_width, std::chrono::microseconds spin);
  ~PoolTeam() override;

 private:
  class Board;

  void Fork(int threads, absl::FunctionRef<void(int)> work) override;

  HostPool& pool_;
  std::shared_ptr<Board> board_;  // Shared with helpers, which may outlive the team.
};

}  // namespace sluice
