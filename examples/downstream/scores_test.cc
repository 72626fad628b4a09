#include "scores.h"

#include <vector>

#include "config/onednn.h"
#include "gtest/gtest.h"

namespace app {
namespace {

TEST(Score, IsRightWithTheKernelThatTheSwitchChooses) {
  const std::vector<float> query(512, 0.5F);
  std::vector<float> items;
  std::vector<float> expected;
  for (int row = 0; row < 300; ++row) {
    items.insert(items.end(), query.size(), static_cast<float>(row));
    expected.push_back(256 * static_cast<float>(row));
  }
  std::vector<float> scores(expected.size());
  EXPECT_EQ(Score({items, query, scores}).value(),
            sluice::ResolveSwitch(sluice::OneDnnFeature())->enabled ? "onednn" : "eigen");
  EXPECT_EQ(scores, expected);
}

}  // namespace
}  // namespace app
