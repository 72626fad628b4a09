// The budget and the caps hold, whatever the callers do. OMP_NUM_THREADS is 64 throughout.

#include <unistd.h>

#include <future>
#include <latch>
#include <set>
#include <thread>

#include "gmock/gmock.h"
#include "tests/support/graphs.h"
#include "tests/threading/probe.h"

namespace sluice {
namespace {

using ::testing::HasSubstr;

void OnThreads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
}

absl::Status Nothing(Team& /*team*/) { return absl::OkStatus(); }

class Budget : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    ForceParallelLoops(GetParam());
    expected_ = graph_.Run({.onednn = false, .threads = 1}).outputs[0];
  }

  // Calls each model from several threads, and returns the most threads that computed at once.
  int PeakOf(const std::vector<std::unique_ptr<Model>>& models, int callers_each) {
    ComputingThreads().TakePeak();
    OnThreads(callers_each * static_cast<int>(models.size()), [&](int caller) {
      for (int run = 0; run < 4; ++run) {
        const Outcome outcome = Observe(*models[caller % models.size()], graph_.feeds());
        EXPECT_EQ(outcome.BackendOf("Conv"), ForcedBackend());
        EXPECT_EQ(DifferenceFromLargest(expected_, outcome.outputs[0], 1e-4), "");
      }
    });
    return ComputingThreads().TakePeak();
  }

  std::vector<std::unique_ptr<Model>> Load(int count, std::optional<int> cap,
                                           std::optional<int> inter_op = {}) {
    std::vector<std::unique_ptr<Model>> models(count);
    for (auto& model : models)
      model = graph_.Load({.placement = Placement::kOneDnn, .threads = cap, .inter_op = inter_op});
    return models;
  }

  TestGraph graph_ = SmallResNet(24);
  Tensor expected_;
};

INSTANTIATE_TEST_SUITE_P(Of, Budget, testing::Values(1, 2, 3, 8),
                         testing::PrintToStringParamName());

TEST_P(Budget, OneCallerUsesSeveralThreadsButNoMore) {
  const auto models = Load(1, std::nullopt);
  int peak = 0;
  for (int attempt = 0; attempt < 50 && peak < std::min(GetParam(), 2); ++attempt)
    peak = PeakOf(models, 1);
  EXPECT_GE(peak, std::min(GetParam(), 2));
  EXPECT_LE(peak, GetParam());
}

TEST_P(Budget, HoldsOverManySessionsAndCallers) {
  EXPECT_LE(PeakOf(Load(4, std::nullopt), 3), GetParam());
}

TEST_P(Budget, ACapHoldsOverAllOfASessionsCallers) {
  for (const int cap : {1, 2, 3})
    EXPECT_LE(PeakOf(Load(1, cap), 6), std::min(cap, GetParam())) << cap;
}

TEST_P(Budget, BranchesSideBySideStayWithinTheCap) {
  EXPECT_LE(PeakOf(Load(1, 2, 4), 3), std::min(2, GetParam()));
}

TEST_P(Budget, EachShareKeepsItsOwnCapBesideOthers) {
  std::vector<ThreadShare> shares;
  for (const int cap : {1, 2, 3}) shares.push_back(OrThrow(ThreadShare::Create({cap})));
  std::array<PeakCounter, 3> counters;
  OnThreads(9, [&](int caller) {
    const auto loop = [&](Team& team) {
      team.ForEach(16, team.width(), [&](int64_t, int) {
        counters[caller % 3].Enter();
        counters[caller % 3].Leave();
      });
      return absl::OkStatus();
    };
    for (int run = 0; run < 10; ++run) EXPECT_TRUE(shares[caller % 3].Run(loop).ok());
  });
  for (int i = 0; i < 3; ++i) EXPECT_LE(counters[i].peak(), std::min(i + 1, GetParam()));
}

