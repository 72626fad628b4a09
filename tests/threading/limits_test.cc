// Threads in a process that is short of memory, threads or CPUs, or that forks at a bad moment.
//
// Each case runs in a child of a process that has started no thread, so OpenMP begins afresh.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <latch>
#include <new>
#include <random>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "core/threading/thread_state.h"
#include "core/threading/threads.h"
#include "gtest/gtest.h"

namespace sluice {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kSanitized = true;
#elif defined(__has_feature)
// NOLINTNEXTLINE(misc-redundant-expression): both are 0 in a plain build.
constexpr bool kSanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool kSanitized = false;
#endif

// The allocation that finds this at zero fails, on whichever thread.
std::atomic<int64_t> allocations_to_go = -1;

void CountAllocation() {
  if (allocations_to_go-- == 0) throw std::bad_alloc();
}

// Returns the child's exit code: what `body` returns, or kFailed if it fails or crashes.
constexpr int kFailed = 100;
int InChild(absl::FunctionRef<int()> body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // Ends a deadlock.
    const int code = [&]() noexcept { return body(); }();
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure() ? kFailed : code);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : kFailed;
}

ThreadShare WholeBudget(int budget) {
  const ThreadOptions options = {.budget = budget,
                                 .parallel_threshold = std::chrono::nanoseconds(0)};
  EXPECT_EQ(ConfigureThreads(options), absl::OkStatus());
  return ThreadShare::Create({}).value();
}

// Calls `visit` on every thread of a team at once. Returns how many, or 0 if resources ran out.
int OnEveryThread(const ThreadShare& share, absl::FunctionRef<void(int)> visit) {
  int width = 0;
  const absl::Status status = share.Run([&](Team& team) {
    width = team.width();
    std::latch all_here(width);
    team.ForEach(width, width, [&](int64_t, int thread) {
      all_here.arrive_and_wait();
      visit(thread);
    });
    return absl::OkStatus();
  });
  EXPECT_TRUE(status.ok() || absl::IsResourceExhausted(status)) << status;
  return status.ok() ? width : 0;
}

// Kernels allocate, and a thread's first allocation maps a heap for it.
int ThreadsThatWork(const ThreadShare& share) {
  return OnEveryThread(share, [](int) {
    void* volatile block = std::malloc(64);
    std::free(block);
  });
}

bool SetLimit(int resource, rlim_t value) {
  rlimit limit = {};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(value, limit.rlim_max);
  return setrlimit(resource, &limit) == 0;
}

// Gives `scenario` each allocation in turn to make fail, until it says that there was none so late.
void ForEachAllocation(absl::FunctionRef<bool(int)> scenario) {
  int code = 1;
  int allocation = 0;
  for (; code == 1; ++allocation) code = InChild([&] { return scenario(allocation) ? 1 : 0; });
  EXPECT_EQ(code, 0) << "when allocation " << allocation - 1 << " fails";
  EXPECT_GT(allocation, 2);
}

// Puts the lease deeper in the stack than later calls go. If it is never released, it then keeps
// its threads, rather than turning into whatever overwrites it.
[[gnu::noinline]] absl::Status RunDeepInTheStack(const ThreadShare& share) {
  std::array<char, 1 << 16> padding;
  [[maybe_unused]] const char* volatile kept = padding.data();
  return share.Run([](Team&) { return absl::OkStatus(); });
}

// Returns whether the allocation that was set to fail came.
bool RunIntoFailure(const ThreadShare& share) {
  const absl::Status status = RunDeepInTheStack(share);
  const bool failed = allocations_to_go.exchange(-1) < 0;
  EXPECT_TRUE(failed ? absl::IsResourceExhausted(status) : status.ok()) << status;
  return failed;
}

TEST(Limits, AnyAllocationMayFailWhileThreadsStart) {
  ForEachAllocation([](int allocation) {
    const absl::Cleanup end_the_threads = [] { WholeBudget(1); };
    const ThreadShare share = WholeBudget(4);
    allocations_to_go = allocation;
    const bool failed = RunIntoFailure(share);
    EXPECT_EQ(ThreadsThatWork(share), 4);
    return failed;
  });
}

TEST(Limits, AnyAllocationMayFailWhileACallerWaitsForItsLease) {
  ForEachAllocation([](int allocation) {
    const ThreadShare share = WholeBudget(2);
    std::latch budget_taken(2);
    std::latch failure_set(1);
    std::latch run_over(1);
    const auto hold_a_thread = [&](absl::FunctionRef<void()> wait) {
      const auto work = [&](Team&) {
        budget_taken.count_down();
        wait();
        return absl::OkStatus();
      };
      share.Run(work, {.one_thread = true}).IgnoreError();
    };
    std::jthread stays([&] { hold_a_thread([&] { run_over.wait(); }); });
    // The caller first allocates under the scheduler's lock, so this gives way once it is queued.
    std::jthread gives_way([&] {
      hold_a_thread([&] {
        failure_set.wait();
        while (allocations_to_go == allocation) std::this_thread::yield();
      });
    });
    budget_taken.wait();
    allocations_to_go = allocation;
    failure_set.count_down();
    const bool failed = RunIntoFailure(share);
    run_over.count_down();
    stays.join();
    gives_way.join();
    EXPECT_EQ(ThreadsThatWork(share), 2) << "part of the budget is lost";
    return failed;
  });
}

