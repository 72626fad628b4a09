// Weights that are quantised in blocks, against the same weights as floats.

#include "core/elementwise/copy.h"
#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

// From a float for each code to bytes, along the last of two axes.
Tensor Packed(const Tensor& codes, int64_t bits) {
  const int64_t count = codes.shape()[1];
  const auto byte = [&](const Ints& at) {
    double sum = 0;
    for (int64_t i = at[1] * 8 / bits; i < std::min(count, (at[1] + 1) * 8 / bits); ++i)
      sum += std::ldexp(At(codes, {at[0], i}), static_cast<int>(i * bits % 8));
    return sum;
  };
  return AsContiguous(Tabulate({codes.shape()[0], CeilDiv(count * bits, 8)}, byte), DType::kUint8);
}

Tensor Transposed(const Tensor& x) { return ViewOf(x, {Permuted(x.layout(), Ints{1, 0})}); }

// Its tensors are floats, with a row for each column of a product.
struct Weights {
  Weights(std::mt19937& random, int64_t bits, int64_t block, int64_t columns, int64_t depth)
      : bits(bits), block(block), depth(depth), has_zeros(Draw(random, 0, 1) == 1) {
    const auto any_code = [&](const Ints&) { return Draw(random, 0, (1 << bits) - 1); };
    const Shape blocks = {columns, CeilDiv(depth, block)};
    codes = Tabulate({columns, RoundUp(depth, block)}, any_code);
    zeros = has_zeros ? Tabulate(blocks, any_code)
                      : Filled(blocks, static_cast<float>(1 << (bits - 1)));
    scales = Random(blocks, random);
    real = Tabulate({columns, depth}, [&](const Ints& at) {
      const Ints of_block = {at[0], at[1] / block};
      return (At(codes, at) - At(zeros, of_block)) * At(scales, of_block);
    });
  }

  int64_t bits;
  int64_t block;
  int64_t depth;
  bool has_zeros;
  Tensor codes, zeros, scales, real;
};

TestGraph MatMulNBits(const Tensor& a, const Weights& w, int64_t accuracy_level) {
  TestGraph g(1);
  g.Output(g.Op("com.microsoft.MatMulNBits",
                {g.Input(a), g.Constant(Packed(w.codes, w.bits)), g.Constant(w.scales),
                 w.has_zeros ? g.Constant(Packed(w.zeros, w.bits)) : ""},
                {{"K", w.depth},
                 {"N", w.codes.shape()[0]},
                 {"accuracy_level", accuracy_level},
                 {"bits", w.bits},
                 {"block_size", w.block}}));
  return g;
}

class Blocks : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  Weights AnyWeights(int64_t bits) {
    const int64_t block = 16 << Draw(random_, 0, 2);
    const int64_t columns = Draw(random_, 1, 70);
    return {random_, bits, block, columns, Draw(random_, block / 2, 150)};
  }

  std::mt19937 random_{0};
};

TEST_F(Blocks, AProductInFloats) {
  ForEachIsa([&] {
    for (int round = 0; round < 12; ++round) {
      const Weights w = AnyWeights(2 << round % 3);
      const Tensor a = Scrambled({1, Draw(random_, 1, 9), w.depth}, random_);
      const Outcome outcome = MatMulNBits(a, w, 0).Run();
      EXPECT_EQ(outcome.Count("matmul by blocks"), 1);
      EXPECT_EQ(DifferenceFromLargest(Multiplied(a, Transposed(w.real)), outcome.outputs[0], 2e-6),
                "");
    }
  });
}

// Each block of the left operand has 127 as its largest, so rounding changes nothing.
TEST_F(Blocks, SumsOfBytesAreExact) {
  ForEachIsa([&] {
    for (int round = 0; round < 12; ++round) {
      const Weights w = AnyWeights(2 << round % 3);
      const Tensor a = Tabulate({1, Draw(random_, 1, 9), w.depth}, [&](const Ints& at) {
        return at[2] % 16 < 4 ? 127 : Draw(random_, -127, 127);
      });
      Preferring bytes("8-bit matmul by blocks");
      const Outcome outcome = MatMulNBits(a, w, 4).Run({}, {.steering = &bytes});
      if (w.bits < 8) {  // Without VNNI, whole bytes are multiplied as floats.
        EXPECT_EQ(outcome.Count("8-bit matmul by blocks"), 1);
      }
      EXPECT_EQ(DifferenceFromLargest(Multiplied(a, Transposed(w.real)), outcome.outputs[0], 2e-6),
                "");
    }
  });
}

TEST_F(Blocks, RoundingKeepsANan) {
  const Weights w(random_, 4, 32, 5, 64);
  const Tensor a = Filled({2, 64}, 0);
  a.data<float>()[40] = NAN;
  const std::vector<double> values = Values(MatMulNBits(a, w, 4).Run().outputs[0]);
  EXPECT_TRUE(std::isnan(values[0]));
  EXPECT_EQ(values[5], 0);
}

TEST_F(Blocks, WeightsAreNeverExpanded) {
  const Weights w(random_, 4, 32, 256, 512);
  const TestGraph g = MatMulNBits(Random({1, 40, 512}, random_), w, 0);
  const std::unique_ptr<Model> model = g.Load();
  model->Run(g.feeds());
  const CacheStats stats = model->cache_stats();
  EXPECT_LT(stats.packed_weight_bytes + stats.plan_bytes + stats.workspace_bytes, w.real.size());
}

TEST_F(Blocks, DequantizeLinearIntoMatMul) {
  for (int round = 0; round < 8; ++round) {
    const Weights w = AnyWeights(8);
    const Tensor a = Random({1, Draw(random_, 1, 9), w.depth}, random_);
    const auto bytes = [&](const Tensor& x, int64_t rows) {
      const auto element = [&](const Ints& at) { return At(x, {at[1], at[0]}); };
      return AsContiguous(Tabulate({rows, x.shape()[0]}, element), DType::kUint8);
    };
    TestGraph g;
    const std::string weights =
        g.Op("DequantizeLinear",
             {g.Constant(bytes(w.codes, w.depth)), g.Constant(Transposed(w.scales)),
              g.Constant(bytes(w.zeros, w.zeros.shape()[1]))},
             {{"axis", 0}, {"block_size", w.block}});
    g.Output(g.Op("MatMul", {g.Input(a), weights}));
    const Outcome outcome = g.Run();
    EXPECT_EQ(outcome.Count("matmul by blocks"), 1);
    EXPECT_EQ(DifferenceFromLargest(Multiplied(a, Transposed(w.real)), outcome.outputs[0], 2e-6),
              "");
  }
}

TEST_F(Blocks, ATableIsReadByRows) {
  for (int round = 0; round < 9; ++round) {
    const Weights w(random_, 2 << round % 3, 32, 7, 96);
    const Ints rows = {6, 0, -2};
    TestGraph g(1);
    g.Output(g.Op("com.microsoft.GatherBlockQuantized",
                  {g.Constant(Packed(w.codes, w.bits)), g.Input(VectorOf(rows)),
                   g.Constant(w.scales), w.has_zeros ? g.Constant(Packed(w.zeros, w.bits)) : ""},
                  {{"bits", w.bits}, {"block_size", w.block}}));
    const Tensor expected =
        Tabulate({3, 96}, [&](const Ints& at) { return At(w.real, {7 + rows[at[0]], at[1]}); });
    EXPECT_EQ(Difference(expected, g.Run().outputs[0], 1e-6, 0), "");
  }
}

}  // namespace
}  // namespace sluice
