// The kernels for special cases, as `auto` places them, against the plainest loops.

#include <cmath>

#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

class FastProducts : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  // Scaled so that sums stay near 1.
  Tensor Weights(const Shape& shape) {
    Tensor weights = Random(shape, random_);
    for (float& value : weights.values<float>())
      value /= std::sqrt(static_cast<float>(Product(shape, 1, 4)));
    return weights;
  }

  static void Check(const TestGraph& g, const Tensor& expected, std::string_view kernel,
                    SessionOptions options = {}) {
    ForEachIsa([&] {
      for (const int threads : {1, 3}) {
        options.threads = threads;
        const Outcome outcome = g.Run(options);
        EXPECT_EQ(Difference(expected, outcome.outputs[0], 1e-5, 2e-5), "");
        EXPECT_EQ(outcome.Count(kernel), 1);
      }
    });
  }

  std::mt19937 random_{7};
};

TEST_F(FastProducts, WinogradKeepsNanAndInfinityWhereTheyBelong) {
  for (const float odd : {1.0F, 1.0F, 1.0F, 1.0F, NAN, INFINITY, -INFINITY}) {
    const Tensor x =
        Scrambled({Draw(random_, 1, 2), 32, Draw(random_, 13, 22), Draw(random_, 13, 22)}, random_);
    x.data<float>()[Draw(random_, 0, x.size() - 1)] = odd;
    const Tensor w = Weights({16 * Draw(random_, 2, 3), 32, 3, 3});
    const Ints pads = AnyPads(random_, 2);
    TestGraph g;
    const Tensor expected =
        WithEpilogue(random_, g, g.Op("Conv", {g.Input(x), g.Constant(w)}, {{"pads", pads}}),
                     Convolved(x, w, pads, 1));
    Check(g, expected, "Winograd convolution");
  }
}

TEST_F(FastProducts, Depthwise3x3) {
  for (int index = 0; index < 40; ++index) {
    const int64_t channels = 16 * Draw(random_, 1, 2);
    const Tensor x = Scrambled(
        {Draw(random_, 1, 2), channels, Draw(random_, 3, 6), Draw(random_, 3, 14)}, random_);
    const Tensor w = Weights({channels, 1, 3, 3});
    const Ints pads = AnyPads(random_, 1);
    const int64_t stride = Draw(random_, 1, 2);
    TestGraph g;
    g.Output(g.Op("Conv", {g.Input(x), g.Constant(w)},
                  {{"pads", pads}, {"strides", Ints(2, stride)}, {"group", channels}}));
    Check(g, Convolved(x, w, pads, stride), "depthwise convolution");
  }
}

TEST_F(FastProducts, DepthwiseBlock) {
  for (int index = 0; index < 4; ++index) {
    const bool widens = index % 2 == 0;
    const int64_t stride = index / 2 + 1;
    const Tensor x =
        Scrambled({2, widens ? 5 : 48, Draw(random_, 14, 16), Draw(random_, 50, 53)}, random_);
    x.data<float>()[Draw(random_, 0, x.size() - 1)] = index < 2 ? NAN : INFINITY;
    TestGraph g;
    std::string value = g.Input(x);
    Tensor expected = x;
    const auto conv = [&](const Shape& shape, const Ints& pads, int64_t step, int64_t groups) {
      const Tensor w = Weights(shape);
      value = g.Op("Conv", {value, g.Constant(w)},
                   {{"pads", pads}, {"strides", Ints(2, step)}, {"group", groups}});
      expected = Convolved(expected, w, pads, step);
    };
    if (widens) conv({48, 5, 1, 1}, Ints(4), 1, 1);
    conv({48, 1, 3, 3}, AnyPads(random_, 1), stride, 48);
    conv({Draw(random_, 1, 24), 48, 1, 1}, Ints(4), 1, 1);
    expected = WithEpilogue(random_, g, value, expected);
    Check(g, expected, "depthwise block by lines");
  }
}

TEST_F(FastProducts, Attention) {
  for (int index = 0; index < 12; ++index) {
    const auto [queries, keys, depth, width] = std::array{
        Draw(random_, 1, 110), Draw(random_, 1, 40), Draw(random_, 1, 9), Draw(random_, 1, 20)};
    const Tensor q = Scrambled({2, 2, queries, depth}, random_);
    const Tensor k = Scrambled({Draw(random_, 1, 2), depth, keys}, random_);
    const Tensor v = Scrambled({2, Draw(random_, 1, 2), keys, width}, random_);
    const Tensor mask = Scrambled({2, 1, index % 2 == 0 ? 1 : queries, keys}, random_);
    mask.data<float>()[Draw(random_, 0, mask.size() - 1)] = index % 3 == 0 ? NAN : -INFINITY;
    TestGraph g;
    const std::string scores =
        g.Op("Div", {g.Op("MatMul", {g.Input(q), g.Input(k)}), g.Constant(Filled({}, 3))});
    g.Output(g.Op("MatMul", {g.Op("Softmax", {g.Op("Add", {scores, g.Input(mask)})}), g.Input(v)}));

    const Tensor powers = Tabulate({2, 2, queries, keys}, [&](const Ints& at) {
      double score = 0;
      for (int64_t i = 0; i < depth; ++i)
        score += At(q, {at[0], at[1], at[2], i}) * At(k, {at[1], i, at[3]});
      return std::exp(score / 3 + At(mask, at));
    });
    const Tensor expected = Tabulate({2, 2, queries, width}, [&](const Ints& at) {
      double total = 0;
      double sum = 0;
      for (int64_t key = 0; key < keys; ++key) {
        const double power = At(powers, {at[0], at[1], at[2], key});
        total += power;
        sum += power * At(v, {at[0], at[1], key, at[3]});
      }
      return sum / total;
    });
    Check(g, expected, "attention by blocks");
  }
}

}  // namespace
}  // namespace sluice