TEST(Limits, LittleAddressSpaceGivesAStatusOrFewerThreads) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer aborts when it cannot map memory of its own";
  constexpr int kBudget = 8;
  const auto threads_within = [&](rlim_t megabytes) {
    return InChild([&] {
      const ThreadShare share = WholeBudget(kBudget);
      rlim_t pages_in_use = 0;
      std::ifstream("/proc/self/statm") >> pages_in_use;
      EXPECT_TRUE(SetLimit(RLIMIT_AS, pages_in_use * getpagesize() + (megabytes << 20)));
      const int threads = ThreadsThatWork(share);
      SetLimit(RLIMIT_AS, RLIM_INFINITY);
      EXPECT_EQ(ThreadsThatWork(share), kBudget) << "once there is room again";
      return threads;
    });
  };
  for (rlim_t megabytes = 1; megabytes < 700; megabytes += 1 + megabytes / 40)
    ASSERT_LE(threads_within(megabytes), kBudget) << "with " << megabytes << " MB to spare";
  EXPECT_LT(threads_within(1), kBudget);
  EXPECT_EQ(threads_within(4096), kBudget);
}

// The limit is on all of a user's threads, so this process becomes a user that has no others.
bool LimitThreads(int limit) {
  return setuid((1 << 30) + std::random_device()() % (1 << 29)) == 0 &&
         SetLimit(RLIMIT_NPROC, limit);
}

class ThreadLimit : public testing::Test {
 protected:
  void SetUp() override {
    if (kSanitized) GTEST_SKIP() << "a sanitizer has threads of its own";
    if (InChild([] { return LimitThreads(1) ? 0 : 1; }) != 0)
      GTEST_SKIP() << "only root can change its user";
  }
};

TEST_F(ThreadLimit, GivesAStatusOrFewerThreads) {
  constexpr int kBudget = 6;
  const auto threads_within = [&](int limit) {
    return InChild([&] {
      const ThreadShare share = WholeBudget(kBudget);
      EXPECT_TRUE(LimitThreads(limit));
      return ThreadsThatWork(share);
    });
  };
  for (int limit = 1; limit <= kBudget; ++limit) EXPECT_LE(threads_within(limit), limit);
  EXPECT_EQ(threads_within(kBudget + 1), kBudget);
}

TEST_F(ThreadLimit, CallersThatStartTogetherDoNotCountTheSameRoom) {
  constexpr int kCallers = 4;
  const auto run_within = [&](int limit) {
    WholeBudget(4 * kCallers);
    std::latch limited(1);
    std::array<std::jthread, kCallers> callers;
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        const ThreadShare share = ThreadShare::Create({.max_threads = 4}).value();
        limited.wait();
        ThreadsThatWork(share);
      });
    }
    EXPECT_TRUE(LimitThreads(1 + kCallers + limit));
    limited.count_down();
    return 0;
  };
  for (int round = 0; round < 64; ++round) {
    const int limit = round % (4 * kCallers);
    ASSERT_EQ(InChild([&] { return run_within(limit); }), 0) << limit << " threads to spare";
  }
}

// A thread needs OpenMP's locks to end, and fork() takes those before ours. So the process would
// deadlock unless a fork() can go through while ConfigureThreads waits for the old threads.
TEST(Limits, AForkGoesThroughWhileOldThreadsEnd) {
  static std::atomic<int> forks = 0;
  struct ForksAsItsThreadEnds {
    ~ForksAsItsThreadEnds() {
      const pid_t child = fork();
      if (child == 0) _exit(0);
      if (waitpid(child, nullptr, 0) == child) ++forks;
    }
  };
  const int code = InChild([] {
    const std::thread::id caller = std::this_thread::get_id();
    OnEveryThread(WholeBudget(2), [&](int) {
      if (std::this_thread::get_id() == caller) return;
      thread_local const ForksAsItsThreadEnds hook;
    });
    WholeBudget(1);
    return forks.load();
  });
  EXPECT_EQ(code, 1);
}

TEST(Limits, TheHostsMaskHoldsWhenOpenMpIsToldNotToBind) {
  const std::vector<int> cpus = Affinity();
  if (cpus.size() < 2) GTEST_SKIP() << "a mask of one CPU cannot be narrowed";
  for (const char* value : {"false", "FALSE"}) {
    const int code = InChild([&] {
      setenv("OMP_PROC_BIND", value, /*replace=*/1);
      const std::vector<int> narrowed = {cpus.back()};
      SetAffinity(narrowed);
      return OnEveryThread(WholeBudget(2), [&](int) { EXPECT_EQ(Affinity(), narrowed); });
    });
    EXPECT_EQ(code, 2) << value;
  }
}

}  // namespace
}  // namespace sluice

// NOLINTBEGIN: the linker dictates these names, which stand for operator new.
extern "C" {

void* __real__Znwm(size_t bytes);
void* __real__ZnwmSt11align_val_t(size_t bytes, std::align_val_t alignment);

void* __wrap__Znwm(size_t bytes) {
  sluice::CountAllocation();
  return __real__Znwm(bytes);
}

void* __wrap__ZnwmSt11align_val_t(size_t bytes, std::align_val_t alignment) {
  sluice::CountAllocation();
  return __real__ZnwmSt11align_val_t(bytes, alignment);
}

}  // extern "C"
// NOLINTEND
