// Kinds of fault that users of other runtimes have reported, each with its right result.

#include <cmath>
#include <limits>

#include "core/tensor/storage.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

using ::testing::HasSubstr;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInf = std::numeric_limits<float>::infinity();

class Cases : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  static Outcome RunOp(const std::string& op, const std::vector<Tensor>& inputs,
                       Attributes attributes = {}, int opset = kNewestOpset) {
    TestGraph g(opset);
    std::vector<std::string> names;
    names.reserve(inputs.size());
    for (const Tensor& input : inputs)
      names.push_back(names.empty() ? g.Input(input) : g.Constant(input));
    g.Output(g.Op(op, names, std::move(attributes)));
    return g.Run();
  }

  static std::string Check(const Outcome& outcome, const Tensor& expected) {
    return Difference(expected, outcome.outputs[0], 1e-6, 0);
  }
};

TEST_F(Cases, AGateOnAnotherValueIsNotSwish) {
  TestGraph g;
  const std::vector<std::string> halves = g.MultiOp("Split", {g.Input(Floats({2}, {2, 3}))}, 2);
  g.Output(g.Op("Mul", {g.Op("Sigmoid", {halves[0]}), halves[1]}));
  EXPECT_EQ(Check(g.Run(), Floats({1}, {2.642391F})), "");
}

TEST_F(Cases, MatMulOfMixedRanks) {
  const Outcome outcome = RunOp("MatMul", {Filled({13, 1, 3, 4}, 1), Filled({4, 16}, 1)});
  EXPECT_EQ(Check(outcome, Filled({13, 1, 3, 16}, 4)), "");
  EXPECT_EQ(outcome.BackendOf("MatMul"), ForcedBackend());
}

TEST_F(Cases, ALongReductionIsRightEveryTime) {
  const Tensor a = Filled({5000, 2}, 1);
  for (int64_t row = 0; row < 5000; row += 2) a.data<float>()[2 * row + 1] = 0;
  TestGraph g;
  const std::string x = g.Input(a);
  g.Output(g.Op("MatMul", {g.Op("Transpose", {x}), x}));
  const std::unique_ptr<Model> model = g.Load();
  for (int run = 0; run < 100; ++run) {
    const Outcome outcome = Observe(*model, g.feeds());
    ASSERT_EQ(Check(outcome, Floats({2, 2}, {5000, 2500, 2500, 2500})), "");
    ASSERT_EQ(outcome.BackendOf("MatMul"), ForcedBackend());
  }
}

TEST_F(Cases, OneSessionFollowsChangesOfStridesAndValues) {
  TestGraph g;
  const Tensor x = Floats({2, 2}, {1, 2, 3, 4});
  const std::string data = g.Input(x);
  const std::string shape = g.Input(VectorOf(Ints{4, 1}));
  g.Output(
      g.Op("Reshape", {g.Op("MatMul", {data, g.Constant(Floats({2, 2}, {1, 0, 0, 10}))}), shape}));
  const std::unique_ptr<Model> model = g.Load();
  const Tensor transposed = ViewOf(x, {Permuted(x.layout(), Ints{1, 0})});
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(Check(Observe(*model, g.feeds()), Floats({4, 1}, {1, 20, 3, 40})), "");
    EXPECT_EQ(Check(Observe(*model, {{data, transposed}, {shape, VectorOf(Ints{4, 1})}}),
                    Floats({4, 1}, {1, 30, 2, 40})),
              "");
    EXPECT_EQ(Check(Observe(*model, {{data, x}, {shape, VectorOf(Ints{1, 4})}}),
                    Floats({1, 4}, {1, 20, 3, 40})),
              "");
  }
}

TEST_F(Cases, OneWeightReadInTwoWaysIsPackedForEach) {
  std::mt19937 random(0);
  for (const int64_t kernel : {1, 3}) {
    const Tensor x = Random({1, 32, 5, 5}, random);
    const Tensor w = Random({32, 32, kernel, kernel}, random);
    TestGraph g;
    const std::vector<std::string> operands = {g.Input(x), g.Constant(w)};
    g.Output(g.Op("Conv", operands));
    g.Output(g.Op("ConvTranspose", operands));
    const Outcome alone = RunOp("ConvTranspose", {x, w});
    EXPECT_EQ(alone.BackendOf("ConvTranspose"), ForcedBackend());
    EXPECT_EQ(DifferenceFromLargest(alone.outputs[0], g.Run().outputs[1], 1e-6), "");
  }
}

