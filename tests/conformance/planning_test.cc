// Placement, memory and caches: what a plan does, beyond giving the right answer.

#include <cmath>

#include "core/elementwise/copy.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

using testing::HasSubstr;

class Planning : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  TestGraph DenseLayer(int64_t m, int64_t k, int64_t n) {
    TestGraph g;
    g.Output(
        g.Op("MatMul", {g.Input(Random({m, k}, random_)), g.Constant(Random({k, n}, random_))}));
    return g;
  }

  TestGraph LargeConvolution() {
    TestGraph g;
    g.Output(g.Op("Conv", {g.Input(Random({1, 256, 56, 56}, random_)),
                           g.Constant(Random({64, 256, 1, 1}, random_))}));
    return g;
  }

  std::mt19937 random_{3};
};

TEST_F(Planning, AutoTakesTheCheapestOfAllTheCandidates) {
  for (const TestGraph& graph : {LargeConvolution(), DenseLayer(256, 64, 256), SmallResNet(48)}) {
    for (const NodeReport& step : graph.Run({.threads = 1}).steps) {
      ASSERT_FALSE(step.candidates.empty());
      EXPECT_EQ(step.backend, step.candidates[0].backend);
      for (const CandidateReport& other : step.candidates) {
        EXPECT_NE(other.cost.has_value(), !other.declined.empty());
        EXPECT_LE(step.candidates[0].cost.value(), other.cost.value_or(HUGE_VAL) * (1 + 1e-9));
      }
      if (step.op != "Conv" && step.op != "MatMul") continue;
      const auto is_onednn = [](const auto& other) {
        return other.backend == "onednn" && other.cost;
      };
      EXPECT_EQ(std::ranges::any_of(step.candidates, is_onednn), OneDnnIsOn());
    }
  }
}

TEST_F(Planning, AutoKeepsTinyLayersFromOneDnn) {
  for (const auto [k, n] : {std::array<int64_t, 2>{16, 16}, {64, 8}, {256, 128}}) {
    const Outcome tiny = DenseLayer(1, k, n).Run({});
    EXPECT_EQ(tiny.BackendOf("MatMul"), "stock");
    EXPECT_THAT(tiny.steps[0].reason, HasSubstr(OneDnnIsOn() ? "us with oneDNN" : "oneDNN is"));
  }
}

TEST_F(Planning, AUserCanBarOneDnnFromAnOp) {
  const Outcome outcome =
      LargeConvolution().Run({.placement = Placement::kOneDnn, .stock_only = {"Conv"}});
  EXPECT_EQ(outcome.BackendOf("Conv"), "stock");
}

TEST_F(Planning, NodesWriteStraightIntoAConcat) {
  const Tensor x = Floats({1, 2}, {-1, 2});
  TestGraph g;
  const std::string input = g.Input(x);
  const auto join = [&](const std::vector<std::string>& parts) {
    return g.Op("Concat", parts, {{"axis", 1}});
  };
  const std::string inner = join({g.Op("Relu", {input}), g.Op("Neg", {input})});
  const std::string shared = g.Op("Abs", {input});
  g.Output(g.Op("Neg", {join({shared, input, inner})}));
  g.Output(shared);
  const Outcome outcome = g.Run({.threads = 1});
  EXPECT_THAT(Values(outcome.outputs[0]), testing::ElementsAre(-1, -2, 1, -2, 0, -2, -1, 2));
  EXPECT_THAT(Values(outcome.outputs[1]), testing::ElementsAre(1, 2));
  EXPECT_EQ(outcome.Count("computed in place"), 1);
}

TEST_F(Planning, ANewShapeRepeatsNoSearchAndNoPacking) {
  TestGraph g;
  const auto weights = [&](const Shape& shape, DType dtype) {
    return g.Constant(AsContiguous(Random(shape, random_), dtype));
  };
  const std::string input = g.Input(Filled({1, 8, 1}, 0));
  const std::string sums =
      g.Op("ConvInteger", {g.Op("Cast", {input}, {{"to", 3}}), weights({8, 8, 1}, DType::kInt8), "",
                           weights({}, DType::kInt8)});
  std::string x =
      g.Op("Transpose", {g.Op("Cast", {sums}, {{"to", 10}})}, {{"perm", Ints{0, 2, 1}}});
  x = g.Op("Gemm", {x, weights({8, 8}, DType::kFloat16), weights({8}, DType::kFloat16)});
  const std::string keys = g.Op("Transpose", {x}, {{"perm", Ints{0, 2, 1}}});
  g.Output(g.Op("MatMul", {g.Op("Softmax", {g.Op("MatMul", {x, keys})}), x}));

  // With no room for plans, so that none keeps a form alive for the next.
  const std::unique_ptr<Model> model = g.Load({.cache_bytes = 0});
  for (int64_t length = 1; length <= 20; ++length) {
    const Outcome outcome = Observe(*model, {{input, Filled({1 + length % 2, 8, length}, 1)}});
    EXPECT_EQ(outcome.Count("attention by blocks"), 1);
    EXPECT_EQ(model->forms_made(), 4) << "the two weights, and the widened bias and zero point";
  }
  EXPECT_EQ(model->pattern_searches(), 1);
}