TEST_P(Budget, ThreadsDoNotMultiplyWithCallers) {
  const int before = LiveThreads();
  const auto models = Load(1, std::nullopt);
  // Under OpenMP, each of at most budget / 2 runners may keep a team, and two more may be exiting.
  const bool openmp = OrThrow(CurrentThreadSettings()).runtime == "openmp";
  const int most = openmp ? GetParam() / 2 * GetParam() + 2 : GetParam() - 1;
  for (const int callers : {64, 8}) {
    std::latch ran(callers);
    std::latch counted(1);
    OnThreads(callers, [&](int caller) {
      for (int run = 0; run < 3; ++run) models[0]->Run(graph_.feeds());
      ran.arrive_and_wait();
      if (caller == 0) {
        // A thread that was joined stays in /proc a moment longer.
        const auto extra = [&] { return LiveThreads() - before - callers; };
        for (int attempt = 0; attempt < 2000 && extra() > most; ++attempt) usleep(1000);
        EXPECT_LE(extra(), most) << callers;
        counted.count_down();
      }
      counted.wait();
    });
  }
}

TEST(Scheduling, ABusySessionDoesNotStarveAnother) {
  ForceParallelLoops(2);
  const ThreadShare busy = OrThrow(ThreadShare::Create({}));
  const ThreadShare other = OrThrow(ThreadShare::Create({}));
  std::atomic<bool> served = false;
  OnThreads(7, [&](int caller) {
    for (int run = 0; caller == 6 ? run < 100 : !served; ++run)
      EXPECT_TRUE((caller == 6 ? other : busy).Run(Nothing).ok());
    if (caller == 6) served = true;
  });
}

