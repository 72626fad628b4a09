// What each precision allows, and that every kernel keeps to its bound.

#include <cmath>

#include "core/elementwise/copy.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::Ne;

Tensor Rounded(const Tensor& x) {
  return AsContiguous(AsContiguous(x, DType::kBFloat16), DType::kFloat32);
}

struct Way {
  std::string_view backend;
  std::string_view convolution;
  std::string_view matmul;
  Precision precision;
  std::string_view shown;
  double bound;  // Of one layer, as a share of the largest output.
};

constexpr std::array<Way, 5> kWays = {{
    {"stock", "direct convolution", "packed matmul", Precision::kHighest, "float32", 1e-6},
    {"onednn", "convolution", "dense layer", Precision::kHighest, "float32", 1e-6},
    {"onednn", "split convolution", "split dense layer", Precision::kHigh, "split float32", 2e-5},
    {"stock", "bfloat16 convolution", "bfloat16 matmul", Precision::kBFloat16, "bfloat16", 1e-2},
    {"onednn", "bfloat16 convolution", "bfloat16 dense layer", Precision::kBFloat16, "bfloat16",
     1e-2},
}};

// oneDNN emulates bfloat16 on any AVX-512.
bool CanRun(const Way& way) {
  if (way.backend == "onednn" && !OneDnnIsOn()) return false;
  if (way.precision == Precision::kHighest) return true;
  return ThisCpuClass() >= (way.backend == "onednn" ? CpuClass::kAvx512 : CpuClass::kAvx512Bf16);
}

class EachWay : public testing::TestWithParam<Way> {
 protected:
  void SetUp() override {
    if (!CanRun(GetParam())) GTEST_SKIP() << "this CPU or this side of the switch lacks it";
    ForceParallelLoops();
  }

  // With the rates of a class that has the kernel.
  static Outcome RunIfItAccepts(const TestGraph& g, std::string_view kernel, int threads = 1) {
    Preferring steering(kernel, GetParam().backend);
    const CpuClass cpu = GetParam().backend == "onednn" ? CpuClass::kAmx : CpuClass::kAvx512Bf16;
    return g.Run({.threads = threads, .precision = GetParam().precision},
                 {.cpu = cpu, .steering = &steering});
  }

  // Keeps the steps of the products alone, which it must have taken.
  static Outcome Run(const TestGraph& g, std::string_view kernel, int threads = 1) {
    Outcome outcome = RunIfItAccepts(g, kernel, threads);
    std::erase_if(outcome.steps, [](const NodeReport& step) { return step.flops == 0; });
    EXPECT_THAT(outcome.steps, Each(Field(&NodeReport::backend, GetParam().backend)));
    EXPECT_THAT(outcome.steps, Each(Field(&NodeReport::precision, GetParam().shown)));
    return outcome;
  }

  // Without an epilogue, of which a clamp would shrink the largest output but not the error.
  static void CheckBound(const TestGraph& g, const Tensor& expected, std::string_view kernel) {
    EXPECT_EQ(DifferenceFromLargest(expected, Run(g, kernel).outputs[0], GetParam().bound), "");
  }

  // Rounding them beforehand leaves no error to hide a wrong term in.
  static Tensor AsOperand(const Tensor& x) { return GetParam().bound < 1e-3 ? x : Rounded(x); }

  std::mt19937 random_{21};
};

TEST_P(EachWay, OneLayerKeepsToItsBound) {
  const Tensor x = Random({1, 32, 8, 8}, random_);
  const Tensor w = RandomFilters({32, 32, 3, 3}, random_);
  TestGraph g;
  g.Output(g.Op("Conv", {g.Input(x), g.Constant(w)}));
  CheckBound(g, Convolved(x, w, Ints(4), 1), GetParam().convolution);

  const Tensor a = Random({1, 16, 384}, random_);
  const Tensor b = Random({384, 48}, random_);
  g = TestGraph();
  g.Output(g.Op("MatMul", {g.Input(a), g.Constant(b)}));
  CheckBound(g, Multiplied(a, b), GetParam().matmul);
}

