// What a thread keeps between eager operations.

#include "core/eager/recent_plans.h"

#include <pthread.h>

#include <thread>

#include "core/tensor/storage.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice::eager {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TEST(RecentPlans, AreMadeAgainOnlyForAnotherKeyOrOutput) {
  int made = 0;
  const auto plan = [&](int64_t number, const Output& output) {
    Fingerprint key;
    key.Add({number});
    return *RecentPlan(key, output, [&] { return ++made; });
  };
  for (int64_t number = 0; number < 200; ++number) {  // More than are kept.
    for (const Output& output : {Output{}, Output{.contiguous = true},
                                 Output{.into = Filled({2}, 0)}, Output{.into = Filled({3}, 0)}}) {
      const int next = made + 1;
      EXPECT_EQ(plan(number, output), next);
      EXPECT_EQ(plan(number, output), next);
    }
  }
}

TEST(RecentPlans, DoNotRememberWhetherOperandsOverlapped) {
  const Tensor x = Floats({4}, {1, 2, 3, 4});
  const Tensor backwards = *Slice(x, 0, {.step = -1});
  EXPECT_THAT(Values(*Neg(backwards, {.into = Filled({4}, 0)})), ElementsAre(-4, -3, -2, -1));
  EXPECT_THAT(Values(*Neg(backwards, {.into = x})), ElementsAre(-4, -3, -2, -1));
}

TEST(RecentPlans, TellSimilarReductionsApart) {
  const Tensor x = Floats({2, 2}, {1, 5, 7, 2});
  EXPECT_THAT(Values(*Max(x, {Ints{0}})), ElementsAre(7, 5));
  EXPECT_THAT(Values(*Max(x, {Ints{1}})), ElementsAre(5, 7));
  EXPECT_THAT(Values(*Min(x, {Ints{1}})), ElementsAre(1, 2));
  EXPECT_THAT(Values(*ArgMin(x, {Ints{1}})), ElementsAre(0, 1));
  EXPECT_THAT(Min(x, {Ints{1}, /*keep=*/true})->shape(), ElementsAre(2, 1));
  EXPECT_THAT(Values(*Min(x)), ElementsAre(1));
  EXPECT_THAT(Values(*Min(x, {Ints{}})), ElementsAre(1, 5, 7, 2));
}

TEST(PerThread, OperationsWorkWhileTheirThreadEnds) {
  static int calls = 0;
  static constexpr auto kCompute = [](void* /*unused*/) {
    const Tensor ones = Filled({40, 40}, 1);
    const Tensor twos = *Add(ones, *Permute(ones, {1, 0}));
    EXPECT_THAT(Values(*Sum(*MatMul(*Permute(ones, {1, 0}), twos), {Ints{0}})), Each(3200));
    ++calls;
  };
  struct ComputesLast {
    ~ComputesLast() { kCompute(nullptr); }
  };
  kCompute(nullptr);  // So that the key below is newer than Sluice's, and is destroyed after them.
  pthread_key_t key;
  ASSERT_EQ(pthread_key_create(&key, kCompute), 0);
  std::thread([&] {
    thread_local const ComputesLast older_than_sluices;
    pthread_setspecific(key, &key);
    kCompute(nullptr);
  }).join();
  pthread_key_delete(key);
  EXPECT_EQ(calls, 4);
}

}  // namespace
}  // namespace sluice::eager
