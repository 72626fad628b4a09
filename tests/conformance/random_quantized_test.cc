// Random QDQ graphs, against the plan that dequantises everything. Their scales are powers of two,
// so float32 is exact too, and the two must agree to the bit.

#include <cmath>
#include <map>

#include "core/elementwise/copy.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

// Every value is [n, c, s, s], so that any two combine.
class Generator {
 public:
  explicit Generator(int seed)
      : random_(seed), channels_(Pick(1, 20)), side_(Pick(1, 6)), steps_(AnySteps()) {
    values_.push_back(
        RoundTrip(graph_.Input(Scrambled({Pick(1, 2), channels_, side_, side_}, random_))));
    for (int64_t nodes = Pick(2, 8); nodes > 0; --nodes) {
      std::string result = Layer();
      if (Rarely()) result = graph_.Op("Relu", {result});
      if (Rarely()) graph_.Output(result);  // A second reader, which must stop a fusion.
      values_.push_back(RoundTrip(result));
    }
    graph_.Output(values_.back());
  }

  const TestGraph& graph() const { return graph_; }

 private:
  struct Steps {
    std::string scale;
    std::string zero;
  };

  int64_t Pick(int64_t least, int64_t most) { return Draw(random_, least, most); }
  bool Rarely() { return Pick(0, 5) == 0; }
  std::string Any() { return values_[Pick(0, std::ssize(values_) - 1)]; }

  std::string Whole(const Shape& shape, DType dtype, int64_t least, int64_t most) {
    return graph_.Constant(
        AsContiguous(Tabulate(shape, [&](const Ints&) { return Pick(least, most); }), dtype));
  }

  std::string Scales(const Shape& shape, int64_t least_power, int64_t most_power) {
    return graph_.Constant(
        Tabulate(shape, [&](const Ints&) { return std::exp2(Pick(least_power, most_power)); }));
  }

  Steps AnySteps() {
    return {Scales({}, -5, -4),
            Rarely() ? Whole({}, DType::kUint8, 100, 140) : Whole({}, DType::kInt8, -20, 20)};
  }

  // Often in the steps of the last one, as the quantiser does around ops that only select.
  std::string RoundTrip(const std::string& x) {
    if (Pick(0, 1) == 0) steps_ = AnySteps();
    const std::string stored = graph_.Op("QuantizeLinear", {x, steps_.scale, steps_.zero});
    if (Rarely()) graph_.Output(stored);
    return graph_.Op("DequantizeLinear", {stored, steps_.scale, steps_.zero});
  }

  // Scaled along any axis, of which only one suits a kernel.
  std::string Weights(const Shape& shape, int64_t usual_axis) {
    const int64_t axis = Rarely() ? Pick(0, std::ssize(shape) - 1) : usual_axis;
    const Shape varies = Rarely() ? Shape() : Shape{shape[axis]};
    return graph_.Op("DequantizeLinear",
                     {Whole(shape, DType::kInt8, -15, 15), Scales(varies, -6, -5),
                      Rarely() ? Whole(varies, DType::kInt8, -3, 3) : ""},
                     {{"axis", axis}});
  }

  std::string Layer() {
    const std::string x = Rarely() ? Any() : values_.back();
    const int64_t kernel = Pick(0, 1) * 2 + 1;
    Attributes window = {{"kernel_shape", Ints(2, kernel)}, {"pads", Ints(4, kernel / 2)}};
    switch (Pick(0, 7)) {
      case 0:
        return graph_.Op(
            "Conv",
            {x, Weights({channels_, channels_, kernel, kernel}, 0), Weights({channels_}, 0)},
            window);
      case 1:
        window.emplace_back("group", channels_);
        return graph_.Op(
            "Add",
            {graph_.Op("Conv", {x, Weights({channels_, 1, kernel, kernel}, 0)}, window), Any()});
      case 2:
        return graph_.Op("MatMul", {x, Rarely() ? Any() : Weights({side_, side_}, 1)});
      case 3:
        return graph_.Op("Add", {x, Any()});
      case 4:
        return graph_.Op("MaxPool", {x}, window);
      case 5:
        return graph_.Op("Transpose", {x}, {{"perm", Ints{0, 1, 3, 2}}});
      case 6:
        return graph_.Op("Abs", {x});
      default:
        return graph_.Op("Slice", {RoundTrip(graph_.Op("Concat", {x, Any()}, {{"axis", 1}})),
                                   List(1), List(channels_ + 1), List(1)});
    }
  }

  std::string List(int64_t only) { return graph_.Constant(VectorOf(Ints{only})); }

  std::mt19937 random_;
  TestGraph graph_;
  int64_t channels_;
  int64_t side_;
  Steps steps_;
  std::vector<std::string> values_;
};

TEST(RandomQuantizedGraphs, AgreeWithThePlanThatDequantisesEverything) {
  ForceParallelLoops();
  std::map<std::string, int> seen;
  for (int seed = 0; seed < 200; ++seed) {
    const Generator generator(seed);
    const Outcome expected =
        generator.graph().Run({.onednn = false, .threads = 1}, {.fuse = false});
    const Outcome actual = generator.graph().Run({.threads = seed % 3 + 1});
    for (size_t i = 0; i < expected.outputs.size(); ++i)
      EXPECT_EQ(Difference(expected.outputs[i], actual.outputs[i], 0, 0), "") << "seed " << seed;
    for (const NodeReport& step : actual.steps) ++seen[step.kernel];
  }
  for (const char* kernel : {"8-bit convolution", "8-bit depthwise convolution", "8-bit matmul",
                             "8-bit sum", "8-bit max pool", "table of bytes"}) {
    EXPECT_GT(seen[kernel], 0) << kernel;
  }
}

}  // namespace
}  // namespace sluice
