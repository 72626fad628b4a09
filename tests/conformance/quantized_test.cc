// Each form of quantised layer, against plain loops over the numbers that its bytes stand for.

#include <cmath>
#include <numeric>

#include "core/elementwise/copy.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

using Names = std::vector<std::string>;

// A quantised value of the graph, and what it stands for.
struct Stored {
  std::string values;
  std::string scale;
  std::string zero;
  Tensor scales;
  Tensor zeros;
  Tensor centred;  // The values less their zero points.
  Tensor real;

  Names names() const { return {values, scale, zero}; }
};

// The scale and zero point of a result, and the values that should be stored.
struct Target {
  std::string scale;
  std::string zero;
  Tensor expected;
};

Names Join(std::initializer_list<Names> lists) {
  Names all;
  for (const Names& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Tensor Mapped(const Tensor& x, absl::FunctionRef<double(double, const Ints&)> change) {
  return Tabulate(x.shape(), [&](const Ints& at) { return change(At(x, at), at); });
}

double Least(DType dtype) { return dtype == DType::kInt8 ? -128 : 0; }

class Quantized : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  bool Coin() { return Draw(random_, 0, 1) == 1; }
  DType AnyByte() { return Coin() ? DType::kInt8 : DType::kUint8; }

  // Most lie at the ends of the range, where a sum of two products overflows 16 bits.
  Tensor Bytes(const Shape& shape, DType dtype) {
    return Tabulate(shape, [&](const Ints&) {
      return Least(dtype) +
             std::clamp<double>(static_cast<double>(Draw(random_, -200, 455)), 0, 255);
    });
  }

  // `varies` is the shape of the scales, as they broadcast against the values.
  Stored Store(const Shape& shape, DType dtype, bool constant, const Shape& varies = {}) {
    const Tensor values = Bytes(shape, dtype);
    const Tensor zeros = constant && (Coin() || usual_types_)
                             ? Filled(varies, static_cast<float>(Least(dtype) + 128))
                             : Bytes(varies, dtype);
    const Tensor scales = Tabulate(
        varies, [&](const Ints&) { return static_cast<double>(Draw(random_, 50, 200)) / 1e4; });
    const auto flat = [&](const Tensor& x, DType type) {
      return g_.Constant(ViewOf(AsContiguous(x, type),
                                {Contiguous(type, varies.empty() ? Shape() : Shape{x.size()})}));
    };
    const Tensor centred =
        Mapped(values, [&](double x, const Ints& at) { return x - At(zeros, at); });
    const Tensor stored = AsContiguous(values, dtype);
    return {constant ? g_.Constant(stored) : g_.Input(stored),
            flat(scales, DType::kFloat32),
            flat(zeros, dtype),
            scales,
            AsContiguous(zeros, dtype),
            centred,
            Mapped(centred, [&](double x, const Ints& at) { return x * At(scales, at); })};
  }

  Stored Activations(const Shape& shape, DType dtype) { return Store(shape, dtype, false); }

  Stored Weights(const Shape& shape, int64_t axis) {
    Shape varies(shape.size(), 1);
    varies[axis] = shape[axis];
    return Store(shape, usual_types_ ? DType::kInt8 : AnyByte(), true, Coin() ? varies : Shape());
  }

  std::string Dequantize(const Stored& x, int64_t axis = 0) {
    return g_.Op("DequantizeLinear", x.names(), {{"axis", axis}});
  }

  // The largest values saturate.
  Target TargetFor(const Tensor& real, DType dtype) {
    double largest = 1e-3;
    for (const double x : Values(real)) largest = std::max(largest, std::abs(x));
    const auto scale = static_cast<float>(largest / 150.3);
    const double zero = Least(dtype) + static_cast<double>(Draw(random_, 100, 150));
    const Tensor steps = Mapped(real, [&](double x, const Ints&) {
      return std::clamp(std::nearbyint(x / scale) + zero, Least(dtype), Least(dtype) + 255);
    });
    return {g_.Constant(Filled({}, scale)),
            g_.Constant(AsContiguous(Filled({}, static_cast<float>(zero)), dtype)),
            AsContiguous(steps, dtype)};
  }

  void QuantizeAndCheck(const std::string& value, const Tensor& real, DType dtype,
                        std::string_view kernel) {
    const Target target = TargetFor(real, dtype);
    Check(g_.Op("QuantizeLinear", {value, target.scale, target.zero}), target.expected, kernel);
  }

  // The graph must run as that one kernel. Then a new graph begins.
  void Check(const std::string& output, const Tensor& expected, std::string_view kernel) {
    g_.Output(output);
    Preferring steering(kernel);
    ForEachIsa([&] {
      for (const int threads : {1, 3}) {
        Outcome outcome = g_.Run({.onednn = false, .threads = threads}, {.steering = &steering});
        std::erase_if(outcome.steps, [](const NodeReport& step) { return step.op == "Copy"; });
        EXPECT_THAT(outcome.steps, ElementsAre(Field(&NodeReport::kernel, kernel)));
        EXPECT_THAT(outcome.steps, Each(Field(&NodeReport::precision, "int8")));
        EXPECT_EQ(Mismatch(expected, outcome.outputs[0]), "") << kernel;
      }
    });
    const Outcome forced = g_.Run();
    EXPECT_EQ(Mismatch(expected, forced.outputs[0]), "") << kernel << ", or oneDNN's";
    taken_by_onednn_ += std::ranges::count(forced.steps, "onednn", &NodeReport::backend);
    g_ = TestGraph();
  }

  // Sums are exact. A byte may be a step off, but only where its number is all but halfway.
  static std::string Mismatch(const Tensor& expected, const Tensor& actual) {
    if (SizeOf(expected.dtype()) == 4) return DifferenceFromLargest(expected, actual, 2e-6);
    if (expected.dtype() != actual.dtype()) return "the types differ";
    const auto wide = [](const Tensor& x) { return AsContiguous(x, DType::kFloat32); };
    if (std::string far = Difference(wide(expected), wide(actual), 0, 1); !far.empty()) return far;
    const std::vector<double> a = Values(expected);
    const std::vector<double> b = Values(actual);
    const size_t off = std::inner_product(a.begin(), a.end(), b.begin(), size_t{0}, std::plus(),
                                          std::not_equal_to());
    return off <= 1 + a.size() / 100 ? "" : absl::StrCat(off, " of ", a.size(), " are a step off");
  }

  struct Convolution {
    Stored x;
    Stored w;
    Attributes attributes;
    Tensor sums;
    Tensor real;
    std::string_view kernel;
  };

  Convolution AnyConvolution() {
    const bool depthwise = Draw(random_, 0, 2) == 0;
    const int64_t groups = depthwise ? Draw(random_, 2, 70) : Draw(random_, 1, 2);
    const int64_t inputs = depthwise ? 1 : Coin() ? 4 * Draw(random_, 1, 5) : Draw(random_, 2, 9);
    const int64_t outputs = depthwise ? 1 : Draw(random_, 1, 80);
    const int64_t side = Draw(random_, 1, depthwise ? 5 : 3);
    const int64_t stride = Draw(random_, 1, 2);
    const Ints pads = AnyPads(random_, side / 2 + 1);
    Stored x = Activations(
        {Draw(random_, 1, 2), groups * inputs, Draw(random_, side, 6), Draw(random_, side, 13)},
        usual_types_ ? DType::kUint8 : AnyByte());
    Stored w = Weights({groups * outputs, inputs, side, side}, 0);
    Tensor sums = Convolved(x.centred, w.centred, pads, stride);
    Tensor real = Convolved(x.real, w.real, pads, stride);
    return {std::move(x),
            std::move(w),
            {{"group", groups}, {"pads", pads}, {"strides", Ints(2, stride)}},
            std::move(sums),
            std::move(real),
            depthwise ? "8-bit depthwise convolution" : "8-bit convolution"};
  }

  std::pair<Stored, Stored> AnyMatrices(DType left) {
    const int64_t depth = Coin() ? 4 * Draw(random_, 1, 20) : Draw(random_, 1, 70);
    Stored a = Activations({Draw(random_, 1, 2), Draw(random_, 1, 30), depth}, left);
    return {std::move(a), Weights({depth, Draw(random_, 1, 140)}, 1)};
  }

  TestGraph g_;
  bool usual_types_ = false;
  int64_t taken_by_onednn_ = 0;
  std::mt19937 random_{12};
};

TEST_F(Quantized, IntegerProductsAreExactOverTheWholeRangeOfBytes) {
  for (int index = 0; index < 16; ++index) {
    const auto [a, b] = AnyMatrices(AnyByte());
    const std::string zero = index % 2 == 0 ? a.zero : g_.Input(a.zeros);
    Check(g_.Op("MatMulInteger", {a.values, b.values, zero, b.zero}),
          AsContiguous(Multiplied(a.centred, b.centred), DType::kInt32), "8-bit matmul");
    const Convolution c = AnyConvolution();
    Check(g_.Op("ConvInteger", {c.x.values, c.w.values, c.x.zero, c.w.zero}, c.attributes),
          AsContiguous(c.sums, DType::kInt32), c.kernel);
  }
}

TEST_F(Quantized, ConvolutionBetweenItsConversionsIsOneStep) {
  for (int index = 0; index < 24; ++index) {
    const Convolution c = AnyConvolution();
    const Tensor bias = Random({c.real.shape()[1]}, random_);
    std::string y =
        g_.Op("Conv", {Dequantize(c.x), Dequantize(c.w), g_.Constant(bias)}, c.attributes);
    const bool clamps = Coin();
    if (clamps) y = g_.Op("Relu", {y});
    const Tensor real = Mapped(c.real, [&](double x, const Ints& at) {
      return std::max(x + At(bias, {at[1]}), clamps ? 0 : -HUGE_VAL);
    });
    index % 4 == 0 ? Check(y, real, c.kernel) : QuantizeAndCheck(y, real, AnyByte(), c.kernel);
  }
}

// Its kernels take the usual types alone, which the tests of every type seldom draw.
TEST_F(Quantized, OneDnnTakesUnsignedValuesAndSymmetricWeightsIfItHasVnni) {
  constexpr int kLayers = 40;
  usual_types_ = true;
  for (int index = 0; index < kLayers / 2; ++index) {
    const Convolution c = AnyConvolution();
    const Tensor bias = Random({c.real.shape()[1]}, random_);
    const std::string y =
        g_.Op("Relu",
              {g_.Op("Conv", {Dequantize(c.x), Dequantize(c.w), g_.Constant(bias)}, c.attributes)});
    const Tensor real = Mapped(
        c.real, [&](double x, const Ints& at) { return std::max(x + At(bias, {at[1]}), 0.0); });
    index % 4 == 0 ? Check(y, real, c.kernel) : QuantizeAndCheck(y, real, AnyByte(), c.kernel);

    const auto [a, b] = AnyMatrices(DType::kUint8);
    QuantizeAndCheck(g_.Op("MatMul", {Dequantize(a), Dequantize(b, 1)}), Multiplied(a.real, b.real),
                     AnyByte(), "8-bit matmul");
  }
  if (OneDnnIsOn() && ThisCpuClass() >= CpuClass::kAvx512Bf16) {
    EXPECT_GT(taken_by_onednn_, kLayers / 2) << "all but windows that lie in the padding";
  }
}

TEST_F(Quantized, WeightsThatOneDnnHoldsAreRestoredForAnotherKernel) {
  usual_types_ = true;
  const Stored a = Activations({1, 3, 150}, DType::kUint8);
  const Stored b = Weights({150, 130}, 1);
  g_.Output(g_.Op("MatMul", {Dequantize(a), Dequantize(b, 1)}));
  g_.Output(g_.Op("MatMulInteger", {a.values, b.values, a.zero}));
  const Outcome outcome = g_.Run();
  EXPECT_EQ(Mismatch(Multiplied(a.real, b.real), outcome.outputs[0]), "");
  EXPECT_EQ(Values(Multiplied(a.centred, b.centred)), Values(outcome.outputs[1]));
}

TEST_F(Quantized, QLinearConvAddsItsBiasToTheSums) {
  for (int index = 0; index < 12; ++index) {
    const Convolution c = AnyConvolution();
    const Tensor bias =
        Tabulate({c.real.shape()[1]}, [&](const Ints&) { return Draw(random_, -30000, 30000); });
    const Target y = TargetFor(Mapped(c.real,
                                      [&](double x, const Ints& at) {
                                        return x + At(bias, {at[1]}) * At(c.x.scales, {}) *
                                                       At(c.w.scales, {at[1], 0, 0, 0});
                                      }),
                               AnyByte());
    Check(g_.Op("QLinearConv",
                Join({c.x.names(),
                      c.w.names(),
                      {y.scale, y.zero, g_.Constant(AsContiguous(bias, DType::kInt32))}}),
                c.attributes),
          y.expected, c.kernel);
  }
}

TEST_F(Quantized, MatMulInEachStaticForm) {
  for (int index = 0; index < 24; ++index) {
    auto [a, b] = AnyMatrices(AnyByte());
    if (index % 4 == 3)
      b = Activations({a.real.shape()[0], b.real.shape()[0], b.real.shape()[1]}, AnyByte());
    const Tensor real = Multiplied(a.real, b.real);
    if (index % 4 == 0) {
      const Target y = TargetFor(real, AnyByte());
      Check(g_.Op("QLinearMatMul", Join({a.names(), b.names(), {y.scale, y.zero}})), y.expected,
            "8-bit matmul");
    } else if (index % 4 == 1) {
      Check(g_.Op("com.microsoft.MatMulIntegerToFloat",
                  {a.values, b.values, a.scale, b.scale, a.zero, b.zero}),
            real, "8-bit matmul");
    } else {
      QuantizeAndCheck(g_.Op("MatMul", {Dequantize(a), Dequantize(b, 1)}), real, AnyByte(),
                       "8-bit matmul");
    }
  }
}

TEST_F(Quantized, DynamicMatMulIsOneStepWithItsScalingAndBias) {
  for (int index = 0; index < 8; ++index) {
    // Numbers that span the bytes in steps of a power of two are quantised without loss.
    const Tensor steps = Bytes({2, Draw(random_, 1, 20), Draw(random_, 2, 70)}, DType::kUint8);
    steps.data<float>()[0] = 0;
    steps.data<float>()[1] = 255;
    const auto zero = static_cast<double>(Draw(random_, 0, 255));
    const Tensor x = Mapped(steps, [&](double step, const Ints&) { return (step - zero) / 32; });
    const Stored b = Weights({x.shape()[2], Draw(random_, 1, 90)}, 1);
    const Tensor bias = Random({b.real.shape()[1]}, random_);
    std::string y;
    if (index % 2 == 0) {
      const Names a = g_.MultiOp("DynamicQuantizeLinear", {g_.Input(x)}, 3);
      y = g_.Op("Cast", {g_.Op("MatMulInteger", {a[0], b.values, a[2], b.zero})}, {{"to", 1}});
      y = g_.Op("Add", {g_.Constant(bias), g_.Op("Mul", {y, g_.Op("Mul", {a[1], b.scale})})});
    } else {
      y = g_.Op("com.microsoft.DynamicQuantizeMatMul",
                Join({{g_.Input(x)}, b.names(), {g_.Constant(bias)}}));
    }
    Check(y,
          Mapped(Multiplied(x, b.real),
                 [&](double sum, const Ints& at) { return sum + At(bias, at); }),
          "dynamic 8-bit matmul");
  }
}

TEST_F(Quantized, SumInEitherForm) {
  for (int index = 0; index < 8; ++index) {
    const DType dtype = AnyByte();
    const Shape shape = {2, Draw(random_, 1, 9), Draw(random_, 1, 40)};
    const Stored a = Activations(shape, dtype);
    const Stored b = Activations(shape, dtype);
    const Tensor sum = Mapped(a.real, [&](double x, const Ints& at) { return x + At(b.real, at); });
    if (index % 2 == 0) {
      const Target y = TargetFor(sum, dtype);
      Check(g_.Op("com.microsoft.QLinearAdd", Join({a.names(), b.names(), {y.scale, y.zero}})),
            y.expected, "8-bit sum");
    } else {
      QuantizeAndCheck(g_.Op("Relu", {g_.Op("Add", {Dequantize(a), Dequantize(b)})}),
                       Mapped(sum, [](double x, const Ints&) { return std::max(x, 0.0); }), dtype,
                       "8-bit sum");
    }
  }
}

TEST_F(Quantized, AnActivationIsLookedUp) {
  for (const DType dtype : {DType::kInt8, DType::kUint8}) {
    const Stored x = Activations({3, 211}, dtype);
    QuantizeAndCheck(g_.Op("Sigmoid", {Dequantize(x)}),
                     Mapped(x.real, [](double v, const Ints&) { return 1 / (1 + std::exp(-v)); }),
                     dtype, "table of bytes");
  }
}

TEST_F(Quantized, Pools) {
  for (int index = 0; index < 18; ++index) {
    const DType dtype = AnyByte();
    const int64_t channels = Draw(random_, 1, 100);
    const Stored x = Activations({2, channels, Draw(random_, 3, 5), Draw(random_, 3, 11)}, dtype);
    const Shape& in = x.real.shape();
    const Ints pads = AnyPads(random_, 1);
    const int64_t stride = Draw(random_, 1, 2);
    const Attributes window = {
        {"kernel_shape", Ints{3, 3}}, {"pads", pads}, {"strides", Ints(2, stride)}};
    const Tensor ones = Filled({channels, 1, 3, 3}, 1);
    const Tensor counts = Convolved(Filled(in, 1), ones, pads, stride);
    if (index % 3 == 0) {
      const Tensor mean = Mapped(Convolved(x.real, ones, pads, stride),
                                 [&](double sum, const Ints& at) { return sum / At(counts, at); });
      QuantizeAndCheck(g_.Op("AveragePool", {Dequantize(x)}, window), mean, dtype,
                       "8-bit average pool");
    } else if (index % 3 == 1) {
      const Target y = TargetFor(Tabulate({2, channels, 1, 1},
                                          [&](const Ints& at) {
                                            double sum = 0;
                                            for (int64_t i = 0; i < in[2] * in[3]; ++i)
                                              sum +=
                                                  At(x.real, {at[0], at[1], i / in[3], i % in[3]});
                                            return sum / static_cast<double>(in[2] * in[3]);
                                          }),
                                 dtype);
      Check(g_.Op("com.microsoft.QLinearGlobalAveragePool", Join({x.names(), {y.scale, y.zero}})),
            y.expected, "8-bit average pool");
    } else {
      const Tensor stored = AsContiguous(g_.feeds().at(x.values), DType::kFloat32);
      const Tensor most = Tabulate(counts.shape(), [&](const Ints& at) {
        float best = -INFINITY;
        for (int64_t tap = 0; tap < 9; ++tap) {
          const int64_t row = std::clamp<int64_t>(at[2] * stride + tap / 3 - pads[0], 0, in[2] - 1);
          const int64_t column =
              std::clamp<int64_t>(at[3] * stride + tap % 3 - pads[1], 0, in[3] - 1);
          best = std::max(best, At(stored, {at[0], at[1], row, column}));
        }
        return best;
      });
      Check(g_.Op("QuantizeLinear", {g_.Op("MaxPool", {Dequantize(x)}, window), x.scale, x.zero}),
            AsContiguous(most, dtype), "8-bit max pool");
    }
  }
}

// Small models, with their expected values written out.
class QuantizedCases : public testing::Test {
 protected:
  std::string Bytes(const Shape& shape, const std::vector<float>& values) {
    return g_.Input(AsContiguous(Floats(shape, values), DType::kUint8));
  }

  Names Steps(float scale, float zero) {
    return {g_.Constant(Filled({}, scale)),
            g_.Constant(AsContiguous(Filled({}, zero), DType::kUint8))};
  }

  std::vector<double> Result(const std::string& op, const Names& inputs,
                             Attributes attributes = {}) {
    g_.Output(g_.Op(op, inputs, std::move(attributes)));
    return Values(g_.Run({}).outputs.back());
  }

  std::string Refusal(const std::string& op, const Names& inputs) {
    return std::string(Catching([&] { Result(op, inputs); }).message());
  }

  TestGraph g_;
};

TEST_F(QuantizedCases, ScalesFarApartLoseNoAddend) {
  for (const float large : {1e8F, 3e38F}) {
    EXPECT_THAT(Result("com.microsoft.QLinearAdd", Join({{Bytes({3}, {99, 100, 101})},
                                                         Steps(large, 100),
                                                         {Bytes({3}, {7, 7, 7})},
                                                         Steps(0.5, 0),
                                                         Steps(0.25, 1)})),
                ElementsAre(0, 15, 255));
  }
}

TEST_F(QuantizedCases, ATinyScaleSaturatesAllButZero) {
  EXPECT_THAT(Result("QLinearMatMul", Join({{Bytes({3, 1}, {1, 2, 3})},
                                            Steps(100, 2),
                                            {Bytes({1, 1}, {5})},
                                            Steps(100, 0),
                                            Steps(1e-30F, 9)})),
              ElementsAre(0, 9, 255));
}

TEST_F(QuantizedCases, QLinearAveragePoolCountsWhatCeilModeAdds) {
  EXPECT_THAT(Result("com.microsoft.QLinearAveragePool",
                     Join({{Bytes({1, 1, 3}, {100, 100, 100})}, Steps(1, 0), Steps(1, 0)}),
                     {{"kernel_shape", Ints{2}},
                      {"strides", Ints{2}},
                      {"ceil_mode", 1},
                      {"count_include_pad", 1}}),
              ElementsAre(100, 50));
}

TEST_F(QuantizedCases, QGemmTransposesAndAddsInStepsOfTheSums) {
  EXPECT_THAT(Result("com.microsoft.QGemm",
                     Join({{Bytes({1, 2}, {3, 5})},
                           Steps(0.5, 1),
                           {Bytes({2, 2}, {1, 2, 3, 4})},
                           Steps(2, 0),
                           {g_.Constant(AsContiguous(Floats({2}, {10, -2}), DType::kInt32))},
                           Steps(4, 7)}),
                     {{"transB", 1}, {"alpha", 2.0F}}),
              ElementsAre(17, 17));
}

TEST_F(QuantizedCases, TheRestOfTheQLinearFamily) {
  const Names x = Join({{Bytes({1, 2}, {6, 14})}, Steps(0.5, 10)});  // -2 and 2.
  const Names y = Join({{Bytes({1, 2}, {3, 4})}, Steps(1, 0)});
  const std::string domain = "com.microsoft.QLinear";
  EXPECT_THAT(Result(domain + "Mul", Join({x, y, Steps(2, 10)})), ElementsAre(7, 14));
  EXPECT_THAT(Result(domain + "LeakyRelu", Join({x, Steps(0.25, 10)}), {{"alpha", 0.5F}}),
              ElementsAre(6, 18));
  EXPECT_THAT(Result(domain + "Sigmoid", Join({x, Steps(0.01F, 0)})), ElementsAre(12, 88));
  EXPECT_THAT(Result(domain + "Softmax", Join({y, Steps(0.01F, 0)}), {{"opset", 13}}),
              ElementsAre(27, 73));
  EXPECT_THAT(Result(domain + "Concat", Join({Steps(0.5, 10), x, y}), {{"axis", 1}}),
              ElementsAre(6, 14, 16, 18));
  const std::string first = g_.Input(AsContiguous(Floats({2}, {1, 0}), DType::kBool));
  EXPECT_THAT(Result(domain + "Where", Join({{first}, x, y, Steps(1, 5)})), ElementsAre(3, 9));
}

TEST_F(QuantizedCases, ScalesOfTheWrongLengthAreNamed) {
  const std::string two = g_.Constant(Filled({2}, 1));
  const Names a = Join({{Bytes({1, 1}, {1})}, Steps(1, 0)});
  const TestGraph before = g_;
  EXPECT_THAT(Refusal("QLinearMatMul", Join({a, a, {two, a[2]}})), HasSubstr("y_scale"));
  g_ = before;
  const std::string weights = g_.Constant(AsContiguous(Filled({1, 3}, 1), DType::kInt8));
  EXPECT_THAT(
      Refusal("MatMul", {g_.Op("DequantizeLinear", a), g_.Op("DequantizeLinear", {weights, two})}),
      HasSubstr("(DequantizeLinear): a scale or zero point of shape [2] does not suit"));
}

}  // namespace
}  // namespace sluice
