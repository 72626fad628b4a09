#include <atomic>
#include <utility>

#include "core/threading/per_thread.h"
#include "kernels/onednn/invalid_flag.h"
#include "kernels/onednn/threads.h"
#include "oneapi/dnnl/dnnl_threadpool.hpp"

namespace sluice {
namespace {

// A stream is tied to its pool, so each thread keeps one pair and swaps the team behind it.
struct TeamAsPool final : dnnl::threadpool_interop::threadpool_iface {
  int get_num_threads() const override { return width; }
  bool get_in_parallel() const override { return team->width() < width; }
  uint64_t get_flags() const override { return 0; }  // parallel_for() blocks.
  void wait() override {}

  void parallel_for(int pieces, const std::function<void(int, int)>& body) override {
    team->ForEach(pieces, width, [&](int64_t piece, int) {
      body(static_cast<int>(piece), pieces);
      if (TakeInvalidFlag()) saw_invalid = true;
    });
  }

  Team* team = nullptr;
  int width = 1;
  std::atomic<bool> saw_invalid = false;
  dnnl::stream stream = dnnl::threadpool_interop::make_stream(OneDnnEngine(), this);
};

TeamAsPool& ThisThreadsPool() { return PerThread<TeamAsPool>(); }

}  // namespace

OneDnnThreads::OneDnnThreads(Team& team) : team_(team), stream_(ThisThreadsPool().stream) {
  TeamAsPool& pool = ThisThreadsPool();
  outer_team_ = std::exchange(pool.team, &team);
  pool.width = team.width();
  pool.saw_invalid.store(false, std::memory_order_relaxed);
  dnnl_threadpool_interop_get_max_concurrency(&outer_width_);
  dnnl_threadpool_interop_set_max_concurrency(team_.width());
  TakeInvalidFlag();
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has made the pool already.
OneDnnThreads::~OneDnnThreads() {
  ThisThreadsPool().team = outer_team_;
  ThisThreadsPool().width = outer_width_;
  dnnl_threadpool_interop_set_max_concurrency(outer_width_);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is not so under OpenMP.
bool OneDnnThreads::SawInvalidOperation() const {
  return TakeInvalidFlag() || ThisThreadsPool().saw_invalid;
}

}  // namespace sluice
