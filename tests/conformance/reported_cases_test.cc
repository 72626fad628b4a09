// Kinds of input that the first release got wrong, each with its right result.

#include <limits>

#include "core/elementwise/copy.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

using ::testing::HasSubstr;

Tensor Typed(DType dtype, const Shape& shape, const std::vector<float>& values) {
  return AsContiguous(Floats(shape, values), dtype);
}

// One head, with one feature at each position.
Tensor Sequence(const std::vector<float>& values) {
  return Floats({1, 1, std::ssize(values), 1}, values);
}

class ReportedCases : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  // The first input is fed, and the others are constants or left out.
  static TestGraph OneOp(int opset, const std::string& op,
                         const std::vector<std::optional<Tensor>>& inputs,
                         Attributes attributes = {}) {
    TestGraph g(opset);
    std::vector<std::string> names;
    for (const std::optional<Tensor>& input : inputs)
      names.push_back(!input ? "" : names.empty() ? g.Input(*input) : g.Constant(*input));
    g.Output(g.Op(op, names, std::move(attributes)));
    return g;
  }

  static std::string Check(const TestGraph& g, const Tensor& expected) {
    return Difference(expected, g.Run().outputs[0], 1e-6, 0);
  }

  static std::string LoadError(const TestGraph& g) {
    const absl::Status status = Catching([&] { g.Load(); });
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    return std::string(status.message());
  }
};

TEST_F(ReportedCases, AnUnknownAttributeIsAnError) {
  EXPECT_THAT(LoadError(OneOp(16, "LeakyRelu", {Filled({2}, -1)}, {{"slope", 0.5F}})),
              HasSubstr("the attribute 'slope' is unknown"));
}

TEST_F(ReportedCases, AnUnknownAttributeIsAnErrorInABranchNotTaken) {
  TestGraph g;
  const std::string x = g.Input(Filled({2}, -1));
  const auto branch = [&](const std::string& attribute) {
    GraphBuilder builder;
    builder.AddNode({.op = "LeakyRelu", .attributes = {{attribute, 0.5F}}}, {x}, {"y"});
    builder.AddOutput({"y"});
    return std::make_shared<const Graph>(std::move(builder).BuildSubgraph());
  };
  g.Output(g.Op("If", {g.Input(Typed(DType::kBool, {}, {1}))},
                {{"then_branch", branch("alpha")}, {"else_branch", branch("slope")}}));
  EXPECT_THAT(LoadError(g), HasSubstr("the attribute 'slope' is unknown"));
}

TEST_F(ReportedCases, AnAttributeOfAnotherOpsetIsAnError) {
  const Tensor x = Floats({2, 2}, {1, 2, 3, 4});
  const Attributes axes = {{"axes", Ints{1}}};
  EXPECT_EQ(Check(OneOp(12, "ReduceSum", {x}, axes), Floats({2, 1}, {3, 7})), "");
  EXPECT_THAT(LoadError(OneOp(13, "ReduceSum", {x}, axes)),
              HasSubstr("the attribute 'axes' is unknown"));

  const Tensor v = Sequence({1, 2});
  EXPECT_THAT(LoadError(OneOp(24, "Attention", {v, v, v}, {{"left_window_size", 1}})),
              HasSubstr("the attribute 'left_window_size' is unknown"));
}

TEST_F(ReportedCases, AttentionKeepsToItsWindow) {
  const Tensor zeros = Sequence({0, 0, 0});
  const TestGraph g = OneOp(25, "Attention", {zeros, zeros, Sequence({0, 2, 10})},
                            {{"is_causal", 1}, {"left_window_size", 1}});
  EXPECT_EQ(Check(g, Sequence({0, 1, 6})), "");
}

TEST_F(ReportedCases, CausalAttentionEndsWhereAStaticCacheDoes) {
  const TestGraph g =
      OneOp(24, "Attention",
            {Sequence({0}), Sequence({0, 0, 0, 0}), Sequence({1, 2, 6, 100}), std::nullopt,
             std::nullopt, std::nullopt, Typed(DType::kInt64, {1}, {3})},
            {{"is_causal", 1}});
  EXPECT_EQ(Check(g, Sequence({3})), "");
}

TEST_F(ReportedCases, AWhollyMaskedRowOfAttentionIsZero) {
  const TestGraph g = OneOp(
      23, "Attention",
      {Sequence({0}), Sequence({0, 0}), Sequence({1, 3}), Typed(DType::kBool, {1, 2}, {0, 0})});
  EXPECT_EQ(Check(g, Sequence({0})), "");
}

TEST_F(ReportedCases, GroupNormalizationDoesNotOverflowHalfPrecision) {
  constexpr DType kHalf = DType::kFloat16;
  const TestGraph g =
      OneOp(18, "GroupNormalization",
            {Typed(kHalf, {1, 1, 2}, {-300, 300}), Typed(kHalf, {1}, {1}), Typed(kHalf, {1}, {0})},
            {{"num_groups", 1}});
  EXPECT_EQ(Check(g, Typed(kHalf, {1, 1, 2}, {-1, 1})), "");
}

