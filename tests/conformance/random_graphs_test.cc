// Random graphs, biased toward near-misses of each fusion, against the stock plan that fuses
// nothing. SLUICE_RANDOM_GRAPHS sets how many.

#include <cmath>
#include <cstdlib>
#include <numbers>

#include "absl/strings/numbers.h"
#include "core/tensor/storage.h"
#include "gmock/gmock.h"
#include "tests/support/graphs.h"

namespace sluice {
namespace {

// Every value is [n, c, s, s], so that any two combine and the last two axes may swap.
class Generator {
 public:
  explicit Generator(int seed) : random_(seed), shape_({Pick(1, 2), Pick(1, 18), Pick(1, 6), 0}) {
    // Winograd and the block kernel take only larger images.
    if (const int64_t size = Pick(0, 11); size < 2)
      shape_ = size == 0 ? Shape{1, 16, 24, 0} : Shape{2, 32, Pick(9, 13), 0};
    shape_[3] = shape_[2];
    const Tensor x = Random(shape_, random_);
    if (Pick(0, 3) == 0)
      x.data<float>()[Pick(0, x.size() - 1)] = std::array{NAN, INFINITY, -INFINITY}[Pick(0, 2)];
    values_.push_back(graph_.Input(x));
    for (int64_t nodes = Pick(2, 12); nodes > 0; --nodes)
      values_.push_back(Pick(0, 2) == 0 ? Anchor() : Follower());
    graph_.Output(values_.back());
    if (Pick(0, 1) == 0) graph_.Output(Any());  // A second reader, which must stop a fusion.
  }

  const TestGraph& graph() const { return graph_; }

 private:
  int64_t Pick(int64_t least, int64_t most) { return Draw(random_, least, most); }
  std::string Any() { return values_[Pick(0, std::ssize(values_) - 1)]; }
  std::string Recent() { return Pick(0, 4) == 0 ? Any() : values_.back(); }

  // Scaled so that values, and with them the rounding errors, stay near 1.
  std::string Weights(const Shape& shape, int64_t fan_in = 1) {
    const Tensor weights = Random(shape, random_);
    for (float& value : weights.values<float>()) value /= std::sqrt(static_cast<float>(fan_in));
    return graph_.Constant(weights);
  }

  // A bias along the right axis or a wrong one, a scalar, or a whole tensor.
  std::string Addend() {
    Shape shape = shape_;
    const int64_t kept = Pick(0, 5);
    for (int64_t axis = 0; axis < 4 && kept < 5; ++axis)
      shape[axis] = axis == kept ? shape[axis] : 1;
    return Weights(shape);
  }

  std::string Anchor() {
    const auto [channels, side] = std::pair(shape_[1], shape_[2]);
    const int64_t kernel = Pick(0, 1) * 2 + 1;
    const Attributes window = {{"kernel_shape", Ints(2, kernel)}, {"pads", Ints(4, kernel / 2)}};
    switch (Pick(0, 11)) {
      case 8:
        return Pick(0, 1) == 0 ? DeformConv(kernel) : LowPass();
      case 5:
        return Attention();
      case 6:
      case 7:
        return DepthwiseBlock();
      case 0:
        return graph_.Op("MatMul", {Recent(), Weights({side, side}, side)});
      case 1:
        return graph_.Op("MatMul",
                         {graph_.Op("Softmax", {Recent()}, {{"axis", Pick(1, 3)}}), Any()});
      case 2:
        return graph_.Op(Pick(0, 1) == 0 ? "MaxPool" : "AveragePool", {Recent()}, window);
      case 3:
        return graph_.Op("Conv",
                         {Recent(), Weights({channels, 1, kernel, kernel}, kernel * kernel)},
                         {window[1], {"group", channels}});
      case 4:
        return graph_.Op(
            "ConvTranspose",
            {Recent(), Weights({channels, channels, kernel, kernel}, channels * kernel * kernel)},
            window);
      default:
        return graph_.Op(
            "Conv",
            {Recent(), Weights({channels, channels, kernel, kernel}, channels * kernel * kernel),
             Pick(0, 1) == 0 ? Weights({channels}) : ""},
            window);
    }
  }

