#include "core/eager/eager.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice::eager {
namespace {

using ::testing::ElementsAre;

TEST(Kernels, FollowTheSwitchAndTakeAnyStrides) {
  std::vector<std::string> backends;
  KernelOptions options = {.placement = Placement::kOneDnn,
                           .observer = [&](const NodeEvent& event) {
                             if (event.node.op != "Copy") backends.push_back(event.node.backend);
                           }};
  const Tensor x = Floats({2, 2}, {1, 2, 3, 4});
  EXPECT_THAT(Values(*MatMul(*Permute(x, {1, 0}), x, options)), ElementsAre(10, 14, 14, 20));
  EXPECT_THAT(Values(*Softmax(*Expand(Filled({1}, 3), {2, 2}), 0, options)),
              ElementsAre(0.5, 0.5, 0.5, 0.5));
  EXPECT_THAT(Values(*Conv(*Reshape(x, {1, 1, 4}), Floats({1, 1, 2}, {1, 10}), Filled({1}, 100),
                           {.strides = {2}}, options)),
              ElementsAre(121, 143));
  options.onednn = false;
  EXPECT_THAT(Values(*MatMul(x, *Slice(x, 0, {.step = -1}), options)), ElementsAre(5, 8, 13, 20));
  EXPECT_THAT(backends, ElementsAre(ForcedBackend(), ForcedBackend(), ForcedBackend(), "stock"));
}

TEST(Kernels, KeepTheirInputsOrderOrFillAnOutput) {
  const Tensor x = *Permute(Filled({1, 4, 2}, 1), {0, 2, 1});
  EXPECT_EQ(Conv(x, Filled({2, 2, 1}, 1))->strides(), x.strides());
  const Tensor square = Floats({2, 2}, {1, 2, 3, 4});
  ASSERT_TRUE(MatMul(square, square, {.output = {.into = square}}).ok());
  EXPECT_THAT(Values(square), ElementsAre(7, 10, 15, 22));
}

TEST(Kernels, PrepareNoWeightsForASingleRunAndLeaveThemIntact) {
  NodeReport step;
  const KernelOptions options = {.observer = [&](const NodeEvent& event) {
    if (event.node.op != "Copy") step = event.node;
  }};
  const Tensor weights = Filled({64, 64, 3, 3}, 1);
  ASSERT_TRUE(Conv(Filled({1, 64, 56, 56}, 1), weights, {}, {}, options).ok());
  const auto winograd =
      std::ranges::find(step.candidates, "Winograd convolution", &CandidateReport::kernel);
  ASSERT_NE(winograd, step.candidates.end());
  EXPECT_THAT(winograd->declined, testing::HasSubstr("one run"));
  EXPECT_THAT(Values(weights), testing::Each(1));

  ASSERT_TRUE(MatMul(Filled({1, 64}, 1), Filled({64, 8}, 1), options).ok());
  EXPECT_EQ(step.backend, "stock");
}

}  // namespace
}  // namespace sluice::eager