TEST_F(ReportedCases, HalfPrecisionScalesAreNotMultipliedInHalfPrecision) {
  const auto scale = [](float value) { return Typed(DType::kFloat16, {}, {value}); };
  const std::vector<float> hundreds(4, 100);
  const Tensor zero = Typed(DType::kInt8, {}, {0});
  const TestGraph g =
      OneOp(21, "QLinearMatMul",
            {Typed(DType::kInt8, {1, 4}, hundreds), scale(0.001F), zero,
             Typed(DType::kInt8, {4, 1}, hundreds), scale(0.0002F), zero, scale(0.0001F), zero});
  EXPECT_THAT(Values(g.Run().outputs[0]), testing::ElementsAre(80));
}

TEST_F(ReportedCases, ResizeByAThirdTakesEveryThirdElement) {
  const TestGraph g = OneOp(
      19, "Resize",
      {Floats({12}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}), std::nullopt, Floats({1}, {1.0F / 3})},
      {{"mode", "nearest"},
       {"nearest_mode", "floor"},
       {"coordinate_transformation_mode", "asymmetric"}});
  EXPECT_EQ(Check(g, Floats({4}, {0, 3, 6, 9})), "");
}

TEST_F(ReportedCases, ResizeWithAlignedCornersReachesTheLastPixel) {
  const TestGraph g =
      OneOp(19, "Resize", {Floats({3}, {0, 1, 2}), std::nullopt, Floats({1}, {1.5F})},
            {{"mode", "linear"}, {"coordinate_transformation_mode", "align_corners"}});
  EXPECT_EQ(Check(g, Floats({4}, {0, 2.0F / 3, 4.0F / 3, 2})), "");
}

TEST_F(ReportedCases, MaxUnpoolUndoesMaxPool) {
  const Tensor x = Floats({1, 1, 3, 3}, {0, 0, 0, 7, 0, 0, 0, 0, 0});
  const Attributes window = {{"kernel_shape", Ints{2, 2}}, {"strides", Ints{2, 2}}};
  TestGraph g;
  const std::vector<std::string> pooled = g.MultiOp("MaxPool", {g.Input(x)}, 2, window);
  const std::string shape = g.Constant(Typed(DType::kInt64, {4}, {1, 1, 3, 3}));
  g.Output(g.Op("MaxUnpool", {pooled[0], pooled[1], shape}, window));
  EXPECT_EQ(Check(g, x), "");
}

TEST_F(ReportedCases, ConvTransposeOfAnEmptyAxisIsZero) {
  const TestGraph g = OneOp(22, "ConvTranspose", {Filled({1, 2, 0}, 1), Filled({2, 2, 4}, 1)},
                            {{"strides", Ints{2}}});
  EXPECT_EQ(Check(g, Filled({1, 2, 2}, 0)), "");
}

TEST_F(ReportedCases, AffineGridKeepsABatchOfOne) {
  const TestGraph g =
      OneOp(20, "AffineGrid",
            {Floats({1, 2, 3}, {1, 0, 0, 0, 1, 0}), Typed(DType::kInt64, {4}, {1, 1, 2, 2})});
  EXPECT_EQ(Check(g, Floats({1, 2, 2, 2}, {-0.5, -0.5, 0.5, -0.5, -0.5, 0.5, 0.5, 0.5})), "");
}

TEST_F(ReportedCases, ResizeOfOpset10RoundsUpAsItShrinks) {
  const Tensor x = Floats({10}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9});
  EXPECT_EQ(Check(OneOp(10, "Resize", {x, Floats({1}, {0.6})}), Floats({6}, {0, 2, 4, 5, 7, 9})),
            "");
}

TEST_F(ReportedCases, ASumOfHalvesOverflowsOnlyIfItsResultDoes) {
  const auto half = [](float value) { return Typed(DType::kFloat16, {1}, {value}); };
  EXPECT_EQ(Check(OneOp(13, "Sum", {half(6e4), half(6e4), half(-6e4)}), half(6e4)), "");
}

TEST_F(ReportedCases, AGemmOfHalvesAddsItsBiasBeforeItRounds) {
  const Tensor a = Typed(DType::kFloat16, {1, 2}, {200, 200});
  for (const bool constant : {false, true}) {
    TestGraph g;
    g.Output(g.Op("Gemm",
                  {constant ? g.Constant(a) : g.Input(a), g.Constant(a),
                   g.Constant(Typed(DType::kFloat16, {1}, {-4e4}))},
                  {{"transB", 1}}));
    EXPECT_EQ(Check(g, Typed(DType::kFloat16, {1, 1}, {4e4})), "");
  }
}