TEST_F(Cases, FoldingBatchNormDoesNotOverflow) {
  TestGraph g;
  const auto one = [&](float value) { return g.Constant(Filled({1}, value)); };
  const std::string y =
      g.Op("Conv", {g.Input(Filled({1, 1, 1}, 1e-30F)), g.Constant(Filled({1, 1, 1}, 1e30F))});
  g.Output(
      g.Op("BatchNormalization", {y, one(1e10F), one(0), one(0), one(1)}, {{"epsilon", 0.0F}}));
  EXPECT_EQ(Check(g.Run(), Filled({1, 1, 1}, 1e10F)), "");
}

TEST_F(Cases, ErrorsAreTheSameOnBothSidesAndLeaveTheSessionWorking) {
  TestGraph g;
  const std::string x = g.Input(Filled({1, 1, 3, 3}, 1));
  g.Output(g.Op("Conv", {x, g.Constant(Filled({3, 1, 3, 3}, 1))}));
  const std::unique_ptr<Model> model = g.Load();
  EXPECT_EQ(Catching([&] { model->Run({{x, Filled({1, 3, 8}, 1)}}); }).message(),
            "node 'v2' (Conv): the input W has the shape [3, 1, 3, 3]: expected rank 3");
  EXPECT_EQ(Check(Observe(*model, g.feeds()), Filled({1, 3, 1, 1}, 9)), "");
  EXPECT_THAT(Catching([] {
                RunOp("Conv", {Filled({1, 1, 3}, 1), Filled({1, 1, 1}, 1)}, {{"strides", Ints{0}}});
              }).message(),
              HasSubstr("strides is [0]: expected values from 1"));
}

TEST_F(Cases, ReluKeepsNanAloneAndFused) {
  for (int64_t length = 1; length <= 65; ++length) {
    std::vector<float> given(length);
    std::vector<float> expected(length);
    for (int64_t i = 0; i < length;
         ++i) {  // From the end, where the vector loops have their tails.
      given[length - 1 - i] = std::array{kNan, -1.0F, 0.0F, 1.0F, kInf}[i % 5];
      expected[length - 1 - i] = std::array{kNan, 0.0F, 0.0F, 1.0F, kInf}[i % 5];
    }
    ASSERT_EQ(Check(RunOp("Relu", {Floats({length}, given)}), Floats({length}, expected)), "");
    for (const auto& [op, shape] :
         {std::pair("Conv", Shape{1, 1, length}), {"Gemm", Shape{length, 1}}}) {
      TestGraph g;
      g.Output(g.Op("Relu", {g.Op(op, {g.Input(Floats(shape, given)),
                                       g.Constant(Filled(Shape(shape.size(), 1), 1))})}));
      const Outcome outcome = g.Run();
      ASSERT_EQ(Check(outcome, Floats(shape, expected)), "") << op << " of " << length;
      ASSERT_EQ(outcome.BackendOf(op), ForcedBackend());
      ASSERT_EQ(outcome.BackendOf("Relu"), "") << "it was not fused";
    }
  }
}

TEST_F(Cases, MaxPoolKeepsNanAndMinusInfinity) {
  for (const float value : {kNan, -kInf}) {
    const Outcome outcome =
        RunOp("MaxPool", {Filled({1, 1, 3, 3}, value)}, {{"kernel_shape", Ints{3, 3}}});
    EXPECT_EQ(Check(outcome, Filled({1, 1, 1, 1}, value)), "");
    EXPECT_EQ(outcome.BackendOf("MaxPool"), ForcedBackend());
  }
}

TEST_F(Cases, WhatCeilModeAddsIsNoPadding) {
  const Attributes window = {
      {"kernel_shape", Ints{2}}, {"strides", Ints{2}}, {"ceil_mode", 1}, {"count_include_pad", 1}};
  EXPECT_EQ(Check(RunOp("AveragePool", {Filled({1, 1, 3}, 1)}, window), Filled({1, 1, 2}, 1)), "");
}

TEST_F(Cases, SoftmaxAndGeluOfInfinities) {
  EXPECT_EQ(Check(RunOp("Softmax", {Floats({5}, {2.5, 7, kInf, -1, 0.5})}), Filled({5}, kNan)), "");
  EXPECT_EQ(Check(RunOp("Softmax", {Floats({2}, {0, -kInf})}), Floats({2}, {1, 0})), "");
  EXPECT_EQ(Check(RunOp("Gelu", {Filled({1}, kInf)}), Filled({1}, kInf)), "");
}