TEST_F(Planning, WeightsSurviveEveryChangeOfKernelAndATrim) {
  const Tensor w = Random({64, 64, 3, 3}, random_);
  TestGraph g;
  const std::string input = g.Input(Filled({1, 64, 1, 1}, 0));
  g.Output(g.Op("Conv", {input, g.Constant(w)}, {{"pads", Ints(4, 1)}}));
  for (const Placement placement : {Placement::kAuto, Placement::kOneDnn}) {
    const std::unique_ptr<Model> model = g.Load({.placement = placement});
    for (const int64_t side : {1, 24, 2, 12}) {
      const Feeds feeds = {{input, Random({1, 64, side, side}, random_)}};
      EXPECT_EQ(DifferenceFromLargest(g.Load({.onednn = false})->Run(feeds)[0],
                                      model->Run(feeds)[0], 1e-5),
                "");
      model->Trim();
      const int64_t held = model->cache_stats().packed_weight_bytes;
      EXPECT_EQ(held / BytesOf(w.layout()), 1) << held;  // One form, which may be padded.
    }
  }
}

TEST_F(Planning, AWeightThatOneNodePacksCanStillBeReadByAnother) {
  const Tensor w = Filled({128, 128}, 2);
  TestGraph g;
  const std::string input = g.Input(Filled({1, 128}, 1));
  const std::string weight = g.Constant(w);
  g.Output(g.Op("MatMul", {input, weight}));
  // This one is folded for each shape, by when the first has packed the weight.
  const std::string ones = g.Op("Expand", {g.Constant(Filled({}, 1)), g.Op("Shape", {input})});
  g.Output(g.Op("MatMul", {ones, weight}));
  const std::unique_ptr<Model> model = g.Load();
  for (const int64_t rows : {1, 2}) {
    for (const Tensor& output : model->Run({{input, Filled({rows, 128}, 1)}})) {
      EXPECT_THAT(Values(output), testing::Each(256));
    }
  }
}

TEST_F(Planning, OverridingOneWeightSharesTheFormsOfTheOthers) {
  Model model(
      [] {
        GraphBuilder builder;
        for (const char* name : {"x", "w", "bias"}) builder.AddInput({name});
        builder.AddConstant("w", Filled({128, 128}, 2));
        builder.AddConstant("bias", Filled({128}, 0));
        builder.AddNode({.op = "MatMul"}, {"x", "w"}, {"product"});
        builder.AddNode({.op = "Add"}, {"product", "bias"}, {"y"});
        builder.AddOutput({"y"});
        return std::move(builder).Build();
      },
      {});
  const Tensor x = Filled({1, 128}, 1);
  EXPECT_THAT(Values(model.Run({{"x", x}})[0]), testing::Each(256));
  model.Trim();
  EXPECT_GT(model.cache_stats().packed_weight_bytes, 0);  // It stands in for the weight.
  EXPECT_THAT(Values(model.Run({{"x", x}, {"bias", Filled({128}, 1)}})[0]), testing::Each(257));
  EXPECT_THAT(Values(model.Run({{"x", x}, {"w", Filled({128, 128}, 3)}})[0]), testing::Each(384));
  EXPECT_THAT(Values(model.Run({{"x", x}})[0]), testing::Each(256));
  EXPECT_EQ(model.forms_made(), 1);
}

TEST_F(Planning, ABodyPacksTheWeightsThatItCaptures) {
  TestGraph g;
  const std::string x = g.Input(Filled({1, 8}, 1));
  const std::string w = g.Constant(Filled({8, 8}, 2));
  const auto branch = [&](const std::string& op) {
    GraphBuilder body;
    body.AddNode({.op = op}, {x, w}, {"y"});
    body.AddOutput({"y"});
    return std::make_shared<const Graph>(std::move(body).BuildSubgraph());
  };
  g.Output(g.Op("If", {g.Input(Tensor::Scalar(true))},
                {{"else_branch", branch("Add")}, {"then_branch", branch("MatMul")}}));
  const std::unique_ptr<Model> model = g.Load();
  EXPECT_THAT(Values(model->Run(g.feeds())[0]), testing::Each(16));
  EXPECT_GT(model->cache_stats().packed_weight_bytes, 0);
}

TEST_F(Planning, QuantisedWeightsAreRestoredForAnotherZeroPoint) {
  const auto bytes = [](const Shape& shape, float value) {
    return AsContiguous(Filled(shape, value), DType::kInt8);
  };
  TestGraph g;
  const std::string x = g.Input(bytes({1, 129}, 1));
  const std::string w = g.Constant(bytes({129, 200}, -100));
  for (const float zero : {100.0F, -3.0F})
    g.Output(g.Op("MatMulInteger", {x, w, "", g.Constant(bytes({}, zero))}));
  const Outcome outcome = g.Run();
  EXPECT_THAT(Values(outcome.outputs[0]), testing::Each(129 * -200));
  EXPECT_THAT(Values(outcome.outputs[1]), testing::Each(129 * -97));
}

TEST_F(Planning, AnInfiniteWeightMeetsThePaddingOnBothSidesOfTheSwitch) {
  const Tensor w = Filled({8, 8, 3, 3}, 1);
  w.data<float>()[0] = INFINITY;
  TestGraph g;
  g.Output(g.Op("Conv", {g.Input(Filled({1, 8, 4, 4}, 1)), g.Constant(w)}, {{"pads", Ints(4, 1)}}));
  const std::vector<double> values = Values(g.Run().outputs[0]);
  EXPECT_TRUE(std::isnan(values[0]));
  EXPECT_EQ(values[5], INFINITY);
}

}  // namespace
}  // namespace sluice
