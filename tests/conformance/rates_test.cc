// What the rates of each class of CPU make the planner choose. No kernel need run on this CPU.

#include "absl/strings/match.h"
#include "core/elementwise/copy.h"
#include "core/planner/placement.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

using testing::AnyOf;
using testing::HasSubstr;
using testing::StartsWith;

// Sees the offers for a graph's last step, before any is made.
class Onlooker final : public Steering {
 public:
  void Steer(Computation& computation) override {
    const SerialTeam alone;
    if (const Offer* best = Choose({&computation, 1}, Environment(), alone).back().best)
      winner = absl::StrCat(best->contender->backend->name(), " ", best->candidate->name);
    for (const Offer& offer : computation.offers) {
      if (offer.estimate.declined == "it does not suit this class of CPU")
        unrated.emplace(offer.candidate->name);
    }
  }

  std::string winner;
  std::set<std::string> unrated;
};

TestGraph Convolution(int64_t channels, int64_t side, int64_t window) {
  TestGraph g;
  g.Output(g.Op("Conv",
                {g.Input(Filled({1, channels, side, side}, 1)),
                 g.Constant(Filled({channels, channels, window, window}, 1))},
                {{"pads", Ints(4, window / 2)}}));
  return g;
}

TestGraph DenseLayer(int64_t m, int64_t k, int64_t n) {
  TestGraph g;
  g.Output(g.Op("MatMul", {g.Input(Filled({m, k}, 1)), g.Constant(Filled({k, n}, 1))}));
  return g;
}

TestGraph Block(int64_t narrow, int64_t side) {
  TestGraph g;
  const int64_t wide = 6 * narrow;
  std::string x = g.Input(Filled({1, narrow, side, side}, 1));
  x = g.Op("Conv", {x, g.Constant(Filled({wide, narrow, 1, 1}, 1))});
  x = g.Op("Conv", {x, g.Constant(Filled({wide, 1, 3, 3}, 1))},
           {{"group", wide}, {"pads", Ints(4, 1)}});
  g.Output(g.Op("Conv", {x, g.Constant(Filled({narrow, wide, 1, 1}, 1))}));
  return g;
}

class Rates : public testing::TestWithParam<CpuClass> {
 protected:
  static Onlooker Plan(const TestGraph& g, Precision precision = Precision::kHigh) {
    Onlooker onlooker;
    g.Run({.threads = 1, .precision = precision}, {.cpu = GetParam(), .steering = &onlooker});
    return onlooker;
  }

  static bool UsesAmx() { return GetParam() == CpuClass::kAmx && OneDnnIsOn(); }
};

TEST_P(Rates, ATinyLayerNeverRepaysACallOfOneDnn) {
  for (const Precision precision : {Precision::kHigh, Precision::kBFloat16}) {
    for (const auto [k, n] : {std::pair(16, 16), {64, 8}, {256, 128}})
      EXPECT_THAT(Plan(DenseLayer(1, k, n), precision).winner, StartsWith("stock"));
  }
}

TEST_P(Rates, OneRowIsBoundByMemoryAndSoIsNotSplit) {
  EXPECT_THAT(Plan(DenseLayer(1, 768, 768)).winner,
              AnyOf("stock packed matmul", "onednn dense layer"));
}

TEST_P(Rates, Float32IsSplitOnAmxAlone) {
  EXPECT_EQ(Plan(DenseLayer(128, 384, 384)).winner == "onednn split dense layer", UsesAmx());
  EXPECT_EQ(Plan(Convolution(256, 14, 1)).winner == "onednn split convolution", UsesAmx());
}

TEST_P(Rates, WinogradWinsOnALargeImageAndNotOnATinyOne) {
  if (!UsesAmx()) {
    EXPECT_EQ(Plan(Convolution(64, 28, 3)).winner, "stock Winograd convolution");
  }
  EXPECT_NE(Plan(Convolution(128, 3, 3)).winner, "stock Winograd convolution");
}

TEST_P(Rates, BFloat16IsTakenWhereItIsFaster) {
  const std::string winner = Plan(DenseLayer(128, 384, 384), Precision::kBFloat16).winner;
  if (UsesAmx()) {
    EXPECT_EQ(winner, "onednn bfloat16 dense layer");
  } else {
    EXPECT_EQ(absl::StrContains(winner, "bfloat16"), GetParam() == CpuClass::kAvx512Bf16) << winner;
  }
}

TEST_P(Rates, ADepthwiseBlockGoesByLinesWhereThoseAreLong) {
  EXPECT_EQ(Plan(Block(16, 100)).winner, "stock depthwise block by lines");
  EXPECT_THAT(Plan(Block(160, 3)).winner, testing::Not(HasSubstr("block")));
}

TEST_P(Rates, BytesGoToAmx) {
  if (!UsesAmx() || ThisCpuClass() < CpuClass::kAvx512Bf16)
    GTEST_SKIP() << "it needs oneDNN and VNNI";
  TestGraph g;
  const std::string scale = g.Constant(Filled({}, 1));
  const auto bytes = [](const Shape& shape, DType dtype) {
    return AsContiguous(Filled(shape, 0), dtype);
  };
  const std::string zero = g.Constant(bytes({}, DType::kUint8));
  g.Output(g.Op("QLinearMatMul", {g.Input(bytes({128, 384}, DType::kUint8)), scale, zero,
                                  g.Constant(bytes({384, 384}, DType::kInt8)), scale,
                                  g.Constant(bytes({}, DType::kInt8)), scale, zero}));
  EXPECT_EQ(Plan(g).winner, "onednn 8-bit dense layer");
}

TEST_P(Rates, OnlyKernelsForOtherInstructionsHaveNone) {
  for (const TestGraph& g : {SmallResNet(16), Block(16, 8), DenseLayer(8, 8, 8)}) {
    for (const std::string& kernel : Plan(g, Precision::kBFloat16).unrated) {
      EXPECT_THAT(kernel, AnyOf(StartsWith("split"), StartsWith("bfloat16")));
      EXPECT_NE(GetParam(), kernel.starts_with("split") ? CpuClass::kAmx : CpuClass::kAvx512Bf16);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Rates, testing::ValuesIn(kCpuClasses),
                         [](const auto& each) { return std::string(Name(each.param)); });

}  // namespace
}  // namespace sluice