TEST(Scheduling, AWaitForThreadsEndsWithTheDeadlineOrACancel) {
  ForceParallelLoops(1);
  const ThreadShare share = OrThrow(ThreadShare::Create({}));
  std::latch holding(1);
  std::latch release(1);
  const std::jthread holder([&] {
    std::ignore = share.Run([&](Team&) {
      holding.count_down();
      release.wait();
      return absl::OkStatus();
    });
  });
  holding.wait();
  const auto soon = std::chrono::steady_clock::now() + std::chrono::milliseconds(5);
  EXPECT_TRUE(absl::IsDeadlineExceeded(share.Run(Nothing, {.limits = {.deadline = soon}})));
  std::stop_source source;
  auto waiting = std::async(std::launch::async, [&] {
    return share.Run(Nothing, {.limits = {.stop = source.get_token()}});
  });
  EXPECT_EQ(waiting.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  source.request_stop();
  EXPECT_TRUE(absl::IsCancelled(waiting.get()));
  release.count_down();
  EXPECT_TRUE(share.Run(Nothing).ok());
}

TEST(Scheduling, ACancelStopsARunBetweenNodesWhoseShapesDependOnData) {
  TestGraph g;
  g.Output(g.Op("NonZero", {g.Op("NonZero", {g.Input(Filled({4}, 1))})}));
  std::stop_source source;
  int ran = 0;
  const RunOptions options = {.limits = RunLimits{.stop = source.get_token()},
                              .observer = [&](const NodeEvent&) {
                                ++ran;
                                source.request_stop();
                              }};
  EXPECT_TRUE(absl::IsCancelled(Catching([&] { g.Load()->Run(g.feeds(), options); })));
  EXPECT_EQ(ran, 1);
}

TEST(Scheduling, ACancelStopsARunBetweenNodes) {
  ForceParallelLoops(2);
  const TestGraph graph = SmallResNet(8);
  const std::unique_ptr<Model> model = graph.Load();
  std::stop_source source;
  int steps = 0;
  const RunOptions options = {.limits = RunLimits{.stop = source.get_token()},
                              .observer = [&](const NodeEvent&) {
                                ++steps;
                                source.request_stop();
                              }};
  EXPECT_TRUE(absl::IsCancelled(Catching([&] { model->Run(graph.feeds(), options); })));
  EXPECT_EQ(steps, 1);
  EXPECT_EQ(model->Run(graph.feeds()).size(), 1);
}

TEST(Loops, CoverEachIndexOnceAndNestSerially) {
  ForceParallelLoops(3);
  const ThreadShare share = OrThrow(ThreadShare::Create({}));
  OrThrow(share.Run([&](Team& team) {
    for (const int64_t count : {0, 1, 2, 3, 7, 100, 1001}) {
      std::vector<int> visits(count);
      team.ParallelFor(count, {}, [&](int64_t begin, int64_t end) {
        const std::thread::id outer = std::this_thread::get_id();
        team.ParallelFor(end - begin, {}, [&](int64_t first, int64_t last) {
          EXPECT_TRUE(count == 1 || std::this_thread::get_id() == outer);
          for (int64_t i = first; i < last; ++i) ++visits[begin + i];
        });
      });
      EXPECT_EQ(visits, std::vector<int>(count, 1));
    }
    return share.Run([](Team& inner) {
      return inner.width() == 1 ? absl::OkStatus() : absl::InternalError("a nested run is wide");
    });
  }));
}

TEST(Loops, AnExceptionInAWorkerBecomesAStatus) {
  ForceParallelLoops(3);
  const ThreadShare share = OrThrow(ThreadShare::Create({}));
  std::latch all_in(3);
  const absl::Status status = share.Run([&](Team& team) {
    team.ForEach(3, 3, [&](int64_t, int thread) {
      all_in.arrive_and_wait();
      if (thread != 0) throw std::runtime_error("from a worker");
    });
    return absl::OkStatus();
  });
  EXPECT_THAT(status.message(), HasSubstr("from a worker"));
  EXPECT_TRUE(share.Run(Nothing).ok());
}

// The threads that led the steps of some runs, until there are two or the attempts run out.
size_t LeadingThreads(const TestGraph& graph, std::optional<int> inter_op) {
  const std::unique_ptr<Model> model =
      graph.Load({.placement = Placement::kOneDnn, .inter_op = inter_op});
  std::set<std::thread::id> leaders;
  const RunOptions options = {.observer = [&](const NodeEvent&) {
    leaders.insert(std::this_thread::get_id());
    std::this_thread::sleep_for(std::chrono::microseconds(200));  // Time for another to come.
  }};
  for (int attempt = 0; attempt < 100 && leaders.size() < 2; ++attempt)
    model->Run(graph.feeds(), options);
  return leaders.size();
}

TEST(InterOp, BranchesRunSideBySideOnlyIfThereAreAnyAndItIsAllowed) {
  ForceParallelLoops(2);
  std::mt19937 random(0);
  TestGraph towers;
  TestGraph chain;
  const std::string x = towers.Input(Random({64, 64}, random));
  std::string y = chain.Input(Random({64, 64}, random));
  for (int i = 0; i < 6; ++i) {
    towers.Output(towers.Op("MatMul", {x, towers.Constant(Random({64, 64}, random))}));
    y = chain.Op("MatMul", {y, chain.Constant(Random({64, 64}, random))});
  }
  chain.Output(y);
  EXPECT_EQ(LeadingThreads(towers, 2), 2);
  EXPECT_EQ(LeadingThreads(towers, 1), 1);
  EXPECT_EQ(LeadingThreads(chain, 2), 1);
  EXPECT_EQ(LeadingThreads(chain, std::nullopt), 1);
}

TEST(Settings, BadCountsAndLateChangesAreRefused) {
  const TestGraph graph = SmallResNet(8);
  EXPECT_THAT(Catching([&] { graph.Load({.threads = 0}); }).message(), HasSubstr("threads is '0'"));
  EXPECT_THAT(Catching([&] { graph.Load({.inter_op = -2}); }).message(),
              HasSubstr("inter_op is '-2'"));
  const std::unique_ptr<Model> model = graph.Load();
  EXPECT_TRUE(absl::IsFailedPrecondition(ConfigureThreads({.budget = 2})));
}

}  // namespace
}  // namespace sluice
