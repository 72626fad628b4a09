// Sluice leaves its host as it found it, and lives with what the host does.

#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <Eigen/ThreadPool>
#include <cfenv>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "core/threading/thread_state.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"
#include "tests/threading/probe.h"

namespace sluice {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;

bool UsesOpenMp() { return OrThrow(CurrentThreadSettings()).runtime == "openmp"; }

// Zero where there is no OpenMP.
int OpenMpMaxThreads() {
  const auto get = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
  return get != nullptr ? get() : 0;
}

// Threads other than this one that are on a CPU or waiting for one.
int RunnableThreads() {
  int runnable = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string line;
    std::getline(std::ifstream(task.path() / "stat"), line);
    runnable += absl::StrContains(line, ") R ") ? 1 : 0;
  }
  return runnable - 1;
}

TEST(Guest, LeavesTheCallersStateAlone) {
  ForceParallelLoops(2);
  const TestGraph graph = SmallResNet(16);
  const Tensor expected = graph.Run({.placement = Placement::kOneDnn, .threads = 1}).outputs[0];
  std::jthread([&] {
    const std::vector<int> cpus = Affinity();
    std::fesetround(FE_UPWARD);
    const Tensor actual =
        graph.Run({.placement = Placement::kOneDnn, .threads = 1, .flush_denormals = true})
            .outputs[0];
    graph.Run({.placement = Placement::kOneDnn, .flush_denormals = true});
    EXPECT_EQ(Values(actual), Values(expected)) << "the caller's rounding mode reached the kernels";
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    const volatile float denormal = 1e-40F;
    EXPECT_NE(denormal * 2, 0);
    EXPECT_EQ(Affinity(), cpus);
    EXPECT_EQ(OpenMpMaxThreads(), UsesOpenMp() ? 64 : 0);
  }).join();
}

TEST(Guest, EachSessionHasItsOwnDenormalModeOnEveryThread) {
  ForceParallelLoops(3);
  TestGraph g;
  const std::string tiny = g.Input(Filled({256, 64}, 1e-20F));
  g.Output(g.Op("MatMul", {tiny, g.Constant(Filled({64, 64}, 1e-21F))}));
  g.Output(g.Op("Mul", {tiny, tiny}));
  const std::unique_ptr<Model> flushing =
      g.Load({.placement = Placement::kOneDnn, .flush_denormals = true});
  // AMX knows no denormals.
  const std::unique_ptr<Model> keeping =
      g.Load({.placement = Placement::kOneDnn, .precision = Precision::kHighest});
  for (int round = 0; round < 5; ++round) {
    const Outcome flushed = Observe(*flushing, g.feeds());
    EXPECT_EQ(flushed.BackendOf("MatMul"), ForcedBackend());
    for (const Tensor& output : flushed.outputs) EXPECT_THAT(Values(output), Each(0));
    for (const Tensor& output : keeping->Run(g.feeds()))
      EXPECT_THAT(Values(output), Each(testing::Gt(0)));
  }
}

TEST(Guest, EveryThreadGoesToSleepAfterARun) {
  for (const int spin : {0, 500}) {
    OrThrow(ConfigureThreads({.budget = 3,
                              .spin = std::chrono::microseconds(spin),
                              .parallel_threshold = std::chrono::nanoseconds(0)}));
    const TestGraph graph = SmallResNet(16);
    const std::unique_ptr<Model> model = graph.Load();
    model->Run(graph.feeds());
    // One quiet moment proves little: OpenMP's runner wakes once more to put its team to sleep.
    constexpr int kQuietSamples = 20;
    int quiet = 0;
    for (int attempt = 0; attempt < 2000 && quiet < kQuietSamples; ++attempt) {
      quiet = RunnableThreads() == 0 ? quiet + 1 : 0;
      usleep(1000);
    }
    EXPECT_EQ(quiet, kQuietSamples);
  }
}

