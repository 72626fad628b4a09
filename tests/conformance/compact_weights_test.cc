// Large weights of half precision or of 8 bits stay that size, in each way that files spell them.

#include "core/elementwise/copy.h"
#include "core/graph/onnx_types.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

class CompactWeights : public testing::TestWithParam<DType> {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  // Returns the float32 value, and sets `real_`. Bytes have a scale for each place along `axis`, or
  // now and then just one.
  std::string Stored(const Shape& shape, int64_t axis) {
    const DType dtype = GetParam();
    stored_bytes_ = BytesOf(dtype, shape);
    if (kHalves.contains(dtype)) {
      const Tensor stored = AsContiguous(RandomFilters(shape, random_), dtype);
      real_ = AsContiguous(stored, DType::kFloat32);
      return g_.Op("Cast", {g_.Constant(stored)}, {{"to", OnnxCode(DType::kFloat32)}});
    }
    const auto bytes = [&](const Shape& of) {
      return Tabulate(of, [&](const Ints&) {
        return Draw(random_, 0, 255) - (dtype == DType::kInt8 ? 128 : 0);
      });
    };
    const Shape varies = {Draw(random_, 0, 2) == 0 ? 1 : shape[axis]};
    const Tensor values = bytes(shape);
    const Tensor zeros = bytes(varies);
    const Tensor scales = Tabulate(
        varies, [&](const Ints&) { return static_cast<double>(Draw(random_, 50, 200)) / 2e5; });
    real_ = Tabulate(shape, [&](const Ints& at) {
      return (At(values, at) - At(zeros, {at[axis]})) * At(scales, {at[axis]});
    });
    return g_.Op("DequantizeLinear",
                 {g_.Constant(AsContiguous(values, dtype)), g_.Constant(scales),
                  g_.Constant(AsContiguous(zeros, dtype))},
                 {{"axis", axis}});
  }

  // With the rates of each class, and oneDNN wherever it will go. Then a new graph begins.
  void Check(const Tensor& expected) {
    const auto check = [&](const SessionOptions& options, CpuClass cpu) {
      const std::unique_ptr<Model> model = g_.Load(options, {.cpu = cpu});
      const Outcome outcome = Observe(*model, g_.feeds());
      EXPECT_EQ(Difference(expected, outcome.outputs[0], 1e-5, 3e-5), "");
      const int64_t packed = model->cache_stats().packed_weight_bytes;
      EXPECT_GE(packed, stored_bytes_);
      EXPECT_LT(packed, stored_bytes_ * 3 / 2);
    };
    ForEachIsa([&] { check({.threads = 1}, CpuClass::kAvx2); });
    for (const CpuClass cpu : kCpuClasses) check(Forced(), cpu);
    g_ = TestGraph();
  }

  TestGraph g_;
  Tensor real_;
  int64_t stored_bytes_ = 0;
  std::mt19937 random_{9};
};

TEST_P(CompactWeights, DenseLayers) {
  for (int index = 0; index < 6; ++index) {
    const int64_t columns = Draw(random_, 330, 360);
    const Tensor a = Scrambled({1, Draw(random_, 1, 8), 200}, random_);
    const bool transposed = index % 3 != 0;
    std::string w = transposed ? Stored({columns, 200}, 0) : Stored({200, columns}, 1);
    if (transposed) real_ = ViewOf(real_, {Permuted(real_.layout(), Ints{1, 0})});
    if (index % 3 == 1) w = g_.Op("Transpose", {w});
    const std::string y = index % 3 == 2 ? g_.Op("Gemm", {g_.Input(a), w}, {{"transB", 1}})
                                         : g_.Op("MatMul", {g_.Input(a), w});
    Check(WithEpilogue(random_, g_, y, Multiplied(a, real_)));
  }
}

TEST_P(CompactWeights, Convolutions) {
  const Tensor x = Scrambled({1, 64, 4, 5}, random_);
  const Ints pads = {1, 0, 0, 1};
  const std::string y = g_.Op("Conv", {g_.Input(x), Stored({124, 64, 3, 3}, 0)},
                              {{"pads", pads}, {"strides", Ints(2, 2)}});
  Check(WithEpilogue(random_, g_, y, Convolved(x, real_, pads, 2)));
}

TEST_P(CompactWeights, WinogradTransformsWhatTheyStandFor) {
  const Tensor x = Random({1, 96, 6, 6}, random_);
  g_.Output(g_.Op("Conv", {g_.Input(x), Stored({80, 96, 3, 3}, 0)}));
  Preferring steering("Winograd convolution");
  ForEachIsa([&] {
    const Outcome outcome = g_.Run({}, {.steering = &steering});
    EXPECT_EQ(outcome.Count("Winograd convolution"), 1);
    EXPECT_EQ(DifferenceFromLargest(Convolved(x, real_, Ints(4), 1), outcome.outputs[0], 2e-5), "");
  });
}

TEST_P(CompactWeights, ALookupWidensTheRowsThatItTakes) {
  for (const int64_t axis : {0, 1, 0, 1}) {
    const Tensor rows = Floats({2, 2}, {699, 0, 5, -1});
    g_.Output(
        g_.Op("Gather", {Stored({700, 100}, axis), g_.Input(AsContiguous(rows, DType::kInt64))}));
    const Tensor expected = Tabulate({2, 2, 100}, [&](const Ints& at) {
      return At(real_, {static_cast<int64_t>(At(rows, {at[0], at[1]})) + 700, at[2]});
    });
    const Outcome outcome = std::exchange(g_, TestGraph()).Run();
    EXPECT_EQ(Difference(expected, outcome.outputs[0], 0, 0), "");
    EXPECT_THAT(outcome.steps,
                testing::Contains(testing::AllOf(
                    testing::Field(&NodeReport::precision, Name(GetParam())),
                    testing::Field(&NodeReport::output_bytes, 400 * SizeOf(GetParam())))));
  }
}

INSTANTIATE_TEST_SUITE_P(Stored, CompactWeights,
                         testing::Values(DType::kFloat16, DType::kBFloat16, DType::kInt8,
                                         DType::kUint8));

TEST(HalfPrecisionModel, KeepsItsWeightsAtTheirSize) {
  for (const DType dtype : kHalves.members()) {
    TestGraph g;
    const Tensor w = AsContiguous(Filled({256, 256}, 0.5), dtype);
    g.Output(g.Op("MatMul", {g.Input(AsContiguous(Filled({3, 256}, 2), dtype)), g.Constant(w)}));
    for (const CpuClass cpu : kCpuClasses) {
      const std::unique_ptr<Model> model = g.Load(
          {.placement = Placement::kOneDnn, .precision = Precision::kBFloat16}, {.cpu = cpu});
      EXPECT_THAT(Values(model->Run(g.feeds())[0]), testing::Each(256));
      EXPECT_EQ(model->forms_made(), 1);
      model->Trim();  // Which leaves only a form that stands in for the weight.
      EXPECT_EQ(model->cache_stats().packed_weight_bytes, BytesOf(w.layout()));
    }
  }
}

}  // namespace
}  // namespace sluice
