// The kernels for special cases, against the plainest loops.

#include <cmath>

#include "gmock/gmock.h"
#include "tests/conformance/reference.h"

namespace sluice {
namespace {

class FastProducts : public testing::Test {
 protected:
  void SetUp() override { ForceParallelLoops(); }

  Tensor Weights(const Shape& shape) { return RandomFilters(shape, random_); }

  // The graph must run as that one kernel.
  static void Check(const TestGraph& g, const Tensor& expected, std::string_view kernel) {
    Preferring steering(kernel);
    ForEachIsa([&] {
      for (const int threads : {1, 3}) {
        Outcome outcome = g.Run({.threads = threads}, {.steering = &steering});
        EXPECT_EQ(Difference(expected, outcome.outputs[0], 1e-5, 2e-5), "");
        std::erase_if(outcome.steps, [](const NodeReport& step) { return step.op == "Copy"; });
        EXPECT_THAT(outcome.steps,
                    testing::ElementsAre(testing::Field(&NodeReport::kernel, kernel)));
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

TEST_F(FastProducts, Depthwise) {
  for (int index = 0; index < 60; ++index) {
    const int64_t channels = Draw(random_, 14, 40);
    const int64_t side = 2 * Draw(random_, 1, 3) + 1;
    const Tensor x = Scrambled(
        {Draw(random_, 1, 2), channels, side + Draw(random_, 0, 2), Draw(random_, side, 36)},
        random_);
    x.data<float>()[Draw(random_, 0, x.size() - 1)] = index % 5 == 0 ? NAN : 1;
    const Tensor w = Weights({channels, 1, side, side});
    const Ints pads = AnyPads(random_, side);
    const int64_t stride = Draw(random_, 1, 2);
    TestGraph g;
    const std::string y = g.Op("Conv", {g.Input(x), g.Constant(w)},
                               {{"pads", pads}, {"strides", Ints(2, stride)}, {"group", channels}});
    Check(g, WithEpilogue(random_, g, y, Convolved(x, w, pads, stride)), "depthwise convolution");
  }
}

TEST_F(FastProducts, NarrowGroups) {
  for (int index = 0; index < 16; ++index) {
    const int64_t members = 2 * Draw(random_, 1, 2);
    const int64_t groups = Draw(random_, 8, 13);
    const Tensor x =
        Scrambled({2, groups * members, Draw(random_, 3, 5), Draw(random_, 3, 30)}, random_);
    x.data<float>()[Draw(random_, 0, x.size() - 1)] = index % 3 == 0 ? NAN : 1;
    const Tensor w = Weights({groups * members, members, 3, 3});
    const Ints pads = AnyPads(random_, 2);
    const int64_t stride = Draw(random_, 1, 2);
    TestGraph g;
    std::string y = g.Op("Conv", {g.Input(x), index % 2 == 0 ? g.Constant(w) : g.Input(w)},
                         {{"pads", pads}, {"strides", Ints(2, stride)}, {"group", groups}});
    const Tensor expected = Activated(random_, g, y, Convolved(x, w, pads, stride));
    g.Output(y);
    Check(g, expected, "convolution in narrow groups");
  }
}

TEST_F(FastProducts, DepthwiseBlock) {
  for (int index = 0; index < 24; ++index) {
    const bool widens = index % 3 != 0;
    const bool narrows = index % 3 != 1;
    const int64_t wide = Draw(random_, 16, 50);
    const int64_t side = 2 * Draw(random_, 1, 3) + 1;
    const Tensor x =
        Scrambled({2, widens ? 5 : wide, Draw(random_, 7, 12), Draw(random_, 7, 53)}, random_);
    x.data<float>()[Draw(random_, 0, x.size() - 1)] =
        std::array{NAN, INFINITY, 1.0F, 1.0F}[index % 4];
    TestGraph g;
    std::string value = g.Input(x);
    Tensor expected = x;
    const auto conv = [&](const Shape& shape, const Ints& pads, int64_t step, int64_t groups) {
      const Tensor w = Weights(shape);
      value = g.Op("Conv", {value, g.Constant(w)},
                   {{"pads", pads}, {"strides", Ints(2, step)}, {"group", groups}});
      expected = Convolved(expected, w, pads, step);
      if (index % 2 == 0) expected = Activated(random_, g, value, expected);
    };
    if (widens) conv({wide, 5, 1, 1}, Ints(4), 1, 1);
    conv({wide, 1, side, side}, AnyPads(random_, side / 2), Draw(random_, 1, 2), wide);
    if (narrows) conv({Draw(random_, 1, 24), wide, 1, 1}, Ints(4), 1, 1);
    if (narrows && index % 2 != 0) {
      expected = WithEpilogue(random_, g, value, expected);
    } else {
      g.Output(value);
    }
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
