#include <cstdlib>
#include <thread>

#include "core/eager/eager.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice::eager {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Notes the last step that is not a copy.
Observer Noting(NodeReport& step) {
  return [&step](const NodeEvent& event) {
    if (event.node.op != "Copy") step = event.node;
  };
}

// Plain or transposed, and maybe with its lines reversed or apart.
Tensor RandomMatrix(int64_t rows, int64_t columns, std::mt19937& random) {
  const bool transposed = Draw(random, 0, 1) == 1;
  if (transposed) std::swap(rows, columns);
  const int64_t step = std::array{1, 1, -1, 2}[Draw(random, 0, 3)];
  const Tensor lines = *Slice(Random({rows * std::abs(step), columns}, random), 0, {.step = step});
  return transposed ? *Permute(lines, {1, 0}) : lines;
}

Tensor PlainProduct(const Tensor& a, const Tensor& b) {
  const std::vector<double> left = Values(a);
  const std::vector<double> right = Values(b);
  const auto [m, k, n] = std::array{a.shape()[0], a.shape()[1], b.shape()[1]};
  std::vector<float> product;
  for (int64_t at = 0; at < m * n; ++at) {
    double sum = 0;
    for (int64_t i = 0; i < k; ++i) sum += left[at / n * k + i] * right[i * n + at % n];
    product.push_back(static_cast<float>(sum));
  }
  return Floats({m, n}, product);
}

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
  const KernelOptions options = {.observer = Noting(step)};
  const Tensor weights = Filled({64, 64, 3, 3}, 1);
  ASSERT_TRUE(Conv(Filled({1, 64, 56, 56}, 1), weights, {}, {}, options).ok());
  const auto winograd =
      std::ranges::find(step.candidates, "Winograd convolution", &CandidateReport::kernel);
  ASSERT_NE(winograd, step.candidates.end());
  EXPECT_THAT(winograd->declined, HasSubstr("one run"));
  EXPECT_THAT(Values(weights), testing::Each(1));

  ASSERT_TRUE(MatMul(Filled({1, 64}, 1), Filled({64, 8}, 1), options).ok());
  EXPECT_EQ(step.backend, "stock");
}

TEST(Kernels, MultiplyViewsWhoseValuesChangeBetweenCalls) {
  ForceParallelLoops();
  std::mt19937 random(1);
  int swapped = 0;
  for (int round = 0; round < 100; ++round) {
    const int64_t depth = Draw(random, 1, 90);
    const Tensor a = RandomMatrix(Draw(random, 1, 40), depth, random);
    const Tensor b = RandomMatrix(depth, Draw(random, 1, 120), random);
    NodeReport step;
    const bool forced = round % 2 == 0;
    const KernelOptions options = {.placement = forced ? Placement::kOneDnn : Placement::kAuto,
                                   .observer = Noting(step)};
    for (const Tensor& changed : {a, b, b}) {
      ASSERT_TRUE(Copy(Random(changed.shape(), random), {.into = changed}).ok());
      ASSERT_EQ(DifferenceFromLargest(PlainProduct(a, b), *MatMul(a, b, options), 2e-6), "");
    }
    if (step.kernel == "packed matmul, operands swapped") ++swapped;
    if (forced) {
      EXPECT_EQ(step.backend, ForcedBackend());
    }
  }
  EXPECT_GT(swapped, 5);
}

TEST(Kernels, KeepTheirPlansButNotTheThreads) {
  std::vector<const NodeReport*> steps;  // Each lies in its plan.
  const KernelOptions options = {
      .observer = [&](const NodeEvent& event) { steps.push_back(&event.node); }};
  const Tensor weights = Filled({5, 2}, 1);
  ASSERT_TRUE(MatMul(Filled({3, 5}, 1), weights).ok());  // A plan with nothing to tell.
  for (const int64_t rows : {3, 4, 3, 4}) {
    ASSERT_TRUE(ConfigureThreads({.budget = 1}).ok());
    ASSERT_TRUE(MatMul(Filled({rows, 5}, 1), weights, options).ok());
  }
  ASSERT_EQ(steps.size(), 4);
  EXPECT_NE(steps[0], steps[1]);
  EXPECT_THAT(steps, ElementsAre(steps[0], steps[1], steps[0], steps[1]));
}

TEST(Kernels, ServeSeveralCallersAndTheirObservers) {
  ForceParallelLoops();
  std::vector<std::jthread> callers;
  for (int caller = 1; caller <= 4; ++caller) {
    callers.emplace_back([caller] {
      const Tensor x = Filled({8, 8}, static_cast<float>(caller));
      const KernelOptions options = {.observer = [](const NodeEvent&) {
        EXPECT_TRUE(MatMul(*Permute(Filled({8, 8}, 0), {1, 0}), Filled({8, 8}, 0)).ok());
      }};
      for (int call = 0; call < 50; ++call) {
        EXPECT_THAT(Values(*MatMul(*Permute(x, {1, 0}), x, options)),
                    testing::Each(8 * caller * caller));
      }
    });
  }
}

TEST(Kernels, RefuseAnOutputThatDoesNotFit) {
  const Tensor x = Filled({2, 2}, 1);
  const auto complaint = [&](const Tensor& into) {
    return std::string(MatMul(x, x, {.output = {.into = into}}).status().message());
  };
  EXPECT_THAT(complaint(Filled({2, 3}, 0)), HasSubstr("expected float32[2, 2]"));
  EXPECT_THAT(complaint(*Slice(x, 0, {.stop = 1})), HasSubstr("expected float32[2, 2]"));
  EXPECT_THAT(complaint(*Expand(Filled({1}, 0), {2, 2})), HasSubstr("overlaps itself"));
}

TEST(Kernels, GatherIntoTheirOwnInputButNoStrings) {
  const Tensor x = Floats({3, 2}, {1, 2, 3, 4, 5, 6});
  const Tensor indices = *Tensor::FromValues<int32_t>({3}, {-1, 0, 0});
  ASSERT_TRUE(Gather(x, indices, 0, {.into = x}).ok());
  EXPECT_THAT(Values(x), ElementsAre(5, 6, 1, 2, 1, 2));
  EXPECT_EQ(Gather(*Tensor::FromStrings({1}, {"a"}), indices).status().code(),
            absl::StatusCode::kUnimplemented);
}

}  // namespace
}  // namespace sluice::eager