  std::string Follower() {
    const Shape channels = {shape_[1]};
    switch (Pick(0, 12)) {
      case 10:
        return SpelledGelu();
      case 11:
        return SpelledLayerNorm();
      case 0:
      case 1:
        return graph_.Op("Relu", {Recent()});
      case 2:
        return graph_.Op("Clip", {Recent(), Weights({}), Pick(0, 1) == 0 ? Weights({}) : ""});
      case 3:
        return graph_.Op("Add", {Recent(), Any()});
      case 4:
        return graph_.Op(Pick(0, 3) == 0 ? "Sub" : "Add", {Addend(), Recent()});
      case 5:
        return graph_.Op("Mul", {graph_.Op("Sigmoid", {Recent()}), Recent()});
      case 6:
        return graph_.Op("Transpose", {Recent()}, {{"perm", Ints{0, 1, 3, 2}}});
      case 7:
        return graph_.Op("BatchNormalization",
                         {Recent(), Weights(channels), Weights(channels), Weights(channels),
                          graph_.Constant(Filled(channels, 2))});
      case 8: {
        const int64_t axis = Pick(0, 3);
        const std::string joined = graph_.Op("Concat", {Recent(), Any()}, {{"axis", axis}});
        return graph_.Op("Slice", {joined, List(-1), List(0), List(axis), List(-2)});
      }
      case 9:
        return graph_.Op("LayerNormalization", {Recent(), Weights({shape_[3]})},
                         {{"epsilon", 1.0F}});
      default:
        return graph_.Op(std::array{"Tanh", "Gelu", "LeakyRelu", "HardSigmoid"}[Pick(0, 3)],
                         {Recent()});
    }
  }

  bool Misses() { return Pick(0, 7) == 0; }
  std::string Number(double value) {
    return graph_.Constant(Filled({}, static_cast<float>(value)));
  }

  // A value from inside a pattern, which now and then gains another reader.
  std::string Inner(const std::string& value) {
    if (Misses()) graph_.Output(value);
    return value;
  }

  std::string Either(const std::string& op, const std::string& a, const std::string& b) {
    return Pick(0, 1) == 0 ? graph_.Op(op, {a, b}) : graph_.Op(op, {b, a});
  }

  std::string SpelledGelu() {
    const std::string x = Recent();
    const std::string y = Misses() ? Any() : x;
    std::string curve;
    if (Pick(0, 1) == 0) {
      curve =
          graph_.Op("Erf", {graph_.Op("Div", {y, Number(Misses() ? 1.42 : std::numbers::sqrt2)})});
    } else {
      const std::string cube =
          Either("Mul", graph_.Op("Pow", {y, Number(Misses() ? 2 : 3)}), Number(0.044715));
      curve = graph_.Op("Tanh", {Either("Mul", Either("Add", x, cube), Number(0.79788456))});
    }
    std::array factors = {x, Number(Misses() ? 0.51 : 0.5),
                          Inner(Either("Add", curve, Number(Misses() ? 2 : 1)))};
    std::ranges::shuffle(factors, random_);
    return Either("Mul", Either("Mul", factors[0], factors[1]), factors[2]);
  }

  std::string SpelledLayerNorm() {
    const auto mean = [&](const std::string& x) {
      return graph_.Op("ReduceMean", {x, List(Misses() ? 2 : -1)});
    };
    const std::string x = Recent();
    const std::string centred = Inner(graph_.Op("Sub", {x, mean(Misses() ? Any() : x)}));
    const std::string variance = mean(graph_.Op("Pow", {centred, Number(2)}));
    const std::string deviation = graph_.Op("Sqrt", {Either("Add", variance, Number(1))});
    const auto row = [&] { return Misses() ? Addend() : Weights({shape_[3]}); };
    const std::string scaled = Inner(Either("Mul", graph_.Op("Div", {centred, deviation}), row()));
    return Misses() ? scaled : Either("Add", scaled, row());
  }

  // Tanh bounds the scores, whose errors the softmax would magnify.
  std::string Attention() {
    const std::string keys =
        graph_.Op("Transpose", {graph_.Op("Tanh", {Any()})}, {{"perm", Ints{0, 1, 3, 2}}});
    std::string x = Inner(graph_.Op("MatMul", {graph_.Op("Tanh", {Recent()}), keys}));
    if (Pick(0, 2) > 0)
      x = Pick(0, 1) == 0 ? Either("Mul", x, Number(0.3)) : graph_.Op("Div", {x, Number(3)});
    if (Pick(0, 2) > 0) x = Either("Add", x, Misses() ? Any() : Addend());
    if (Misses())
      x = graph_.Op("Where", {graph_.Op("Less", {Addend(), Number(1)}), x, Number(-HUGE_VAL)});
    x = Inner(graph_.Op("Softmax", {x}, {{"axis", Misses() ? 2 : 3}}));
    if (Misses()) x = graph_.Op("Where", {graph_.Op("IsNaN", {x}), Number(0), x});
    return graph_.Op("MatMul", {x, Any()});
  }

