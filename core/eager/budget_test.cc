// How eager operations share the process's threads.

#include <future>

#include "core/eager/eager.h"
#include "core/tensor/storage.h"
#include "gtest/gtest.h"
#include "tests/support/graphs.h"

namespace sluice::eager {
namespace {

// Whether Neg() of so many elements ends within `patience` while another run has the whole budget.
bool GoesAhead(int64_t elements, const ThreadOptions& options, std::chrono::milliseconds patience) {
  OrThrow(ConfigureThreads(options));
  const ThreadShare share = OrThrow(ThreadShare::Create({}));
  const Tensor x = Zeros(DType::kFloat32, {elements});
  std::future<Result> result;
  std::future_status status = std::future_status::deferred;
  OrThrow(share.Run([&](Team&) {
    result = std::async(std::launch::async, [&] { return Neg(x); });
    status = result.wait_for(patience);
    return absl::OkStatus();
  }));
  OrThrow(result.get());
  return status == std::future_status::ready;
}

TEST(Budget, OnlyATinyOperationDoesNotWaitForAThread) {
  using namespace std::chrono_literals;
  EXPECT_TRUE(GoesAhead(100, {.budget = 1}, 60s));
  EXPECT_FALSE(GoesAhead(100'000, {.budget = 1}, 50ms));
  EXPECT_FALSE(GoesAhead(100, {.budget = 1, .parallel_threshold = 0ns}, 50ms));
}

}  // namespace
}  // namespace sluice::eager