TEST(Guest, ForkAfterUseWorksOrFailsAtOnce) {
  ForceParallelLoops(3);
  const TestGraph graph = SmallResNet(16);
  std::unique_ptr<Model> model = graph.Load();
  const Tensor expected = model->Run(graph.feeds())[0];
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const absl::StatusOr<Tensor> result = Catching([&] { return model->Run(graph.feeds())[0]; });
    const bool right = UsesOpenMp()
                           ? absl::StrContains(result.status().message(), "mkl_threadpool")
                           : result.ok() && DifferenceFromLargest(expected, *result, 1e-5).empty();
    model.reset();
    const bool alone_works =
        DifferenceFromLargest(
            expected, graph.Run({.placement = Placement::kOneDnn, .threads = 1}).outputs[0], 1e-5)
            .empty();
    _exit(right && alone_works && ConfigureThreads({}).ok() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(DifferenceFromLargest(expected, model->Run(graph.feeds())[0], 1e-5), "");
}

TEST(Guest, ForkDuringARunIsAnErrorInTheChild) {
  ForceParallelLoops(1);
  const TestGraph graph = SmallResNet(8);
  const std::unique_ptr<Model> model = graph.Load();
  const auto fork_and_run = [&](const NodeEvent&) {
    if (fork() != 0) return;
    const absl::Status status = Catching([&] { model->Run(graph.feeds()); });
    _exit(absl::StrContains(status.message(), "in the middle of a run") ? 0 : 1);
  };
  model->Run(graph.feeds(), {.observer = fork_and_run});
  int children = 0;
  for (int status = 0; wait(&status) > 0; ++children) EXPECT_EQ(status, 0);
  EXPECT_GT(children, 0);
}

TEST(Guest, AForkFromAnotherThreadNeverHangsTheChild) {
  OrThrow(ConfigureThreads({.budget = 2}));
  TestGraph g;
  g.Output(g.Op("Relu", {g.Input(Filled({4}, 1))}));
  const std::unique_ptr<Model> model = g.Load();
  model->Run(g.feeds());
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      model->Run(g.feeds());
      for (int i = 0; i < 20; ++i) model->cache_stats();
    }
  });
  for (int round = 0; round < 200 && !HasFailure(); ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      model->cache_stats();
      _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

void SetDefaultStackSize(size_t bytes) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

TEST(Guest, AThreadThatCannotStartIsAStatus) {
  ForceParallelLoops(3);
  const TestGraph graph = SmallResNet(8);
  const std::unique_ptr<Model> model = graph.Load();
  {
    SetDefaultStackSize(size_t{1} << 60);
    const absl::Cleanup restore = [] { SetDefaultStackSize(8 << 20); };
    EXPECT_THAT(Catching([&] { model->Run(graph.feeds()); }).message(),
                HasSubstr("cannot start a thread"));
  }
  EXPECT_EQ(model->Run(graph.feeds()).size(), 1);
}

TEST(Guest, APoolWithRoomForOnlySomeOfItsThreadsKeepsNone) {
  if (UsesOpenMp()) GTEST_SKIP() << "OpenMP chooses the size of its own stacks";
  ForceParallelLoops(3);
  const ThreadShare share = OrThrow(ThreadShare::Create({}));
  std::jthread([] {}).join();  // ThreadSanitizer starts a thread of its own with the first.
  constexpr rlim_t kStack = 512 << 20;
  rlim_t pages_in_use = 0;
  std::ifstream("/proc/self/statm") >> pages_in_use;
  rlimit before = {};
  getrlimit(RLIMIT_AS, &before);
  const rlimit one_stack = {pages_in_use * getpagesize() + kStack * 3 / 2, before.rlim_max};
  const absl::Cleanup restore = [&] {
    setrlimit(RLIMIT_AS, &before);
    SetDefaultStackSize(8 << 20);
  };
  SetDefaultStackSize(kStack);
  ASSERT_EQ(setrlimit(RLIMIT_AS, &one_stack), 0);

  EXPECT_THAT(share.Run([](Team&) { return absl::OkStatus(); }).message(),
              HasSubstr("cannot start a thread"));
  EXPECT_NO_THROW(std::jthread([] {})) << "the pool's first thread still has the room";
}

// Some of the old threads are then just starting, or just going to sleep.
TEST(Guest, ThreadsCanBeConfiguredAgainRightAfterALoop) {
  constexpr int kRounds = 2000;
  std::atomic<int> pieces = 0;
  for (int round = 0; round < kRounds; ++round) {
    ForceParallelLoops(3);
    OrThrow(OrThrow(ThreadShare::Create({})).Run([&](Team& team) {
      team.ForEach(3, team.width(), [&](int64_t, int) { ++pieces; });
      return absl::OkStatus();
    }));
  }
  EXPECT_EQ(pieces, 3 * kRounds);
}

class CountingPool final : public HostPool {
 public:
  int NumThreads() const override { return pool.NumThreads(); }
  void Schedule(std::function<void()> task) override {
    ++tasks;
    pool.Schedule(std::move(task));
  }

  std::atomic<int> tasks = 0;
  Eigen::ThreadPool pool{2};
};

TEST(Guest, TheHostsPoolSuppliesEveryThreadOrIsRefused) {
  const auto host = std::make_shared<CountingPool>();
  const absl::Status configured = ConfigureThreads(
      {.budget = 8, .parallel_threshold = std::chrono::nanoseconds(0), .pool = host});
  if (UsesOpenMp()) {
    EXPECT_THAT(configured.message(), HasSubstr("--config=mkl_threadpool"));
    return;
  }
  OrThrow(configured);
  EXPECT_EQ(OrThrow(CurrentThreadSettings()).budget, 3);
  const int threads = LiveThreads();
  const TestGraph graph = SmallResNet(16);
  const Outcome outcome = graph.Run();
  EXPECT_EQ(outcome.BackendOf("Conv"), ForcedBackend());
  EXPECT_GT(host->tasks, 0);

  // With every thread of the pool a caller, no helper can ever start.
  std::array<std::promise<Tensor>, 2> results;
  for (auto& result : results)
    host->pool.Schedule([&] { result.set_value(graph.Run().outputs[0]); });
  for (auto& result : results)
    EXPECT_EQ(DifferenceFromLargest(outcome.outputs[0], result.get_future().get(), 1e-5), "");
  EXPECT_LE(LiveThreads(), threads);
  OrThrow(ConfigureThreads({}));
}

}  // namespace
}  // namespace sluice