TEST_F(Cases, LayerNormalizationDoesNotCancel) {
  const Outcome outcome =
      RunOp("LayerNormalization", {Floats({4}, {40000, 40001, 40002, 40003}), Filled({4}, 1)});
  EXPECT_EQ(Check(outcome, Floats({4}, {-1.341635F, -0.447212F, 0.447212F, 1.341635F})), "");
  EXPECT_EQ(outcome.BackendOf("LayerNormalization"), ForcedBackend());
}

TEST_F(Cases, EmptyTensors) {
  EXPECT_EQ(Check(RunOp("Softmax", {Filled({0, 5}, 0)}), Filled({0, 5}, 0)), "");
  EXPECT_EQ(Check(RunOp("MatMul", {Filled({0, 2}, 0), Filled({2}, 1)}), Filled({0}, 0)), "");
  EXPECT_EQ(Check(RunOp("Gemm", {Filled({2, 0}, 0), Filled({0, 3}, 0), Floats({3}, {1, 2, 3})}),
                  Floats({2, 3}, {1, 2, 3, 1, 2, 3})),
            "");
}

TEST_F(Cases, AnOldOpsetKeepsItsMeaning) {
  EXPECT_EQ(Check(RunOp("Softmax", {Filled({2, 3, 4}, 0)}, {{"axis", 1}}, 11),
                  Filled({2, 3, 4}, 1.0F / 12)),
            "");
  EXPECT_EQ(Check(RunOp("Softmax", {Filled({2, 3, 4}, 0)}, {{"axis", 1}}, 13),
                  Filled({2, 3, 4}, 1.0F / 3)),
            "");
}

TEST_F(Cases, ABroadcastWeightIsNotReadAsDense) {
  const Tensor one = Filled({}, 1);
  EXPECT_EQ(Check(RunOp("Conv", {Filled({1, 1, 1, 1}, 1),
                                 ViewOf(one, {Broadcast(one.layout(), {2, 1, 1, 1})})}),
                  Filled({1, 2, 1, 1}, 1)),
            "");
}

TEST_F(Cases, AValueIsNotOverwrittenThroughItsOwnTranspose) {
  TestGraph g;
  const std::string a = g.Op("Abs", {g.Input(Floats({2, 2}, {0, 1, 2, 3}))});
  g.Output(g.Op("Add", {a, g.Op("Transpose", {a})}));
  EXPECT_EQ(Check(g.Run(), Floats({2, 2}, {0, 3, 3, 6})), "");
}

TEST_F(Cases, BadIndicesAndDivisorsAreErrors) {
  const auto error = [](const std::string& op, const std::vector<Tensor>& inputs) {
    return std::string(Catching([&] { RunOp(op, inputs); }).message());
  };
  EXPECT_THAT(error("Gather", {Filled({3}, 1), VectorOf(Ints{0, 3})}),
              HasSubstr("the index 3 is out of range"));
  EXPECT_THAT(error("ScatterElements", {Filled({3}, 1), VectorOf(Ints{-4}), Filled({1}, 1)}),
              HasSubstr("the index -4 is out of range"));
  EXPECT_THAT(error("Div", {VectorOf(Ints{1}), VectorOf(Ints{0})}),
              HasSubstr("integer division by zero"));
  EXPECT_THAT(error("Expand", {Filled({1}, 1), VectorOf(Ints{1LL << 40, 1LL << 40})}),
              HasSubstr("too large"));
  EXPECT_THAT(error("Expand", {Filled({1}, 1), VectorOf(Ints{1LL << 44})}),
              HasSubstr("above the limit"));
}

TEST_F(Cases, PlansForManyShapesStayUnderTheCeiling) {
  OrThrow(ConfigureThreads({.budget = 1}));
  constexpr int64_t kCeiling = 1 << 20;
  TestGraph g;
  const std::string x = g.Input(Filled({1, 1, 1, 1}, 1));
  g.Output(g.Op("Conv", {x, g.Constant(Filled({2, 1, 1, 1}, 3))}));
  const std::unique_ptr<Model> model =
      g.Load({.placement = Placement::kOneDnn, .cache_bytes = kCeiling});
  for (int64_t size = 0; size < 5000; ++size) {
    ASSERT_EQ(
        Values(model->Run({{x, Filled({1, 1, 1 + size / 100, 1 + size % 100}, 1)}})[0]).back(), 3);
  }
  const CacheStats stats = model->cache_stats();
  EXPECT_EQ(stats.misses, 5000);
  EXPECT_GT(stats.evictions, 4000);
  EXPECT_LE(stats.plan_bytes, kCeiling);
  model->Trim();
  EXPECT_EQ(model->cache_stats().plan_bytes + model->cache_stats().packed_weight_bytes +
                model->cache_stats().workspace_bytes,
            0);
}

}  // namespace
}  // namespace sluice