TEST_P(EachWay, AnyLayerWithAnyEpilogueKeepsNanAndInfinity) {
  for (int index = 0; index < 40; ++index) {
    const float odd = std::array{1.0F, 1.0F, NAN, INFINITY, -INFINITY}[index % 5];
    const int64_t depth = 2 * Draw(random_, 1, 20);
    TestGraph g;
    Tensor expected;
    if (index % 2 == 0) {
      const int64_t groups = Draw(random_, 1, 2);
      const int64_t side = Draw(random_, 1, 3);
      const int64_t stride = Draw(random_, 1, 2);
      const int64_t filters = groups > 1 ? 16 : Draw(random_, 1, 70);
      const Tensor x = AsOperand(
          Scrambled({Draw(random_, 1, 2), groups * depth, Draw(random_, 3, 7), Draw(random_, 3, 9)},
                    random_));
      const Tensor w = AsOperand(RandomFilters({groups * filters, depth, side, side}, random_));
      x.data<float>()[Draw(random_, 0, x.size() - 1)] = odd;
      const Ints pads = AnyPads(random_, side / 2);
      const std::string y = g.Op("Conv", {g.Input(x), g.Constant(w)},
                                 {{"pads", pads}, {"strides", Ints(2, stride)}, {"group", groups}});
      expected = WithEpilogue(random_, g, y, Convolved(x, w, pads, stride));
    } else {
      const Tensor a = AsOperand(Scrambled({2, Draw(random_, 1, 30), depth}, random_));
      const Tensor b = AsOperand(Scrambled({depth, Draw(random_, 1, 70)}, random_));
      a.data<float>()[Draw(random_, 0, a.size() - 1)] = odd;
      const std::string y = g.Op("MatMul", {g.Input(a), g.Constant(b)});
      expected = WithEpilogue(random_, g, y, Multiplied(a, b));
    }
    const std::string_view kernel = index % 2 == 0 ? GetParam().convolution : GetParam().matmul;
    for (const int threads : {1, 3})
      EXPECT_EQ(Difference(expected, Run(g, kernel, threads).outputs[0], 1e-5, 2e-4), "") << index;
  }
}

// Instructions for bfloat16 take terms in pairs, and the last of an odd number has no partner.
TEST_P(EachWay, ANanStaysInItsOwnRowWhateverTheDepth) {
  for (const int64_t depth : {1, 2, 3, 4, 6, 33, 34, 65, 301}) {
    const Tensor a = Filled({1, 40, depth}, 1);
    a.data<float>()[5 * depth] = NAN;
    const Tensor b = Filled({depth, 32}, 1);
    const Tensor x = ViewOf(a, {ChannelsLast(DType::kFloat32, {1, depth, 5, 8})});
    const Tensor w = Filled({32, depth, 3, 3}, 1);
    TestGraph g;
    g.Output(g.Op("MatMul", {g.Input(a), g.Constant(b)}));
    g.Output(g.Op("Conv", {g.Input(x), g.Constant(w)}, {{"strides", Ints(2, 2)}}));
    for (const std::string_view kernel : {GetParam().matmul, GetParam().convolution}) {
      const Outcome outcome = RunIfItAccepts(g, kernel);
      EXPECT_EQ(Difference(Multiplied(a, b), outcome.outputs[0], 0, 0), "") << depth;
      EXPECT_EQ(Difference(Convolved(x, w, Ints(4), 2), outcome.outputs[1], 0, 0), "") << depth;
    }
  }
}

TEST_P(EachWay, AnInfinityTimesWeightsOfFewDigitsStaysInfinite) {
  TestGraph g;
  g.Output(g.Op("MatMul", {g.Input(Floats({3, 2}, {INFINITY, 1, 1, -INFINITY, 0x1.FEp126, 0})),
                           g.Constant(Floats({2, 1}, {1, 2}))}));
  EXPECT_THAT(Values(Run(g, GetParam().matmul).outputs[0]),
              ElementsAre(INFINITY, -INFINITY, 0x1.FEp126));
}

// Each layer's result is the next one's operand, and the first is also the last one's residual.
TEST_P(EachWay, ActivationsStayInBFloat16BetweenLayersThatRoundThem) {
  const bool narrows = GetParam().precision == Precision::kBFloat16;
  const Tensor x = AsOperand(Random({1, 9, 24}, random_));
  TestGraph g;
  Tensor expected = x;
  std::string value = g.Input(x);
  const auto dense = [&](int64_t columns) {
    const int64_t depth = expected.shape()[2];
    const Tensor w = AsOperand(ViewOf(RandomFilters({columns, depth}, random_),
                                      {Ordered(DType::kFloat32, {depth, columns}, Ints{1, 0})}));
    value = g.Op("MatMul", {value, g.Constant(w)});
    expected = Multiplied(AsOperand(expected), w);
  };
  dense(38);
  const auto [skip, skipped] = std::pair(value, expected);
  dense(70);
  expected = Activated(random_, g, value, expected);
  dense(38);
  value = g.Op("Add", {value, skip});
  expected = Tabulate(expected.shape(),
                      [&](const Ints& at) { return At(expected, at) + At(skipped, at); });
  dense(5);
  g.Output(value);

  const Outcome outcome = Run(g, GetParam().matmul);
  EXPECT_EQ(DifferenceFromLargest(expected, outcome.outputs[0], 2 * GetParam().bound), "");
  ASSERT_EQ(outcome.steps.size(), 4);
  for (const size_t step : {0, 2})
    EXPECT_EQ(outcome.steps[step].output_bytes, 9 * 38 * (narrows ? 2 : 4));
  EXPECT_EQ(outcome.outputs[0].dtype(), DType::kFloat32);
}