TEST_F(ReportedCases, ALoopOfNoTripsDoesNotGuessATypeThatItsBodyOmits) {
  GraphBuilder body;
  for (const char* name : {"trip", "going"}) body.AddInput({name});
  body.AddNode({.op = "Neg"}, {"trip"}, {"each"});
  for (const char* name : {"going", "each"}) body.AddOutput({.name = name, .has_dtype = false});
  const auto graph = std::make_shared<const Graph>(std::move(body).BuildSubgraph());
  const TestGraph g = OneOp(21, "Loop", {Tensor::Scalar<int64_t>(0)}, {{"body", graph}});
  EXPECT_EQ(Check(g, Typed(DType::kInt64, {0}, {})), "");
}

TEST_F(ReportedCases, ParametersThatContradictTheirNodeAreErrors) {
  const auto error = [](const TestGraph& g) {
    return std::string(Catching([&] { g.Run(); }).message());
  };
  const auto bytes = [](const Shape& shape) {
    return AsContiguous(Filled(shape, 1), DType::kInt8);
  };
  const Tensor one = Filled({}, 1);
  EXPECT_THAT(error(OneOp(21, "MatMulInteger", {bytes({1, 3}), bytes({3, 1}), bytes({2})})),
              HasSubstr("zero point of shape [2] does not suit"));
  EXPECT_THAT(
      error(OneOp(21, "DequantizeLinear", {bytes({2, 4}), Filled({2, 3}, 1)}, {{"block_size", 4}})),
      HasSubstr("x_scale"));
  EXPECT_THAT(error(OneOp(21, "QuantizeLinear", {one, one, bytes({})}, {{"output_dtype", 2}})),
              HasSubstr("output_dtype disagrees"));
  EXPECT_THAT(error(OneOp(21, "Split", {Filled({6}, 1)}, {{"num_outputs", 3}})),
              HasSubstr("num_outputs disagrees"));
  EXPECT_THAT(error(OneOp(21, "Cast", {one}, {{"to", 0}})), HasSubstr("names no type"));
  EXPECT_THAT(error(OneOp(21, "Mean", {one, std::nullopt})), HasSubstr("input 1 is missing"));
}

TEST_F(ReportedCases, AnEmptyAutoPadIsNotSet) {
  const Tensor x = Floats({1, 1, 3}, {1, 2, 3});
  const Tensor w = Filled({1, 1, 2}, 1);
  const Attributes window = {{"auto_pad", ""}, {"kernel_shape", Ints{2}}, {"pads", Ints{1, 0}}};
  EXPECT_EQ(Check(OneOp(22, "Conv", {x, w}, window), Floats({1, 1, 3}, {1, 3, 5})), "");
  EXPECT_EQ(Check(OneOp(22, "ConvTranspose", {x, w}, window), Floats({1, 1, 3}, {3, 5, 3})), "");
  EXPECT_EQ(Check(OneOp(22, "MaxPool", {x}, window), x), "");
  EXPECT_EQ(Check(OneOp(22, "AveragePool", {x}, window), Floats({1, 1, 3}, {1, 1.5, 2.5})), "");
}

TEST_F(ReportedCases, AnAxisNamedTwiceIsReducedOnce) {
  const Tensor x = Floats({1, 1, 2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor axes = Typed(DType::kInt64, {2}, {3, -1});
  const Tensor sums = Floats({1, 1, 2, 1}, {6, 15});
  EXPECT_EQ(Check(OneOp(13, "ReduceSum", {x, axes}), sums), "");
  EXPECT_EQ(Check(OneOp(11, "ReduceSum", {x}, {{"axes", Ints{3, -1}}}), sums), "");
  EXPECT_EQ(Check(OneOp(18, "ReduceMean", {x, axes}, {{"keepdims", 0}}), Floats({1, 1, 2}, {2, 5})),
            "");
}

TEST_F(ReportedCases, AnUnchangedOpRunsInTheNewestOpsets) {
  for (const int opset : {28, 29})
    EXPECT_EQ(Check(OneOp(opset, "Relu", {Floats({2}, {-1, 2})}), Floats({2}, {0, 2})), "")
        << opset;
}

TEST_F(ReportedCases, AFailureOfOneDnnHarmsNeitherItsNodeNorItsThread) {
  const Tensor x = Floats({1, 1, 2, 3}, {1, 2, 9, 4, 5, 9});
  const auto pool = [&](int64_t stride) {
    return OneOp(22, "MaxPool", {x}, {{"kernel_shape", Ints{2, 2}}, {"strides", Ints(2, stride)}});
  };
  EXPECT_EQ(Check(pool(std::numeric_limits<int32_t>::max()), Filled({1, 1, 1, 1}, 5)), "");

  const Outcome pooled = pool(1).Run();
  EXPECT_THAT(Values(pooled.outputs[0]), testing::ElementsAre(5, 9));
  EXPECT_EQ(pooled.BackendOf("MaxPool"), ForcedBackend());

  const Outcome product = OneOp(13, "MatMul", {Filled({8, 16}, 1), Filled({16, 8}, 2)}).Run();
  EXPECT_EQ(Difference(Filled({8, 8}, 32), product.outputs[0], 0, 0), "");
  EXPECT_EQ(product.BackendOf("MatMul"), ForcedBackend());
}

}  // namespace
}  // namespace sluice
