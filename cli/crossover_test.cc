#include "cli/crossover.h"

#include <vector>

#include "gtest/gtest.h"

namespace sluice::cli {
namespace {

// At sizes estimated at 100, 200, 400 and 800 ns.
int64_t ThresholdWhereTwoThreadsWin(const std::vector<bool>& wins) {
  std::vector<Timing> timings;
  for (int64_t size = 100; const bool win : wins) {
    timings.push_back({size, static_cast<double>(size), 2, win ? 1.0 : 3.0});
    size *= 2;
  }
  return ThresholdFor(timings);
}

TEST(Crossover, IsWhereTwoThreadsKeepWinning) {
  EXPECT_EQ(ThresholdWhereTwoThreadsWin({true, true, true, true}), 50);
  EXPECT_EQ(ThresholdWhereTwoThreadsWin({true, false, true, true}), 200);
  EXPECT_EQ(ThresholdWhereTwoThreadsWin({false, false, false, true}), 400);
  EXPECT_EQ(ThresholdWhereTwoThreadsWin({true, true, true, false}), 800);
}

}  // namespace
}  // namespace sluice::cli