INSTANTIATE_TEST_SUITE_P(Precision, EachWay, testing::ValuesIn(kWays));

TEST(Precision, OnlyWhatProductsAloneReadIsRounded) {
  if (ThisCpuClass() < CpuClass::kAvx512Bf16) GTEST_SKIP() << "this CPU lacks bfloat16";
  constexpr float kFine = 1 + 0x1p-12F;
  TestGraph g;
  const std::string x = g.Input(Filled({4, 32}, -kFine));
  const auto dense = [&](const std::string& a) {
    return g.Op("MatMul", {a, g.Constant(Filled({32, 32}, 1))});
  };
  const std::string shared = g.Op("Neg", {x});
  g.Output(dense(shared));
  g.Output(g.Op("Abs", {shared}));
  g.Output(g.Op("Add", {dense(x), g.Op("Abs", {x})}));
  g.Output(dense(
      g.Op("LayerNormalization", {x, g.Constant(Filled({32}, 1)), g.Constant(Filled({32}, 3))})));
  Preferring steering("bfloat16 matmul");
  const Outcome outcome = g.Run({.precision = Precision::kBFloat16},
                                {.cpu = CpuClass::kAvx512Bf16, .steering = &steering});
  EXPECT_THAT(Values(outcome.outputs[0]), Each(32));
  EXPECT_THAT(Values(outcome.outputs[1]), Each(kFine));
  EXPECT_THAT(Values(outcome.outputs[2]), Each(kFine - 32));
  EXPECT_THAT(Values(outcome.outputs[3]), Each(96));
  const auto norm = std::ranges::find(outcome.steps, "LayerNormalization", &NodeReport::op);
  EXPECT_EQ(norm->precision, "float32");
  EXPECT_EQ(norm->output_bytes, 4 * 32 * 2);
}

TEST(Precision, ADepthwiseBlockOrConvolutionFeedsTheNextProductInBFloat16) {
  if (ThisCpuClass() < CpuClass::kAvx512Bf16) GTEST_SKIP() << "this CPU lacks bfloat16";
  ForceParallelLoops();
  std::mt19937 random(5);
  for (int index = 0; index < 8; ++index) {
    const Tensor x = Random({2, 6, 9, Draw(random, 7, 30)}, random);
    TestGraph g;
    std::string value = g.Input(x);
    Tensor expected = x;
    for (const Shape& shape :
         {Shape{34, 6, 1, 1}, {34, 1, 3, 3}, {18, 34, 1, 1}, {18, 1, 5, 5}, {8, 18, 1, 1}}) {
      const Tensor w = RandomFilters(shape, random);
      const Ints pads(4, shape[2] / 2);
      value = g.Op("Conv", {value, g.Constant(w)},
                   {{"pads", pads}, {"group", shape[1] == 1 ? shape[0] : 1}});
      expected = Convolved(expected, w, pads, 1);
      if (index % 4 < 2) expected = Activated(random, g, value, expected);
    }
    g.Output(value);
    const std::string_view kernel =
        index % 2 == 0 ? "bfloat16 depthwise block" : "bfloat16 convolution";
    Preferring steering(kernel);
    const Outcome outcome = g.Run({.precision = Precision::kBFloat16},
                                  {.cpu = CpuClass::kAvx512Bf16, .steering = &steering});
    EXPECT_GE(outcome.Count(kernel), 2);
    EXPECT_EQ(DifferenceFromLargest(expected, outcome.outputs[0], 2e-2), "");
  }
}

TEST(Precision, NoClassOfCpuAndNoPreferenceTakesMoreThanWasAllowed) {
  for (const CpuClass cpu : kCpuClasses) {
    for (const Way& way : kWays) {
      Preferring steering(way.convolution, way.backend);
      const auto steps_at = [&](Precision precision) {
        return SmallResNet(16)
            .Run({.precision = precision}, {.cpu = cpu, .steering = &steering})
            .steps;
      };
      EXPECT_THAT(steps_at(Precision::kHigh), Each(Field(&NodeReport::precision, Ne("bfloat16"))));
      EXPECT_THAT(steps_at(Precision::kHighest), Each(Field(&NodeReport::precision, "float32")));
    }
  }
}

TEST(Precision, HighestTurnsWinogradOff) {
  TestGraph g;
  g.Output(
      g.Op("Conv", {g.Input(Filled({1, 16, 8, 8}, 1)), g.Constant(Filled({16, 16, 3, 3}, 1))}));
  Preferring steering("Winograd convolution");
  EXPECT_EQ(g.Run({}, {.steering = &steering}).Count("Winograd convolution"), 1);
  const Outcome outcome = g.Run({.precision = Precision::kHighest}, {.steering = &steering});
  EXPECT_EQ(outcome.Count("Winograd convolution"), 0);
  EXPECT_THAT(Values(outcome.outputs[0]), Each(144));
}

}  // namespace
}  // namespace sluice
