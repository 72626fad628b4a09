// A long run lends its threads to short ones. A run that failed to would never end.

#include <atomic>
#include <latch>
#include <thread>

#include "absl/status/status_macros.h"
#include "core/threading/checkpoint.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

constexpr int kBudget = 2;
constexpr Cost kShort = {.cycles = 1000};
constexpr Cost kLong = {.cycles = 1e12};

// Holds the whole budget, with checkpoints, for as long as it lives.
class LongRun {
 public:
  explicit LongRun(const ThreadShare& share)
      : thread_([this, &share](const std::stop_token& stop) {
          const absl::Status status = share.Run([&](Team& team) { return Work(team); },
                                                {.work = kLong, .limits = {.stop = stop}});
          EXPECT_TRUE(absl::IsCancelled(status)) << status;
        }) {
    begun_.wait();
  }

  bool is_computing() const { return computing_ > 0; }

  void AwaitProgress() const {
    for (const int64_t before = rounds_; rounds_ == before;) std::this_thread::yield();
  }

 private:
  absl::Status Work(Team& team) {
    EXPECT_EQ(team.width(), kBudget);
    begun_.count_down();
    for (;; ++rounds_) {
      team.ForEach(kBudget, kBudget, [&](int64_t, int) {
        ++computing_;
        std::this_thread::yield();
        --computing_;
      });
      ABSL_RETURN_IF_ERROR(Checkpoint());
    }
  }

  std::latch begun_{1};
  std::atomic<int> computing_ = 0;
  std::atomic<int64_t> rounds_ = 0;
  std::jthread thread_;
};

class GivingWay : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(kBudget); }
};

TEST_F(GivingWay, ShortRunsGoThroughWhileALongOnePauses) {
  const ThreadShare own = ThreadShare::Create({}).value();
  const ThreadShare other = ThreadShare::Create({}).value();
  const LongRun long_run(own);
  for (int round = 0; round < 10; ++round) {
    const auto work = [&](Team& team) {
      EXPECT_EQ(team.width(), 1);
      EXPECT_FALSE(long_run.is_computing());
      return absl::OkStatus();
    };
    EXPECT_EQ((round % 2 == 0 ? own : other).Run(work, {.work = kShort}), absl::OkStatus());
    long_run.AwaitProgress();
  }
}

TEST_F(GivingWay, AnotherLongRunWaitsItsTurn) {
  const ThreadShare share = ThreadShare::Create({}).value();
  const LongRun long_run(share);
  const RunLimits soon = {std::chrono::steady_clock::now() + std::chrono::milliseconds(30)};
  const auto work = [](Team&) { return absl::InternalError("it was let in"); };
  EXPECT_TRUE(absl::IsDeadlineExceeded(share.Run(work, {.work = kLong, .limits = soon})));
}

TEST_F(GivingWay, ASessionPlansAndRunsANewShapeBesideALongRun) {
  TestGraph g;
  g.Output(g.Op("Neg", {g.Input(Filled({3}, 1))}));
  const std::unique_ptr<Model> model = g.Load();
  const ThreadShare share = ThreadShare::Create({}).value();
  const LongRun long_run(share);
  EXPECT_THAT(Values(model->Run(g.feeds())[0]), testing::Each(-1));
}

}  // namespace
}  // namespace sluice