  std::string DepthwiseBlock() {
    const int64_t wide = shape_[2] < 24 ? 16 : Misses() ? 120 : 128;
    const auto conv = [&](const std::string& x, const Shape& shape, int64_t groups) {
      const std::string y = graph_.Op(
          "Conv", {x, Weights(shape, Product(shape, 1, 4)), Misses() ? "" : Weights({shape[0]})},
          {{"pads", Ints(4, shape[2] / 2)}, {"group", groups}});
      return Pick(0, 1) == 0 ? y : graph_.Op("Clip", {y, Number(0), Number(1.5)});
    };
    const int64_t kernel = Misses() ? 5 : 3;
    const std::string widened = Inner(conv(Recent(), {wide, shape_[1], 1, 1}, 1));
    return conv(Inner(conv(widened, {wide, 1, kernel, kernel}, wide)), {shape_[1], wide, 1, 1}, 1);
  }

  // It ends in a Conv, which what follows may fuse with.
  std::string DeformConv(int64_t kernel) {
    const int64_t channels = shape_[1];
    const int64_t taps = kernel * kernel;
    return graph_.Op("DeformConv",
                     {Recent(), Weights({channels, channels, kernel, kernel}, channels * taps),
                      Weights({shape_[0], 2 * taps, shape_[2], shape_[3]})},
                     {{"pads", Ints(4, kernel / 2)}});
  }

  // Keeps the two lowest frequencies along one axis.
  std::string LowPass() {
    const int64_t axis = Pick(0, 3);
    const std::string spectrum = graph_.Op(
        "DFT", {graph_.Op("Unsqueeze", {Recent(), List(4)}), "", List(axis)}, {{"onesided", 1}});
    const std::string low = graph_.Op("Slice", {spectrum, List(0), List(2), List(axis)});
    const std::string signal =
        graph_.Op("DFT", {low, List(shape_[axis]), List(axis)}, {{"onesided", 1}, {"inverse", 1}});
    return graph_.Op("Squeeze", {signal, List(4)});
  }

  std::string List(int64_t value) { return graph_.Constant(VectorOf(Ints{value})); }

  std::mt19937 random_;
  Shape shape_;
  TestGraph graph_;
  std::vector<std::string> values_;
};

TEST(RandomGraphs, AgreeWithTheUnfusedStockPlan) {
  ForceParallelLoops();
  int count = 300;
  if (const char* text = std::getenv("SLUICE_RANDOM_GRAPHS")) {
    ASSERT_TRUE(absl::SimpleAtoi(text, &count));
  }
  std::map<std::string, int> seen;  // Back ends, kernels, and ops that took in other nodes.
  for (int seed = 0; seed < count; ++seed) {
    const Generator generator(seed);
    const Outcome expected =
        generator.graph().Run({.onednn = false, .threads = 1}, {.fuse = false});
    for (const Placement placement : {Placement::kAuto, Placement::kOneDnn}) {
      if (placement == Placement::kOneDnn && !OneDnnIsOn()) continue;
      const Outcome actual = generator.graph().Run(
          {.placement = placement, .threads = seed % 3 + 1, .inter_op = seed % 2 + 1});
      for (size_t i = 0; i < expected.outputs.size(); ++i) {
        EXPECT_EQ(Difference(expected.outputs[i], actual.outputs[i], 1e-4, 1e-4), "")
            << "seed " << seed;
      }
      for (const NodeReport& step : actual.steps) {
        ++seen[step.backend];
        ++seen[step.kernel];
        if (!step.fused.empty()) ++seen["fused " + step.op];
      }
    }
  }
  for (const char* path : {"fused Conv", "fused MatMul", "fused Gelu", "fused LayerNormalization",
                           "fused Attention", "fused DepthwiseBlock", "Winograd convolution",
                           "computed in place", "fused DeformConv", "fast Fourier transform"}) {
    EXPECT_GT(seen[path], 0) << path;
  }
  EXPECT_EQ(seen["onednn"] > count, OneDnnIsOn());
}

TEST(Fusion, AChainOverViewsIsOnePass) {
  std::mt19937 random(0);
  TestGraph g;
  const std::string x = g.Input(Random({6, 6}, random));
  const auto list = [&](const Ints& values) { return g.Constant(VectorOf(values)); };
  const std::string column =
      g.Op("Expand", {g.Op("Slice", {x, list({2}), list({3}), list({1})}), list({6, 6})});
  const std::string sum = g.Op("Add", {g.Op("Mul", {x, g.Op("Transpose", {x})}), column});
  g.Output(g.Op("Mul", {sum, g.Op("Tanh", {sum})}));
  const Outcome outcome = g.Run({});
  ASSERT_EQ(outcome.steps.size(), 1);
  EXPECT_EQ(outcome.steps[0].fused.size(), 3);
  EXPECT_EQ(Difference(g.Run({}, {.fuse = false}).outputs[0], outcome.outputs[0], 0, 0), "");
}

}  // namespace
}  // namespace sluice
